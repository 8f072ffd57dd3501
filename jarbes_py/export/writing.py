"""Write a folder with a model, its data, its starting values and a runner."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jarbes_py.bugs.rendering import render
from jarbes_py.errors import InputError
from jarbes_py.export.engines import ENGINES
from jarbes_py.export.folder import README, RECORD, fingerprint, made_by_export, result_files
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import Settings
from jarbes_py.spec import Run, Spec
from jarbes_py.storage.privacy import KeepColumns, trimmed
from jarbes_py.storage.records import to_json
from jarbes_py.support.files import PathLike, replacing

# A runner cannot wait for convergence, so by default it runs long.
_DRAWS, _TEXTBOOK_THIN = 5000, 20


@contextmanager
def staged_folder(
    definition: Definition,
    edited: str | None,
    settings: Settings,
    folder: PathLike,
    to: str,
    overwrite: bool,
    keep_columns: KeepColumns = False,
) -> Iterator[Path]:
    """Write an export, whose files take their places only if the block ends well."""
    to = str(to).lower().replace("multibugs", "openbugs")
    if to not in ENGINES:
        raise InputError(f"Cannot export to {to!r}. Choose one of {', '.join(ENGINES)}.")
    files = _files(definition, edited, settings, to, trimmed(definition.spec, keep_columns))
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    same = {name for name in present & set(files) if _holds(folder / name, files[name])}
    earlier = present & made_by_export(folder)
    needed = {*files, *result_files(to, settings.nr_chains)}
    if in_the_way := sorted((present & needed) - earlier - same):
        raise InputError(
            f"{folder} holds {in_the_way[0]}, which no export made, and which this one or its run "
            "would replace. Move that file, or choose a new folder."
        )
    if (other := sorted(present - same)) and not overwrite:
        raise InputError(
            f"{folder} already holds other content, such as {other[0]}. Choose a new folder, or "
            "give overwrite=True (--overwrite)."
        )
    with _created(folder), ExitStack() as drafts:
        for name, text in files.items():
            drafts.enter_context(replacing(folder / name)).write_bytes(text.encode())
        yield folder
        for name in earlier - set(files):
            (folder / name).unlink()


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


@contextmanager
def _created(folder: Path) -> Iterator[None]:
    """The folder exists meanwhile. After a failure, it does so only if it did before."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException as error:
        for path in new:
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, OSError):
            raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
        raise


def _files(
    definition: Definition, edited: str | None, settings: Settings, to: str, recorded: Spec
) -> dict[str, str]:
    engine, seed = ENGINES[to], settings.chosen_seed()
    program = engine.program(definition, edited, settings.style)
    script, style, monitors = program.script, program.style, program.monitors
    adapt, burnin, length = engine.lengths(program, settings, len(definition.spec.studies.table))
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
    files = {engine.model: script, f"data.{engine.suffix}": engine.write(program.data)}
    for chain, start in enumerate(engine.starts(program, seed, run.chains)):
        files[f"inits{chain + 1}.{engine.suffix}"] = engine.write(start)
    context: dict[str, Any] = {"run": run, "engine": engine, "monitors": monitors, "length": length}
    for name in (engine.runner, README):
        files[name] = render(f"runners/{name}.j2", **definition.context, **context)
    check = fingerprint(files[f"data.{engine.suffix}"])
    record = {
        "format": 2,
        "to": to,
        "spec": recorded,
        "run": run,
        "data": check,
        "monitors": monitors,
    }
    return files | {RECORD: to_json(record)}
