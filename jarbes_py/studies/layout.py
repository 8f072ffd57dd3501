"""Finding the header among the first rows of a sheet or text file."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Any

import pandas as pd

from jarbes_py.studies.cells import is_number, text
from jarbes_py.studies.headers import key

HEAD_ROWS = 60


@dataclass(frozen=True)
class Header:
    row: int
    names: list[str]
    recognised: int  # how many of the names have a meaning to us


def find_header(head: Sequence[Sequence[Any]], known: Collection[str]) -> Header | None:
    """The row that names the columns, below any title. None if all rows are empty."""
    widths = [sum(cell is not None and cell != "" for cell in row) for row in head]
    if not any(widths):
        return None
    for row, cells in enumerate(head):
        if not any(map(is_number, cells)) and _recognised(cells, known) >= 2:
            return _header(head, row, known)
    usual = median_high(width for width in widths if width)
    # A header may leave its first cell empty, but a title is no header.
    row = next(
        row
        for row, (cells, width) in enumerate(zip(head, widths, strict=True))
        if width and width + (not text(cells[0])) >= usual - (usual > 3)
    )
    return _header(head, row, known)


def _recognised(cells: Sequence[Any], known: Collection[str]) -> int:
    return sum(key(cell) in known for cell in cells)


def _header(head: Sequence[Sequence[Any]], row: int, known: Collection[str]) -> Header:
    names = [text(cell) for cell in head[row]]
    repeated = {name for name, times in Counter(names).items() if name and times > 1}
    if repeated and row:
        # "Treatment" and "Control", each above its own "Events" and "Total".
        above = [text(cell) for cell in head[row - 1]] + [""] * len(names)
        groups = pd.Series([cell or None for cell in above], dtype="string").ffill().fillna("")
        joined = [
            f"{group} {name}".strip() if name in repeated else name
            for group, name in zip(groups, names, strict=False)
        ]
        if len(set(joined)) > len(set(names)):
            names = joined
    return Header(row, names, _recognised(names, known))
