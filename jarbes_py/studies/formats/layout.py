"""Finding the header among the first rows of a sheet or text file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Any

from jarbes_py.studies.cells import is_number, text
from jarbes_py.studies.headers import ARM_OF, arm_words, is_quantity, stem

HEAD_ROWS = 60

type Known = Callable[[str], bool]  # whether a header has a meaning to us
type Rows = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Header:
    row: int
    names: list[str]
    recognised: int  # how many of the names have a meaning to us
    caption: str  # all that is written above it


def find_header(head: Rows, known: Known) -> Header | None:
    """The row that names the columns, below any title. None if all rows are empty."""
    widths = [sum(cell is not None and cell != "" for cell in row) for row in head]
    if not any(widths):
        return None

    def is_header(row: int) -> bool:
        cells = [text(cell) for cell in head[row] if cell is not None] if row < len(head) else []
        return not any(map(is_number, cells)) and sum(map(known, filter(None, cells))) >= 2

    if (row := next(filter(is_header, range(len(head))), None)) is not None:
        is_split = widths[row] < max(widths[row:][:5]) and is_header(row + 1)
        return _header(head, row + is_split, known, is_split)
    usual = median_high(width for width in widths if width)
    # A header may leave its first cell empty, but a title is no header.
    row = next(
        row
        for row, (cells, width) in enumerate(zip(head, widths, strict=True))
        if width and width + (not text(cells[0])) >= usual - (usual > 3)
    )
    return _header(head, row, known)


def _header(head: Rows, row: int, known: Known, is_split: bool = False) -> Header:
    names = [text(cell) for cell in head[row]]
    if row:
        names = _with_row_above(names, [text(cell) for cell in head[row - 1]], is_split)
    caption = " ".join(text(cell) for cells in head[:row] for cell in cells if cell is not None)
    return Header(row, names, sum(map(known, filter(None, names))), caption[:2000])


def _with_row_above(names: list[str], above: list[str], is_split: bool) -> list[str]:
    """As where "Treatment" and "Control" each stand above their own "Events" and "Total"."""
    repeated = {name for name, times in Counter(names).items() if name and times > 1}
    width = max(len(names), len(above))
    joined, group = [], ""
    for name, upper in zip(names + [""] * width, (above + [""] * width)[:width], strict=False):
        group = upper or group
        needs_group = name in repeated or (is_quantity(name) and arm_words(group).group in ARM_OF)
        needs_group |= bool(upper) and not stem(name)  # "Risk Ratio" above "M-H, Fixed, 95% CI"
        joined.append(f"{group} {name}".strip() if name and needs_group else name or upper)
    says_more = len(set(filter(None, joined[: len(names)]))) > len(set(filter(None, names)))
    return joined if is_split or (says_more and sum(map(bool, above)) > 1) else names
