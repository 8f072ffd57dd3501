"""The numbers of one table by role, with what is wrong or worth saying about them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from jarbes_py.studies import cells
from jarbes_py.studies.measures import Measure
from jarbes_py.studies.problems import Problems

_SIGNS = {"+": "1", "positive": "1", "pos": "1", "-": "-1", "negative": "-1", "neg": "-1"}
_LIMIT = r"([+-]?[\d.,]*\d)"
_INTERVAL = re.compile(rf"[(\[]? ?{_LIMIT}(?: ?(?:to|;|-) ?|, ?){_LIMIT} ?[)\]]?")


class Reading:
    """What a form works on. Cells that cannot be used are NaN, and recorded in `problems`."""

    def __init__(
        self,
        table: pd.DataFrame,
        columns: dict[str, str],
        chosen: Collection[str],
        measure: Measure,
        trusted: bool,
    ) -> None:
        self.table = table
        self.columns = dict(columns)
        self.chosen = chosen  # the roles that the user assigned
        self.measure = measure
        self.trusted = trusted  # whether the scale of the effects is known for certain
        self.problems = Problems(table.index)
        self.notes: list[str] = []
        self.kept: dict[str, np.ndarray] = {}  # summary data to keep under our own names
        self.missing: dict[str, np.ndarray] = {}
        self.values: dict[str, np.ndarray] = {}
        for role, header in columns.items():
            self._read(role, table[header])

    def __getitem__(self, role: str) -> np.ndarray:
        return self.values[role]

    def __contains__(self, role: str) -> bool:
        return role in self.values

    def refuse(self, rows: np.ndarray, role: str, why: str, *others: str) -> None:
        """Record a problem with a role's value. Each {} in `why` names one of the `others`."""
        if rows.any():
            names = [self.columns[r].replace("{", "{{").replace("}", "}}") for r in (role, *others)]
            why = why.format(*(f"{name} ({{}})" for name in names[1:]))
            values = (self.values[r] for r in (role, *others))
            self.problems.flag(rows, f"{names[0]} is {{}}, {why}", *values)
            self.values[role] = np.where(rows, np.nan, self.values[role])

    def _read(self, role: str, column: pd.Series) -> None:
        if role == "interval":
            for side, limits in zip(("lower", "upper"), _split(column), strict=True):
                self.columns[side] = f"the {side} limit of {column.name}"
                self._read(side, limits)
            return
        if role == "sign":
            column = pd.Series([_SIGNS.get(cells.plain(c), c) for c in cells.texts(column)])
        is_count = role.split("_")[0] in ("n", "events", "nonevents")
        values, unreadable = _counts(column) if is_count else cells.numbers(column)
        for row in np.flatnonzero(unreadable):
            cell = column.iloc[row]
            self.problems.add(
                int(row),
                f"{self.columns[role]} is {cells.text(cell)[:60]!r}, {cells.why_unreadable(cell)}",
            )
        self.missing[self.columns[role]] = np.isnan(values) & ~unreadable
        self.values[role] = values
        self.refuse(np.isinf(values), role, "but it must be finite")
        if is_count:
            values = self[role]
            fractional = np.abs(values - np.round(values)) > 1e-6
            self.refuse((values < 0) | fractional, role, "but a count is a whole number from 0 up")
            self.values[role] = np.round(self[role])


def _counts(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A count has no decimals, so its 1,234 means thousands, unless every cell ends in .000."""
    padded = column.dtype.kind not in "iuf" and all(
        re.search(r"[.,]000$", cell) for cell in cells.texts(column) if cell
    )
    return cells.numbers(column, *(("", "") if padded else ("", ".,")))


def _split(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The two limits of cells such as "0.8 to 1.9"; a cell that is no interval stays whole."""
    texts = cells.texts(column)
    found = [None if cells.is_number(t) else _INTERVAL.fullmatch(cells.plain(t)) for t in texts]
    lower, upper = (
        pd.Series([m[side] if m else text for m, text in zip(found, texts, strict=True)])
        for side in (1, 2)
    )
    return lower, upper
