"""The numbers of one table by role, with what is wrong or worth saying about them."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from jarbes_py.studies import cells
from jarbes_py.studies.forms import packed
from jarbes_py.studies.measures import Measure
from jarbes_py.studies.problems import Problems

_SIGNS = {"+": "1", "positive": "1", "pos": "1", "-": "-1", "negative": "-1", "neg": "-1"}
_FIRST_IN_A_CELL = ("TE", "ratio", "r", "events", "mean")


class Reading:
    """What a form works on. Cells that cannot be used are NaN, and recorded in `problems`."""

    def __init__(
        self,
        table: pd.DataFrame,
        columns: Mapping[str, str],
        chosen: Collection[str],
        spare: Mapping[str, str],
        measure: Measure,
        trusted: bool,
    ) -> None:
        self.table = table
        self.headers = dict(columns)
        self.columns = dict(columns)  # what a message calls each role
        self.chosen = chosen  # the roles that the user assigned
        self.spare = spare  # columns that are not needed, and so can check the others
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

    def of_spare(self, *roles: str) -> Reading:
        """The spare columns that have any of these roles."""
        columns = {role: self.spare[role] for role in roles if role in self.spare}
        return Reading(self.table, columns, (), {}, self.measure, False)

    def refuse(self, rows: np.ndarray, role: str, why: str, *others: str) -> None:
        """Record a problem with a role's value. Each {} in `why` names one of the `others`."""
        if rows.any():
            names = [self.columns[r].replace("{", "{{").replace("}", "}}") for r in (role, *others)]
            why = why.format(*(f"{name} ({{}})" for name in names[1:]))
            values = (self.values[r] for r in (role, *others))
            self.problems.flag(rows, f"{names[0]} is {{}}, {why}", *values)
            self.values[role] = np.where(rows, np.nan, self.values[role])

    def _read(self, role: str, column: pd.Series) -> None:
        shape = packed.shape(column)
        if role == "interval":
            shape = "estimate" if shape == "estimate" else "interval"
            for side in ("lower", "upper"):
                self.columns[side] = f"the {side} limit of {column.name}"
                self._store(side, column, shape, side)
            if "level" not in self.headers:
                self.values["level"] = cells.numbers(packed.part(column, shape, "level"))[0]
            return
        is_shared = list(self.headers.values()).count(str(column.name)) > 1
        is_first = role.split("_")[0] in _FIRST_IN_A_CELL
        if shape in ("fraction", "spread") and is_shared and not is_first:
            self.columns[role] = f"the second number of {column.name}"
            self._store(role, column, shape, "second")
        elif shape and is_first and (is_shared or _stands_alone(role, shape)):
            self._store(role, column, shape, "first")
        else:
            self._store(role, column)

    def _store(
        self, role: str, column: pd.Series, shape: str | None = None, part: str = ""
    ) -> None:
        own = packed.part(column, shape, part) if shape else column
        if role == "sign":
            own = pd.Series([_SIGNS.get(cells.plain(c), c) for c in cells.texts(own)])
        elif role == "level":
            own = pd.Series([cell.removesuffix("%") for cell in cells.texts(own)])
        is_count = role.split("_")[0] in ("n", "events", "nonevents")
        decimal = self.table.attrs.get("decimal", ".")
        values, unreadable = _counts(own, not shape) if is_count else cells.numbers(own, decimal)
        for row in np.flatnonzero(unreadable):
            why = cells.why_unreadable(own.iloc[row])
            if shape and own.iloc[row] == "?":
                why = f"but should be written like {packed.EXAMPLES[shape]}, or be empty"
            message = f"{column.name} is {cells.text(column.iloc[row])[:60]!r}, {why}"
            if message not in self.problems.found.get(int(row), ()):
                self.problems.add(int(row), message)
        self.missing[str(column.name)] = np.isnan(values) & ~unreadable
        self.values[role] = values
        self.refuse(np.isinf(values), role, "but it must be finite")
        if is_count:
            values = self[role]
            fractional = np.abs(values - np.round(values)) > 1e-6
            self.refuse((values < 0) | fractional, role, "but a count is a whole number from 0 up")
            self.values[role] = np.round(self[role])


def _stands_alone(role: str, shape: str) -> bool:
    """Whether the rest of a cell can be ignored: a count's percentage, or a spare interval."""
    return shape in ("share", "spread") if role.startswith("events") else shape == "estimate"


def _counts(column: pd.Series, may_be_padded: bool) -> tuple[np.ndarray, np.ndarray]:
    """A count has no decimals, so its 1,234 means thousands, unless every cell ends in .000."""
    padded = (
        may_be_padded
        and column.dtype.kind not in "iuf"
        and all(re.search(r"[.,]000$", cell) for cell in cells.texts(column) if cell)
    )
    return cells.numbers(column, *(("", "") if padded else ("", ".,")))
