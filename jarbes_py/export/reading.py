"""Read the draws that a runner left in an exported folder."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from jarbes_py.bugs import coda
from jarbes_py.bugs.data_files import read_bugs_list
from jarbes_py.errors import InputError
from jarbes_py.export.engines import ENGINES
from jarbes_py.export.folder import (
    CODA_INDEX,
    RECORD,
    WRITE_CODA,
    chain_files,
    cmdstan_files,
    fingerprint,
    read_record,
)
from jarbes_py.spec import EDITED, Draws, Run, Spec
from jarbes_py.support.files import PathLike

_COPYING_SECONDS = 5  # The files of a folder that was copied are this close in age, in any order.
_CONSTANT = re.compile(r"^\s*(\w+)(?:\[(\d+)\])? <- (-?[\d.]+(?:E[+-]\d+)?)\s*(?:#.*)?$", re.M)


def read_folder(folder: PathLike) -> tuple[Spec, Draws, Run]:
    folder = Path(folder).expanduser()
    record = read_record(folder)
    to, run = record["to"], record["run"]
    engine = ENGINES[to]
    model, data_file = folder / engine.model, folder / f"data.{engine.suffix}"
    if not (model.is_file() and data_file.is_file()):
        raise InputError(f"{folder} is not a whole folder written by export().")
    script, data = (path.read_text("utf-8-sig", "replace") for path in (model, data_file))
    if fingerprint(data) != record["data"]:
        raise InputError(f"{data_file.name} was changed. Change the studies, and export again.")
    if fingerprint(script) != fingerprint(run.script):
        if to == "stan":
            raise InputError(
                "model.stan was changed, so the study effects cannot be redrawn from it."
            )
        run = replace(run, script=script, style=EDITED)

    advice = f"Run `{engine.command}` in that folder, and let it finish."
    unfinished = InputError(f"{folder} holds no finished run of {run.chains} chains. {advice}")
    paths = [folder / name for name in chain_files(to, run.chains)]
    own = cmdstan_files(folder) if to == "stan" else []
    if _written(*own) > _written(*paths):
        paths, run = own, _as_cmdstan_ran(run, own[-1])
    if not all(path.is_file() for path in paths):
        raise unfinished
    # A script that is ours again may have been another when it ran.
    touched = run.style == EDITED or _written(model) > _written(folder / RECORD) + _COPYING_SECONDS
    if touched and min(map(_written, paths)) < _written(model):
        raise InputError(f"{model.name} was changed after the last run in {folder}. {advice}")
    try:
        chains = [_chain(path, to) for path in paths]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"The draws in {folder} cannot be read ({error}). {advice}") from None
    alike = len({(len(chain), *chain) for chain in chains}) == 1
    if not alike or any(chain.isna().any(axis=None) or len(chain) < 10 for chain in chains):
        raise unfinished

    if paths == own:  # A chain that was run again with the same seed counts once.
        chains = list({chain.to_numpy().tobytes(): chain for chain in chains}.values())
    if to == "openbugs":
        known = _known_nodes(script, data, record["monitors"])
        unrecorded = known.drop(chains[0].columns, errors="ignore").to_frame().T
        chains = [chain.merge(unrecorded, how="cross") for chain in chains]
    draws = coda.arrays(chains)
    if run.style != EDITED and (lacking := [x for x in record["monitors"] if x not in draws]):
        raise InputError(f"The run did not record {', '.join(lacking)}. Restore its runner.")
    iterations = run.burnin + len(chains[0]) * run.thin
    return record["spec"], draws, replace(run, chains=len(chains), iterations=iterations)


def _written(*paths: Path) -> float:
    """When the last of these files was written."""
    return max((path.stat().st_mtime for path in paths if path.exists()), default=0)


def _chain(path: Path, to: str) -> pd.DataFrame:
    if to in WRITE_CODA:
        return coda.read_coda(path.with_name(CODA_INDEX), path)
    return coda.read_cmdstan(path) if coda.cmdstan_settings(path) else pd.read_csv(path)


def _as_cmdstan_ran(run: Run, path: Path) -> Run:
    settings = coda.cmdstan_settings(path)
    seed, burnin, thin = (int(settings[name]) for name in ("seed", "num_warmup", "thin"))
    return replace(run, seed=seed, burnin=burnin, thin=thin)


def _known_nodes(script: str, data: str, monitors: list[str]) -> pd.Series:
    """The monitored nodes that are observed or constant, of which OpenBUGS records nothing."""
    known = {
        f"{name}[{index}]" if index else name: float(value)
        for name, index, value in _CONSTANT.findall(script)
        if name in monitors
    }
    for name, values in read_bugs_list(data).items():
        for index, value in np.ma.ndenumerate(values) if name in monitors else ():
            known[f"{name}[{','.join(str(i + 1) for i in index)}]"] = value
    return pd.Series(known, dtype=float)
