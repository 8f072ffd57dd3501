"""From a source to `Studies`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import revman
from jarbes_py.studies.catalogue import bundled_path, catalogued_measure, entries, locate
from jarbes_py.studies.cells import MISSING_TEXT
from jarbes_py.studies.collection import Studies, recall, why_missing
from jarbes_py.studies.groupings import RISK_OF_BIAS, SAME_STUDY, SUBGROUP
from jarbes_py.studies.headers import TEXT, key
from jarbes_py.studies.labels import find_labels, pooled_rows
from jarbes_py.studies.limits import MAX_STUDIES
from jarbes_py.studies.matching import Match, match, resolve, standard_roles
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import warn_left_out
from jarbes_py.studies.reading import Reading
from jarbes_py.studies.tables import TableSource, as_numbers, load_table
from jarbes_py.support.wording import listed

type Source = TableSource | Studies

_SUMMARIES = ("counts", "rates", "arms", "correlation", "proportion")
# For each `form=`, the kinds of table that will do, in order of preference.
_KINDS = {
    "effects": ("reported", *_SUMMARIES, "printed"),
    "summaries": (*_SUMMARIES, "reported", "printed"),
    "counts": ("counts",),
    "arms": ("arms",),
}


def load_studies(
    source: Source,
    *,
    measure: str | None = None,
    columns: Mapping[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    form: str = "effects",
) -> Studies:
    """Read and check studies. See `read_studies` for the arguments.

    `form="counts"` or `"arms"` demands that form, and computes TE and seTE from it.
    `form="summaries"` prefers any such form to reported effects.
    """
    if form not in _KINDS:
        raise InputError(f"form={form!r} is not known. Choose {listed(map(repr, _KINDS), 'or')}.")
    measure, given = get_measure(measure).code, standard_roles(columns)
    if isinstance(source, Studies):
        if form == "effects" and measure in (None, source.measure) and not given:
            return source
        source = source.frame()
    text = [given[role] for role in ("study", "sign", "interval") if role in given]
    table = load_table(source, sheet, encoding, list(given.values()), text, MAX_STUDIES)
    if table.empty:
        raise InputError("The table has no studies. It needs a header, and then a row for each.")

    past, table.attrs = recall(table), {}
    known = past["measure"] if past else None
    if not isinstance(source, pd.DataFrame):
        known = catalogued_measure(locate(source))
    with np.errstate(all="ignore"):  # whatever is not finite gets reported by study
        if revman.is_revman(table):
            studies = _from_revman(table, given, outcome, measure, form)
        elif outcome is not None:
            raise InputError(
                "outcome= picks an analysis from a RevMan export, which this table is not. "
                "Leave it out, and keep only the rows that you want."
            )
        else:
            studies = _from_table(table, resolve(table, given), measure, known, past, form)
    return studies.with_zero_cells_noted()


def _from_revman(
    table: pd.DataFrame, given: dict[str, str], outcome: str | None, measure: str | None, form: str
) -> Studies:
    analysis = revman.select_analysis(table, outcome)
    given = analysis.columns | resolve(analysis.table, given)
    found = match(analysis.table, given, measure, _KINDS[form])
    if found.form.kind == "reported":
        _check_measure(measure, analysis.measure)
    studies = _convert(analysis.table, found, given["study"], measure or analysis.measure, True)
    return replace(
        studies, columns=studies.columns | analysis.groups, notes=(*analysis.notes, *studies.notes)
    )


def _from_table(
    table: pd.DataFrame,
    given: dict[str, str],
    measure: str | None,
    known: str | None,
    past: dict[str, Any] | None,
    form: str,
) -> Studies:
    """`known` is the measure of the table's TE, from the catalogue or from its `past`."""
    if known and measure not in (None, known) and form == "effects":
        form = "summaries"  # TE is another measure, but the counts may give this one
    found = match(table, given, measure, _KINDS[form])
    is_same_effect = found.columns.get("TE") == "TE"
    is_same_data = past is not None and bool(found.columns.keys() & past["columns"].keys() - {"TE"})
    if is_same_effect:
        _check_measure(measure, known)
    if is_same_effect or (is_same_data and known in found.form.measures):
        measure = measure or known
    trusted = is_same_effect and bool(known or past and measure is None)
    studies = _convert(table, found, given.get("study"), measure, trusted)
    if past is None:
        return studies
    lost = {k: why for k, why in past["left_out"].items() if k not in studies.table.index}
    columns = past["columns"] if is_same_effect or is_same_data else studies.columns
    if is_same_effect and not past["untouched"]:  # counts or means no longer give these effects
        columns = studies.columns
    groups = {k: header for k, header in past["columns"].items() if k in (SUBGROUP, RISK_OF_BIAS)}
    return replace(
        studies,
        columns=columns | {k: header for k, header in groups.items() if k in studies.table},
        notes=tuple(dict.fromkeys(past["notes"] + studies.notes)),
        left_out=lost | studies.left_out,
    )


def _check_measure(asked: str | None, known: str | None) -> None:
    if (
        asked
        and known
        and asked != known
        and not (known == "RATIO" and get_measure(asked).is_ratio)
    ):
        raise InputError(
            f"The effects in this table are {known} ({get_measure(known).scale_name}), and it has "
            f"no data from which to compute measure={asked!r}. Leave out measure=."
        )


