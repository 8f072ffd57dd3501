"""The data sets that ship with the package."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from jarbes_py.support.resources import folder


@cache
def entries() -> dict[str, dict[str, Any]]:
    """Each data set's description, source, measure and columns, by name."""
    return tomllib.loads((folder("data") / "catalogue.toml").read_text(encoding="utf-8"))


def bundled_path(name: str) -> Path:
    return folder("data") / f"{name}.csv"


def locate(source: str | os.PathLike[str]) -> Path:
    """The file that a path, or the name of a bundled data set, stands for."""
    if isinstance(source, str) and source in entries() and not Path(source).is_file():
        return bundled_path(source)
    return Path(source).expanduser() if str(source).startswith("~/") else Path(source)


def catalogued_measure(path: Path) -> str | None:
    """The measure of a bundled file or of an exact copy, never of a mere namesake."""
    if path.stem not in entries() or not path.is_file():
        return None
    same = path.read_bytes().splitlines() == bundled_path(path.stem).read_bytes().splitlines()
    return entries()[path.stem]["measure"] if same else None


def datasets() -> pd.DataFrame:
    """List the bundled data sets.

    Returns
    -------
    pandas.DataFrame
        One row a data set, indexed by the name that `load_dataset` and every model accept,
        with its number of studies, measure, description and source.
    """
    rows = {
        name: {
            "studies": len(pd.read_csv(bundled_path(name))),
            **{field: entry[field] for field in ("measure", "description", "source")},
        }
        for name, entry in entries().items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")
