"""Read the draws that a runner left in an exported folder."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.export.engines import ENGINES
from jarbes_py.export.writing import RECORD, fingerprint
from jarbes_py.spec import EDITED, Draws, Run, Spec
from jarbes_py.storage.records import from_json
from jarbes_py.support.files import PathLike


def read_folder(folder: PathLike) -> tuple[Spec, Draws, Run]:
    folder = Path(folder).expanduser()
    try:
        record = from_json((folder / RECORD).read_text("utf-8"))
        engine, run = ENGINES[record["to"]], record["run"]
        script = (folder / engine.model).read_text("utf-8")
        data = (folder / f"data.{engine.suffix}").read_text("utf-8")
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} is not a whole folder written by export().") from None
    if fingerprint(data) != record["data"]:
        raise InputError(f"data.{engine.suffix} was changed. Change the studies, and export again.")
    if fingerprint(script) != fingerprint(run.script):
        if record["to"] == "stan":
            raise InputError(
                "model.stan was changed, so the study effects cannot be redrawn from it."
            )
        run = replace(run, script=script, style=EDITED)

    advice = f"Run `{engine.command}` in that folder, and let it finish."
    try:
        chains = _coda(folder) if engine.name in ("JAGS", "OpenBUGS") else _tables(folder)
    except (OSError, ValueError) as error:
        raise InputError(f"The draws in {folder} cannot be read ({error}). {advice}") from None
    whole = len(chains) >= run.chains and len({chain.shape for chain in chains}) == 1
    if not whole or any(chain.isna().any(axis=None) or len(chain) < 10 for chain in chains):
        raise InputError(f"{folder} holds no finished run of {run.chains} chains. {advice}")
    draws = _arrays(chains)
    if run.style != EDITED and (lacking := [x for x in record["monitors"] if x not in draws]):
        raise InputError(f"The run did not record {', '.join(lacking)}. Restore its runner.")
    iterations = run.burnin + len(chains[0]) * run.thin
    return record["spec"], draws, replace(run, chains=len(chains), iterations=iterations)


def _tables(folder: Path) -> list[pd.DataFrame]:
    return [pd.read_csv(path) for path in sorted(folder.glob("chain*.csv"))]


def _coda(folder: Path) -> list[pd.DataFrame]:
    paths = sorted(folder.glob("CODAchain*.txt"))
    index = pd.read_csv(folder / "CODAindex.txt", sep=r"\s+", header=None) if paths else None
    chains = []
    for path in paths:
        assert index is not None
        values = pd.read_csv(path, sep=r"\s+", header=None).iloc[:, -1].to_numpy(float)
        rows = index.itertuples(index=False)
        chains.append(pd.DataFrame({name: values[first - 1 : last] for name, first, last in rows}))
    return chains


def _arrays(chains: list[pd.DataFrame]) -> Draws:
    """Columns named like `theta[3]` as arrays shaped (chain, draw, ...)."""
    values = np.stack([chain[chains[0].columns].to_numpy(float) for chain in chains])
    places: dict[str, dict[tuple[int, ...], int]] = {}
    for column, title in enumerate(chains[0].columns):
        name, _, index = title.partition("[")
        place = tuple(int(i) - 1 for i in re.findall(r"\d+", index)) or (0,)
        places.setdefault(name, {})[place] = column
    draws = {}
    for name, columns in places.items():
        draws[name] = np.full((*values.shape[:2], *np.max(list(columns), axis=0) + 1), np.nan)
        draws[name][:, :, *np.transpose(list(columns))] = values[..., list(columns.values())]
    return draws
