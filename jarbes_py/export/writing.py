"""Write a folder with a model, its data, its starting values and a runner."""

import hashlib
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jarbes_py.bugs.nodes import data_for, without_comments
from jarbes_py.bugs.rendering import render
from jarbes_py.errors import InputError
from jarbes_py.export.engines import ENGINES
from jarbes_py.sampling import Settings
from jarbes_py.spec import Definition, Run
from jarbes_py.storage.records import to_json
from jarbes_py.support.files import PathLike, replacing

RECORD = "jarbes.json"
RESULTS = re.compile(r"(CODA(index|chain\d+)\.txt|chain\d+\.csv)")
# A runner cannot wait for convergence, so by default it runs long.
_DRAWS, _TEXTBOOK_THIN = 5000, 20


def fingerprint(text: str) -> str:
    """The same for texts that differ in white space alone, such as line endings."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


def write_folder(
    definition: Definition,
    edited: str | None,
    settings: Settings,
    folder: PathLike,
    to: str,
    overwrite: bool,
) -> Path:
    to = str(to).lower().replace("multibugs", "openbugs")
    if to not in ENGINES:
        raise InputError(f"Cannot export to {to!r}. Choose one of {', '.join(ENGINES)}.")
    files = _files(definition, edited, settings, to)
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    present = sorted(folder.iterdir()) if folder.exists() else []
    other = [
        path.name
        for path in present
        if not (path.name in files and path.read_bytes() == files[path.name].encode())
    ]
    if other and not overwrite:
        raise InputError(
            f"{folder} already holds other content, such as {other[0]}. Choose a new folder, or "
            "give overwrite=True (--overwrite)."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path in present:
        if RESULTS.fullmatch(path.name):  # They would be read as the new model's.
            path.unlink()
    for name, text in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(text.encode())
    return folder


def _files(
    definition: Definition, edited: str | None, settings: Settings, to: str
) -> dict[str, str]:
    engine, seed = ENGINES[to], settings.chosen_seed()
    script, style, monitors = engine.program(definition, edited, settings.style)
    adapt, burnin, length = engine.lengths(definition, settings)
    thin = settings.nr_thin if length or style == "fast" else max(settings.nr_thin, _TEXTBOOK_THIN)
    length = length or _DRAWS
    run = Run(
        script=script,
        style=style,
        seed=seed,
        chains=settings.nr_chains,
        iterations=burnin + length * thin,
        adapt=adapt,
        burnin=burnin,
        thin=thin,
        versions={"jarbes_py": version("jarbes_py")},
        engine=engine.name,
    )
    data = data_for(without_comments(script, "//"), definition.data)
    files = {engine.model: script, f"data.{engine.suffix}": engine.write(data)}
    for chain, start in enumerate(engine.starts(definition, script, seed, run.chains)):
        files[f"inits{chain + 1}.{engine.suffix}"] = engine.write(start)
    context: dict[str, Any] = {"run": run, "engine": engine, "monitors": monitors, "length": length}
    for name in (engine.runner, "README.md"):
        files[name] = render(definition, f"runners/{name}.j2", **context)
    check = fingerprint(files[f"data.{engine.suffix}"])
    record = {"to": to, "spec": definition.spec, "run": run, "data": check, "monitors": monitors}
    return files | {RECORD: to_json(record)}
