"""The checked studies, and their round trip through a plain DataFrame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.effects import has_zero_cell
from jarbes_py.studies.problems import warn_left_out
from jarbes_py.support.wording import listed

# The data behind computed effects, as the table names them.
SUMMARY_COLUMNS = (
    *(f"{q}_{arm}" for arm in ("treat", "control") for q in ("events", "n", "time", "mean", "var")),
    *("events", "n", "r", "p", "sign"),
)
PETO = "As in RevMan, the odds ratio of each study is Peto's."
REVMAN_DIFFERENCES = "As in RevMan, a zero cell adds 0.5 to every cell for the standard error only."
_ZERO_CELLS = "As in metafor, 0.5 was added to every cell of the studies with a zero cell: "
_CORRECTIONS = (_ZERO_CELLS, PETO, REVMAN_DIFFERENCES)


@dataclass(frozen=True, eq=False)
class Studies:
    """Studies that are ready for a model.

    Attributes
    ----------
    table : pandas.DataFrame
        Indexed by label, in input order: TE, seTE, any counts or arm means, then covariates.
    measure : str or None
        The code of the effect measure, if it is known.
    columns : dict
        The user's header that was used for each role.
    notes : tuple of str
        What a reader of the results should know about the input.
    left_out : dict
        Why each row that is not in the table was left out, by label.
    """

    table: pd.DataFrame
    measure: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)

    def frame(self) -> pd.DataFrame:
        """The studies as a plain DataFrame, which remembers the rest in its `attrs`."""
        frame = self.table.reset_index()
        frame.attrs = {
            "measure": self.measure,
            "columns": dict(self.columns),
            "notes": tuple(self.notes),
            "left_out": dict(self.left_out),
            # To tell later whether the rest still describes the rows. As text, it copies for free.
            "fingerprint": _sizes(self.table["TE"]).astype("<f4").tobytes().hex(),
            "rows": _row_hashes(self.table, self.columns).tobytes().hex(),
        }
        return frame

    def account(self) -> list[str]:
        """Sentences on how the table was read."""
        roles: dict[str, list[str]] = {}
        for role, name in self.columns.items():
            roles.setdefault(name, []).append(role)
        used = (
            name if own == [name] else f"{name} as {listed(own)}" for name, own in roles.items()
        )
        sentences = [f"Columns used: {', '.join(used)}.", *self.notes]
        if self.left_out:
            reasons = (f"{label} ({why})" for label, why in self.left_out.items())
            sentences.append(f"Left out: {listed(reasons, most=100)}.")
        return sentences

    def complete(self, columns: Iterable[str]) -> Studies:
        """Leave out, with a warning, the studies that lack any of these covariates."""
        names = list(dict.fromkeys([columns] if isinstance(columns, str) else columns))
        if unknown := [name for name in names if name not in self.table]:
            raise InputError(
                f"The table has no column {listed(map(repr, unknown), 'or')}. "
                f"Its columns are {listed(map(repr, self.table.columns), most=40)}."
            )
        missing = {name: self.table[name].isna().to_numpy() for name in names}
        left_out = why_missing(self.table.index, missing)
        if not left_out:
            return self
        table = self.table.drop(index=list(left_out))
        if table.empty:
            raise InputError(f"No study has a value for {listed(map(repr, names))}.")
        warn_left_out(left_out)
        fewer = replace(self, table=table, left_out=self.left_out | left_out)
        was_noted = self.without_zero_cell_note().notes != self.notes
        return fewer.with_zero_cells_noted() if was_noted else fewer

    def without_zero_cell_note(self) -> Studies:
        """The same studies for a model of the counts themselves, which adds nothing to them."""
        return replace(self, notes=without_corrections(self.notes))

    def with_zero_cells_noted(self) -> Studies:
        """The same studies, with the note on zero cells brought up to date."""
        has_counts = self.columns.keys() & {"events", "events_treat"}
        if not has_counts or PETO in self.notes or REVMAN_DIFFERENCES in self.notes:
            return self
        notes = without_corrections(self.notes)
        if zero := self.zero_cells:
            notes += (f"{_ZERO_CELLS}{listed(zero, most=10)}.",)
        return replace(self, notes=notes)

    @property
    def zero_cells(self) -> list[str]:
        """The rows whose effect was computed from counts of which one is 0."""
        groups = [
            (self.table[events].to_numpy(), self.table[n].to_numpy() if n in self.table else np.inf)
            for events, n in ((f"events{s}", f"n{s}") for s in ("", "_treat", "_control"))
            if events in self.columns and events in self.table
        ]
        return list(self.table.index[has_zero_cell(*groups)]) if groups else []


def why_missing(labels: pd.Index, missing: Mapping[str, np.ndarray]) -> dict[str, str]:
    """For each study that lacks a value, the columns in which it does."""
    rows = np.flatnonzero(np.any(list(missing.values()), axis=0))
    return {
        labels[row]: "no " + listed((name for name, gaps in missing.items() if gaps[row]), "or")
        for row in rows
    }


def _sizes(effects: pd.Series) -> np.ndarray:
    """Effects without their signs, since reversing a comparison keeps its measure."""
    with np.errstate(over="ignore"):
        return np.abs(effects.to_numpy(dtype=np.float32, na_value=np.nan))


def _row_hashes(table: pd.DataFrame, roles: Iterable[str]) -> np.ndarray:
    """A number for each row's effect and the data behind it, if it was computed from any."""
    names = [role for role in roles if role in SUMMARY_COLUMNS]
    hashes = np.zeros(len(table) if names else 0, dtype=np.uint64)
    for name in ("TE", "seTE", *names) if names else ():
        if name in table and table[name].dtype.kind in "iuf":
            bits = table[name].to_numpy(float, na_value=np.nan).view(np.uint64)
            hashes = (hashes ^ bits ^ (hashes >> 32)) * 0x9E3779B97F4A7C15
    return (hashes >> 32).astype("<u4")


def without_corrections(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes but for those on how counts were turned into effects."""
    return tuple(note for note in notes if not note.startswith(_CORRECTIONS))


def recall(table: pd.DataFrame) -> dict[str, Any] | None:
    """What `Studies.frame` left in the table's attrs, as far as it is still true of the rows."""
    past = table.attrs
    if "rows" not in past or "TE" not in table or table["TE"].dtype.kind != "f":
        return None
    before = np.frombuffer(bytes.fromhex(past["fingerprint"]), dtype="<f4")
    now = _sizes(table["TE"].dropna())
    # A corrected value leaves the measure as it was; a transformed column does not.
    telling = now[now != 0] if now.any() else now
    if 2 * np.isin(telling, before).sum() <= len(telling):
        return None
    notes, left_out = tuple(past["notes"]), dict(past["left_out"])
    if left_out and len(table) < len(before):
        # Whether the user's selection would have taken those rows cannot be known.
        names = listed(left_out, most=10)
        notes += (f"These studies were selected from a table that had already lost {names}.",)
        left_out = {}
    return {
        "measure": past["measure"],
        "columns": dict(past["columns"]),
        "notes": notes,
        "untouched": np.isin(
            _row_hashes(table, past["columns"]), np.frombuffer(bytes.fromhex(past["rows"]), "<u4")
        ).all(),
        "left_out": left_out,
    }
