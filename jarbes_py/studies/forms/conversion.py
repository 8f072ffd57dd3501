"""From a table whose form is known to checked studies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import MISSING_TEXT
from jarbes_py.studies.collection import Studies, why_missing
from jarbes_py.studies.forms.definitions import COMPUTED
from jarbes_py.studies.forms.header_words import check_headers
from jarbes_py.studies.forms.matching import Match, match
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.forms.scales import ratio_beside
from jarbes_py.studies.forms.spare import Estimates, measure_shown
from jarbes_py.studies.forms.totals import summary_rows
from jarbes_py.studies.groupings import SAME_STUDY
from jarbes_py.studies.headers import ARMS, TEXT, key
from jarbes_py.studies.labels import find_labels
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import warn_left_out
from jarbes_py.studies.tables import as_numbers
from jarbes_py.support.wording import listed


def convert(
    table: pd.DataFrame,
    found: Match,
    label: str | None,
    measure: str | None,
    *,
    trusted: bool = False,
    follow_table: bool = False,
    printed: Estimates | None = None,
    not_estimable: np.ndarray | None = None,
) -> Studies:
    """The studies of a table.

    A `trusted` table is ours or RevMan's, so its scale is certain and every row is a study.
    With `follow_table`, counts or means give the measure of the table's own estimates.
    RevMan's `printed` effects replace ours, and its rows that are `not_estimable` are left out.
    """
    used = list(dict.fromkeys(found.columns.values()))
    named = find_labels(table, label, used)
    if named.studies and SAME_STUDY not in table:
        table = table.assign(**{SAME_STUDY: named.studies})
    table = table.set_axis(named.rows)
    if follow_table and not measure and found.spare.keys() & {"TE", "ratio"}:
        readings = {code: _read(table, found, code) for code in found.form.measures}
        options = {code: estimates for code, (_, estimates) in readings.items()}
        measure = measure_shown(next(iter(readings.values()))[0], options)
    reading, (effect, error) = _read(table, found, measure, trusted)
    if printed:
        is_printed = np.isfinite(printed[0] + printed[1])
        effect, error = np.where(is_printed, printed, (effect, error))

    if not_estimable is not None:
        dropped, why = not_estimable, "not estimable in RevMan"
    else:
        dropped = np.zeros(len(table), bool) if trusted else summary_rows(reading, effect, error)
        why = "a total or pooled result, to judge by its label and values"
    usable = _usable(reading, effect, error, dropped)
    gaps = {name: missing & ~dropped for name, missing in reading.missing.items()}
    left_out = dict.fromkeys(table.index[dropped], why) | why_missing(table.index, gaps)
    warn_left_out(left_out)

    label = named.source[0] if len(named.source) == 1 else None
    if label and 0 < (blank := table[label].isna().to_numpy() & usable).sum() < usable.sum():
        nameless = listed(table.index[blank], most=10)
        reading.notes.append(f"{label} is empty in {nameless}. Check that each is a study.")
    superseded = ("TE", "seTE") if found.form.kind in COMPUTED else ()
    values = {"TE": effect, "seTE": error, **reading.kept}
    studies = _with_covariates(values, table, {*used, *superseded, label})
    studies = studies if usable.all() else studies[usable]
    if named.studies and studies[SAME_STUDY].is_unique:
        studies = studies.drop(columns=SAME_STUDY)
    studies = studies.astype({name: np.int64 for name in studies if _is_whole(studies[name])})
    columns = {"study": " and ".join(named.source)} if named.source else {}
    notes = (*table.attrs.get("file_notes", ()), *reading.notes)
    measure = reading.measure.code or ratio_beside(reading)
    return Studies(studies, measure, columns | _roles(found), notes, left_out)


def gives_effects(
    table: pd.DataFrame, given: Mapping[str, str], measure: str | None, kinds: tuple[str, ...]
) -> bool:
    """Whether these roles complete a form, and nearly all rows have values that fit it."""
    try:
        if (found := match(table, given, measure, kinds)) is None:
            return False
        reading, (effect, error) = _read(table, found, measure)
    except InputError:
        return False
    return bool(np.isfinite(effect + error).sum() > 4 * len(reading.problems.found))


def _read(
    table: pd.DataFrame, found: Match, measure: str | None, trusted: bool = False
) -> tuple[Reading, Estimates]:
    scale = get_measure(measure or found.revealed or next(iter(found.form.measures), None))
    reading = Reading(table, found.columns, found.chosen, found.spare, scale, trusted)
    check_headers(reading)
    return reading, found.form.convert(reading)


def _usable(
    reading: Reading, effect: np.ndarray, error: np.ndarray, dropped: np.ndarray
) -> np.ndarray:
    """The rows that have every value. Any that has a wrong one stops the reading."""
    problems = reading.problems
    usable = ~np.any([dropped, *reading.missing.values()], axis=0)
    for row in np.flatnonzero(usable & ~(np.isfinite(effect + error) & (error > 0))):
        if row not in problems.found:
            problems.add(int(row), "its numbers give no finite effect and standard error")
    problems.found = {row: found for row, found in problems.found.items() if not dropped[row]}
    problems.raise_any()
    if not usable.any():
        raise InputError(
            f"No study has a value in each of {listed(map(repr, reading.missing))}. Fill them in "
            "or choose other columns with columns=. If they hold formulas, save the workbook in "
            "Excel first."
        )
    return usable


def _roles(found: Match) -> dict[str, str]:
    """Where each column of ours came from. Counts and means go by the names that we keep."""
    roles = {found.revealed or r if r == "ratio" else r: name for r, name in found.columns.items()}
    for arm in ARMS if found.form.kind in ("counts", "arms") else ():
        if others := roles.pop(f"nonevents_{arm}", None):
            roles[f"n_{arm}"] = f"{roles[f'events_{arm}']} + {others}"
        if spread := roles.pop(f"sd_{arm}", None):
            roles[f"var_{arm}"] = f"{spread} squared"
        if spread := roles.pop(f"se_{arm}", None):
            roles[f"var_{arm}"] = f"n times {spread} squared"
    return roles


def _with_covariates(
    values: dict[str, Any], table: pd.DataFrame, used: set[str | None]
) -> pd.DataFrame:
    for name in table.columns:
        if name not in used:
            free = name
            while free in values or free == "study" or (free != name and free in table):
                free += "_input"
            values[free] = _covariate(table[name])
    return pd.DataFrame(values, index=table.index)


def _is_whole(column: pd.Series) -> bool:
    """Whether counts or years are floats only because of a gap in some row that has gone."""
    if column.dtype.kind != "f" or str(column.name).startswith(("TE", "seTE", "mean_", "var_")):
        return False
    values = column.to_numpy()
    return bool(((values == np.round(values)) & (np.abs(values) < 1e9)).all())


def _covariate(column: pd.Series) -> Any:
    """A column's values, in which NA now means missing, and numbers have NumPy's types."""
    if key(column.name) in TEXT and column.dtype.kind == "O":  # kept as text in case it was needed
        with_numbers = as_numbers(column)
        column = column if with_numbers is None else with_numbers
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy()
    if column.dtype.kind in "OU" and not set(MISSING_TEXT).isdisjoint(column.unique()):
        column = column.mask(column.isin(MISSING_TEXT))
    return column.array
