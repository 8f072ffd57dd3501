"""Tables as CSV text."""

import csv
from typing import Any

import pandas as pd

from jarbes_py.studies.formats.delimited import FORMULA


def to_csv(frame: pd.DataFrame, index: bool = True) -> str:
    """Write a table as CSV that a spreadsheet shows without running any of it.

    Text that starts like a formula gets a leading apostrophe, which our readers take off again.

    Parameters
    ----------
    frame : pandas.DataFrame
    index : bool
        Whether the index is written, as the first columns.
    """
    table = frame.reset_index(allow_duplicates=True) if index else frame
    table = table.apply(lambda c: c if c.dtype.kind in "iufb" else c.astype(object).map(_inert))
    names = [_inert(name) for name in table.columns]
    # Where the list separator is a semicolon, a spreadsheet would start a new cell at a bare one.
    text = table.to_csv(index=False, header=names, lineterminator="\n")
    if any(mark in text for mark in ";\t\r"):
        return table.to_csv(
            index=False, header=names, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
        )
    return text


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
