"""Draws as other samplers write them: CODA files, and CSV files with a column for each node."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd


def read_coda(index: Path, chain: Path) -> pd.DataFrame:
    """One chain, with a column for each node."""
    rows = pd.read_csv(index, sep=r"\s+", header=None, keep_default_na=False)
    values = pd.read_csv(chain, sep=r"\s+", header=None).iloc[:, -1].to_numpy(float)
    if len(values) != rows[2].max():
        raise ValueError(f"{chain.name} is not as long as {index.name} says")
    spans = rows.itertuples(index=False)
    return pd.DataFrame({name: values[first - 1 : last] for name, first, last in spans})


def cmdstan_settings(path: Path) -> dict[str, str]:
    """The settings that head one of CmdStan's own CSV files. Any other file has none."""
    with path.open(encoding="utf-8", errors="replace") as file:
        head = file.read(10_000)
    found = re.findall(r"^# +(\w+) = (.*?)(?: \(Default\))?$", head, re.M)
    return dict(reversed(found)) if head.startswith("# stan_version_major") else {}


def read_cmdstan(path: Path) -> pd.DataFrame:
    """One chain after its warm-up, with `b.1.2` named `b[1,2]`."""
    text = path.read_text("utf-8", "replace")
    if "Elapsed Time" not in text[-1000:]:
        raise ValueError(f"{path.name} was cut short")
    chain = pd.read_csv(io.StringIO(text), comment="#")
    settings = cmdstan_settings(path)
    if settings["save_warmup"] in ("1", "true"):
        chain = chain.iloc[-(-int(settings["num_warmup"]) // int(settings["thin"])) :]
    parts = (title.split(".") for title in chain)
    chain.columns = [f"{name}[{','.join(index)}]" if index else name for name, *index in parts]
    return chain


def arrays(chains: Sequence[pd.DataFrame]) -> dict[str, np.ndarray]:
    """Columns named like `theta[3]` as arrays shaped (chain, draw, ...), with NaN in any gap."""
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
