"""A unique text label for each study."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from jarbes_py.studies.cells import is_missing, is_number, texts
from jarbes_py.studies.headers import SPELLINGS, key

_POOLED = re.compile(
    r"((grand |sub-?)?totals?|sum|overall|pooled|combined|summary|average|mean|all studies"
    r"|(fixed|common|random)[- ]effects?|[rfe]e model)"
    r"( (model|effect|estimate|result))?( ?\(.*\))?[:.]?",
    re.IGNORECASE,
)


def label_column(table: pd.DataFrame) -> str | None:
    """The column whose header says that it holds the labels."""
    keys = {key(name): name for name in reversed(table.columns)}
    return next((keys[word] for word in SPELLINGS["study"] if word in keys), None)


def find_labels(
    table: pd.DataFrame, column: str | None, used: Collection[str]
) -> tuple[pd.Index, str | None]:
    """The labels, and the column that they came from. The `used` columns hold numbers."""
    if column is not None:
        cells = table[column]
        is_tidy = isinstance(cells.dtype, pd.StringDtype)
        return _unique(cells.to_numpy(na_value="").tolist() if is_tidy else texts(cells)), column
    if table.index.nlevels > 1:
        return _unique([" ".join(map(str, parts)) for parts in table.index]), None
    if table.index.dtype.kind in "OU" or key(table.index.name) in SPELLINGS["study"]:
        labels = texts(table.index)
        # R gives row numbers as text once rows have been dropped.
        if table.index.name or not all(re.fullmatch(r"[1-9]\d*", label) for label in labels):
            return _unique(labels), None
    for name in table.columns:
        if name not in used and table[name].dtype.kind in "OU":
            labels = texts(table[name])
            filled = [label for label in labels if label]
            if len(set(filled)) == len(filled) > len(labels) / 2 and _is_wordy(filled):
                return _unique(labels), name
    return _unique([str(row + 1) for row in range(len(table))]), None


def _is_wordy(cells: list[str]) -> bool:
    """False for a column of measurements that is text only because of a slip or two."""
    sample = cells[:200]
    measured = sum(is_number(cell) and not cell.isdigit() or is_missing(cell) for cell in sample)
    return measured <= len(sample) / 2


def _unique(labels: list[str]) -> pd.Index:
    taken = set(labels)
    if "" in taken or len(taken) < len(labels):
        seen: dict[str, int] = {}
        given, labels = labels, []
        for row, base in enumerate(given):
            label = base = base or f"row {row + 1}"
            while (base in seen or not given[row]) and label in taken:
                seen[base] = seen.get(base, 1) + 1
                label = f"{base} ({seen[base]})"
            seen.setdefault(base, 1)
            taken.add(label)
            labels.append(label)
    return pd.Index(labels, name="study")


def pooled_rows(labels: pd.Index) -> np.ndarray:
    """The rows whose label shows them to be a total or a pooled result, not a study."""
    # Such rows stand at the ends of a long table, and searching all of it would be slow.
    rows = np.arange(len(labels))
    rows = rows if len(rows) <= 5000 else np.r_[rows[:100], rows[-100:]]
    pooled = np.zeros(len(labels), dtype=bool)
    pooled[rows] = [bool(_POOLED.fullmatch(label)) for label in labels[rows]]
    return pooled if not pooled.all() else ~pooled
