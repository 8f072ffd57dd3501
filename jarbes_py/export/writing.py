"""Write a folder with a model, its data, its starting values and a runner."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from jarbes_py.errors import InputError
from jarbes_py.export import formats
from jarbes_py.files import PathLike, replacing
from jarbes_py.sampling import Settings, editing, pipeline
from jarbes_py.script import bugs_script, data_for, indented, monitors_for, render, without_comments
from jarbes_py.spec import EDITED, Definition, Run
from jarbes_py.storage.records import to_json

RECORD = "jarbes.json"
RESULTS = re.compile(r"(CODA(index|chain\d+)\.txt|chain\d+\.csv)")
# A runner cannot wait for convergence, so by default it runs long.
_DRAWS, _TEXTBOOK_THIN = 5000, 20


@dataclass(frozen=True)
class Engine:
    name: str
    model: str  # The name of the file that holds it.
    runner: str
    command: str
    suffix: str  # Of the files of data and starts.
    write: Callable[[dict[str, Any]], str]


ENGINES = {
    "jags": Engine("JAGS", "model.bug", "run.jags", "jags run.jags", "R", formats.r_dump),
    "nimble": Engine("NIMBLE", "model.bug", "run.R", "Rscript run.R", "R", formats.r_dump),
    "openbugs": Engine(
        "OpenBUGS", "model.txt", "script.txt", "OpenBUGS < script.txt", "txt", formats.bugs_list
    ),
    "stan": Engine("Stan", "model.stan", "run.py", "python run.py", "json", formats.stan_json),
}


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
    if to == "stan":
        script, style = _stan_program(definition, edited), "fast"
        wanted = {*definition.monitors, *(p.name for p in definition.spec.parameters)}
        monitors = sorted(wanted & set(re.findall(r"\w+", without_comments(script, "//"))))
    elif settings.style == "fast" and to != "jags" and not edited:
        raise InputError(
            f"The fast script uses arithmetic on vectors that only JAGS has. For {engine.name}, "
            'use style="textbook".'
        )
    else:
        script = edited or bugs_script(definition, settings.style)
        style = EDITED if edited else settings.style
        monitors = (
            editing.monitors(definition, script) if edited else monitors_for(script, definition)
        )

    if to == "stan":  # Its burn-in is its adaptation.
        settings = settings.changed({"nr_adapt": 0})
    adapt, burnin, length = settings.lengths(definition.has_fast)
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
    starts = pipeline.starts(definition, None if to == "stan" else script, seed, run.chains)
    for chain, start in enumerate(starts):
        if to == "jags":
            start = pipeline.seeded(start, seed, chain)
        elif to == "stan":
            start = data_for(script.partition("\nparameters {")[2].partition("}")[0], start)
        files[f"inits{chain + 1}.{engine.suffix}"] = engine.write(start)
    context: dict[str, Any] = {"run": run, "engine": engine, "monitors": monitors, "length": length}
    for name in (engine.runner, "README.md"):
        files[name] = render(definition, f"runners/{name}.j2", **context)
    check = fingerprint(files[f"data.{engine.suffix}"])
    record = {"to": to, "spec": definition.spec, "run": run, "data": check, "monitors": monitors}
    return files | {RECORD: to_json(record)}


def _stan_program(definition: Definition, edited: str | None) -> str:
    if edited:
        raise InputError("An edited BUGS script cannot be turned into Stan. Export it to JAGS.")
    try:
        return indented(render(definition, f"stan/{definition.templates}.stan.j2"), "//")
    except jinja2.TemplateNotFound:
        raise InputError(
            f"There is no Stan program for {definition.spec.model}. It exports to jags, nimble "
            "and openbugs."
        ) from None