def _convert(
    table: pd.DataFrame, found: Match, label: str | None, measure: str | None, trusted: bool
) -> Studies:
    used = list(found.columns.values())
    named = find_labels(table, label, used)
    labels, labelled_by = named.rows, " and ".join(named.source)
    label = named.source[0] if len(named.source) == 1 else None
    if named.studies and SAME_STUDY not in table:
        table = table.assign(**{SAME_STUDY: named.studies})
    table = table.set_axis(labels)
    pooled = pooled_rows(labels)
    left_out = dict.fromkeys(labels[pooled], "a total or pooled result, to judge by its label")
    table = table[~pooled] if left_out else table

    measure = measure or found.revealed or next(iter(found.form.measures), None)
    reading = Reading(table, found.columns, found.chosen, get_measure(measure), trusted)
    effect, error = found.form.convert(reading)
    incomplete = np.any(list(reading.missing.values()), axis=0)
    for row in np.flatnonzero(~(np.isfinite(effect + error) & (error > 0) | incomplete)):
        if row not in reading.problems.found:
            reading.problems.add(int(row), "its numbers give no finite effect and standard error")
    reading.problems.raise_any()
    if incomplete.all():
        raise InputError(
            f"No study has a value in each of {listed(map(repr, used))}. Fill them in or choose "
            "other columns with columns=. If they hold formulas, save the workbook in Excel first."
        )

    result: dict[str, Any] = {"TE": effect, "seTE": error, **reading.kept}
    superseded = ("TE", "seTE") if found.form.kind in _SUMMARIES else ()
    for name in table.columns:
        if name not in (*used, *superseded, label):
            free = name
            while free in result or free == "study" or (free != name and free in table):
                free += "_input"
            result[free] = _covariate(table[name])
    studies = pd.DataFrame(result, index=table.index)
    if label and 0 < (gaps := table[label].isna()).sum() < len(table):
        nameless = listed(table.index[gaps], most=10)
        reading.notes.append(f"{label} is empty in {nameless}. Check that each is a study.")
    left_out |= why_missing(table.index, reading.missing)
    warn_left_out(left_out)
    columns = {"study": labelled_by} if labelled_by else {}
    for role, header in found.columns.items():
        columns[found.revealed or role if role == "ratio" else role] = header
    for arm in ("treat", "control"):
        if others := columns.pop(f"nonevents_{arm}", None):
            columns[f"n_{arm}"] = f"{columns[f'events_{arm}']} + {others}"
        if spread := columns.pop(f"sd_{arm}", None):
            columns[f"var_{arm}"] = f"{spread} squared"
    studies = studies[~incomplete] if incomplete.any() else studies
    studies = studies.astype({name: np.int64 for name in studies if _is_whole(studies[name])})
    return Studies(studies, measure, columns, tuple(reading.notes), left_out)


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


def read_studies(
    source: Source,
    *,
    measure: str | None = None,
    columns: Mapping[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of studies, in any usual form, as effects and standard errors.

    Parameters
    ----------
    source : path, name of a bundled data set, or DataFrame
        A CSV, TSV, xlsx, rda, rds or dta file, or a RevMan export.
    measure : {"OR", "RR", "HR", "RD", "MD", "SMD", "COR"}, optional
        What to compute from counts or arm means, or what the reported effects are.
    columns : dict, optional
        The header for each role that is not recognised, such as ``{"TE": "pfs"}``.
    outcome : str, optional
        The analysis of a RevMan export, by number ("1.2") or by words of its name.
    sheet : str or int, optional
        The sheet of a workbook, by name or counting from 1, or the data frame of an R file.
    encoding : str, optional
        The encoding of a text file that is not UTF-8, such as "cp1252".

    Returns
    -------
    pandas.DataFrame
        The columns study, TE and seTE, then the others. Ratios are on the log scale and
        correlations are Fisher's z. Its ``attrs`` hold the ``measure``, the ``columns`` used,
        any ``notes`` and the rows ``left_out``, which the models take over.

    Raises
    ------
    InputError
        If the table is ambiguous or has impossible values. It lists every such study.

    Examples
    --------
    >>> read_studies("bcg").attrs["measure"]
    'RR'
    """
    return load_studies(
        source, measure=measure, columns=columns, outcome=outcome, sheet=sheet, encoding=encoding
    ).frame()


def effect_sizes(
    table: Source, measure: str | None = None, *, columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Compute effects and standard errors from counts, arm means or correlations.

    Unlike `read_studies`, this prefers such data to any TE and seTE that the table has.
    The values are those of metafor's ``escalc`` with its defaults.

    Parameters
    ----------
    table : DataFrame, path, or name of a bundled data set
    measure : str, optional
        "OR" (the default), "RR" or "RD" for counts; "MD" (the default) or "SMD" for arm means.
    columns : dict, optional
        The header for each role that is not recognised.

    Returns
    -------
    pandas.DataFrame
        As from `read_studies`.
    """
    return load_studies(table, measure=measure, columns=columns, form="summaries").frame()


def load_dataset(name: str) -> pd.DataFrame:
    """Load a bundled data set.

    Parameters
    ----------
    name : str
        One of the names that `datasets` lists.

    Returns
    -------
    pandas.DataFrame
        As from `read_studies`.
    """
    if name not in entries():
        raise InputError(f"There is no data set {name!r}. Choose {listed(entries(), 'or')}.")
    return read_studies(bundled_path(name))
