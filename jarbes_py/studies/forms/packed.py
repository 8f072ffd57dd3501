"""Cells that hold several numbers, such as 12/150, 5.1 (2.3) or 0.70 (0.49-1.00)."""

import re
from collections import Counter

import pandas as pd

from jarbes_py.studies import cells

_N = r"[+-]?(?:\d+(?:[.,]\d+)?|[1-9]\d{0,2}(?:,\d{3})+\.\d+|[.,]\d+)"
_COUNT = r"\d[\d., ']*?"
_LIMITS = (
    r"(?:(?P<level>[\d.]+) ?% ?(?:ci|cri)[:,=]? ?)?[(\[]? ?"
    rf"(?P<lower>{_N})(?: ?(?:to|;|-) ?|, ?)(?P<upper>{_N}) ?[)\]]?"
)
_SHAPES = {
    "fraction": rf"(?P<first>{_COUNT}) ?(?:/|of|out of) ?(?P<second>{_COUNT})(?: ?\({_N} ?%?\))?",
    "share": rf"(?P<first>{_COUNT}) ?\({_N} ?%\)",
    "spread": rf"(?P<first>{_N}) ?(?:±|\+/?-|[(\[]±?) ?(?P<second>{_N}) ?[)\]]?",
    "estimate": rf"(?P<first>{_N})(?: ?[(\[] ?|[,;]? (?=[\d.]+ ?%)){_LIMITS}",
    "interval": rf"[(\[]? ?{_LIMITS}",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _SHAPES.items()}
EXAMPLES = {
    "fraction": "12/150",
    "share": "12 (8%)",
    "spread": "5.1 (2.3)",
    "estimate": "0.70 (0.49 to 1.00)",
    "interval": "0.49 to 1.00",
}


def shape(column: pd.Series) -> str | None:
    """How most of a column's cells pack their numbers, if they do."""
    if column.dtype.kind not in "OU":
        return None
    head = cells.texts(column.iloc[:30])
    if all(cell[:1].isalpha() for cell in head):
        return None
    sample = [cell for cell in head if not cells.is_missing(cell)]
    found = Counter(next((s for s in _PATTERNS if _match(s, cell)), None) for cell in sample)
    return found.most_common(1)[0][0] if found else None


def part(column: pd.Series, shape: str, name: str) -> pd.Series:
    """One of the numbers of each cell, as text. A cell of another shape is marked as unreadable."""

    def taken(cell: str) -> str | None:
        if found := _match(shape, cell):
            return found[name]
        is_whole = shape == "share" and cells.is_number(cell)
        return cell if is_whole else None if cells.is_missing(cell) or name == "level" else "?"

    return pd.Series([taken(cell) for cell in cells.texts(column)], dtype=object)


def _match(shape: str, cell: str) -> re.Match[str] | None:
    if len(cell) > 60 or cells.is_number(cell):
        return None
    return _PATTERNS[shape].fullmatch(cells.plain(cell))
