"""Cells as people type them, turned into clean text and numbers."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

# What programs write for a missing value, and what people add to that in a column of numbers.
MISSING_TEXT = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL")
_MISSING_NUMBER = {text.casefold() for text in MISSING_TEXT} | {
    *(".", "-", "--", "n.a.", "nr", "missing", "not reported", "not estimable")
}

# A terminal's colour codes, control characters other than spaces, and marks of no width.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f\x9b\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | {"·": ".", "’": "'"})
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)")
CODE = re.compile(r"0\d+")


def text(cell: Any) -> str:
    """One cell as text on one line, empty if it is missing."""
    if isinstance(cell, str):
        return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return str(cell)


def texts(column: pd.Series | pd.Index) -> list[str]:
    """`text` of each cell, without the cost where the column is clean already."""
    cells = np.asarray(column.array, dtype=object).tolist()
    with suppress(TypeError):
        whole = f" {' '.join(cells)} "
        if "  " not in whole and whole.isprintable() and unicodedata.is_normalized("NFC", whole):
            return cells
    return [text(cell) for cell in cells]


def plain(cell: str) -> str:
    """A cell with typographic signs and spaces between thousands undone."""
    cell = cell.strip().lower()
    if not cell.isascii():
        # NFKC would make a digit of a footnote mark, and 0.5² would become 0.52.
        wide = (
            c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in cell
        )
        cell = text("".join(wide)).translate(_SIGNS)
    if " " in cell or "'" in cell:
        cell = re.sub(r"^([+-]) ", r"\1", cell)
        if _SPACED.fullmatch(cell):
            return cell.replace(" ", "").replace("'", "")
    return cell


def marks(cell: str) -> str:
    """The decimal marks under which a `plain` cell is a number: 1,234 is one under both."""
    return "".join(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell))


def is_number(cell: Any) -> bool:
    return bool(marks(plain(cell))) if isinstance(cell, str) else _is_real(cell)


def is_missing(cell: Any) -> bool:
    return plain(cell) in _MISSING_NUMBER if isinstance(cell, str) else pd.isna(cell) is True


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """The decimal marks that these cells prove to be in use."""
    return {marks(plain(cell)) for cell in cells if isinstance(cell, str)} & {".", ","}


def _is_real(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def numbers(
    column: pd.Series, decimal: str = ".", thousands: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """Read a column as floats. Also return which cells are neither numbers nor missing.

    The mark in a cell such as 1,234 is settled by the rest of the column if that can be done.
    If not, it is settled by being listed in `decimal` or `thousands`, or the cell is unreadable.
    """
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=float, na_value=np.nan), np.zeros(len(column), dtype=bool)
    codes, distinct = pd.factorize(np.asarray(column.array, dtype=object))
    cells = [plain(cell) if isinstance(cell, str) else cell for cell in distinct]
    readings = [marks(cell) if isinstance(cell, str) else "" for cell in cells]

    proven = set(readings) & {".", ","}
    if proven:
        decimal = "".join(proven)
        sure = "".join(c for c, mark in zip(cells, readings, strict=True) if mark in proven)
        thousands = "".join(mark for mark in ".," if mark in sure and mark not in proven)

    def value(cell: Any, mark: str) -> float | None:
        if not isinstance(cell, str):
            return float(cell) if _is_real(cell) else None
        if not mark:
            if _INFINITE.fullmatch(cell):
                return -np.inf if cell.startswith("-") else np.inf
            return np.nan if cell in _MISSING_NUMBER else None
        if len(mark) == 2:
            mark = "," if "," in cell else "." if "." in cell else ""
            if mark not in decimal:
                return float(cell.replace(mark, "")) if mark in thousands else None
        return float(
            cell.replace(".", "").replace(",", ".") if mark == "," else cell.replace(",", "")
        )

    # The last entry serves the code -1, which pandas gives to missing cells.
    values = [*map(value, cells, readings, strict=True), np.nan]
    unreadable = np.array([number is None for number in values])
    return np.array(values, dtype=float)[codes], unreadable[codes]


def why_unreadable(cell: Any) -> str:
    """What is wrong with a cell that `numbers` could not read, and the fix."""
    if isinstance(cell, str) and len(marks(plain(cell))) == 2:
        return (
            "where the mark may separate decimals or thousands; "
            "use one decimal mark throughout and no thousands separator"
        )
    return "which is not a number; type the number alone, or leave the cell empty"
