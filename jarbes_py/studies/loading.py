"""From a source to `Studies`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.catalogue import bundled_path, catalogued_measure, entries, locate
from jarbes_py.studies.collection import Studies, recall, without_corrections
from jarbes_py.studies.forms.advice import no_form_found
from jarbes_py.studies.forms.arm_rows import one_row_a_study
from jarbes_py.studies.forms.conversion import convert
from jarbes_py.studies.forms.definitions import COMPUTED
from jarbes_py.studies.forms.header_words import stated_measure
from jarbes_py.studies.forms.matching import match, resolve, standard_roles
from jarbes_py.studies.forms.revman import read_analysis
from jarbes_py.studies.forms.revman_export import is_revman
from jarbes_py.studies.groupings import RISK_OF_BIAS, SUBGROUP
from jarbes_py.studies.limits import MAX_STUDIES
from jarbes_py.studies.measures import check_measure, get_measure
from jarbes_py.studies.tables import TableSource, load_table
from jarbes_py.support.wording import listed

type Source = TableSource | Studies

# For each `form=`, the kinds of table that will do, in order of preference.
_KINDS = {
    "effects": ("reported", *COMPUTED, "printed"),
    "summaries": (*COMPUTED, "reported", "printed"),
    "counts": ("counts",),
    "arms": ("arms",),
}
# What `load_table` knows of the file besides its cells.
_OF_THE_FILE = ("decimal", "caption", "file_notes")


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

    past = recall(table)
    table.attrs = {name: table.attrs[name] for name in _OF_THE_FILE if name in table.attrs}
    known = past["measure"] if past else None
    if not isinstance(source, pd.DataFrame):
        known = catalogued_measure(locate(source))
    with np.errstate(all="ignore"):  # whatever is not finite gets reported by study
        if is_revman(table):
            studies = read_analysis(table, given, outcome, measure, _KINDS[form])
        elif outcome is not None:
            raise InputError(
                "outcome= picks an analysis from a RevMan export, which this table is not. "
                "Leave it out, and keep only the rows that you want."
            )
        else:
            studies = _from_table(table, resolve(table, given), measure, known, past, form)
    return studies.with_zero_cells_noted()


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
    if past is None and measure != "PLO":
        table, given = one_row_a_study(table, given) or (table, given)
    if (found := match(table, given, measure, _KINDS[form])) is None:
        raise no_form_found(table, given, measure, _KINDS[form])
    is_computed = found.form.kind in COMPUTED
    is_same_effect = found.columns.get("TE") == "TE"
    is_same_data = past is not None and bool(found.columns.keys() & past["columns"].keys() - {"TE"})
    if is_same_effect:
        check_measure(measure, known)
    if is_same_effect or (is_same_data and known in found.form.measures):
        measure = measure or known
    trusted = is_same_effect and bool(known or past and measure is None)
    if not (is_computed or trusted):
        measure = stated_measure(table, measure or found.revealed) or measure
    follow_table = is_computed and form == "effects"
    studies = convert(
        table, found, given.get("study"), measure, trusted=trusted, follow_table=follow_table
    )
    if past is None:
        return studies

    columns = past["columns"] if is_same_effect or is_same_data else studies.columns
    if is_same_effect and not past["untouched"]:  # counts or means no longer give these effects
        columns = studies.columns
    groups = {k: header for k, header in past["columns"].items() if k in (SUBGROUP, RISK_OF_BIAS)}
    notes = without_corrections(past["notes"]) if is_computed else past["notes"]
    lost = {k: why for k, why in past["left_out"].items() if k not in studies.table.index}
    return replace(
        studies,
        columns=columns | {k: header for k, header in groups.items() if k in studies.table},
        notes=tuple(dict.fromkeys(notes + studies.notes)),
        left_out=lost | studies.left_out,
    )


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
        A text file, a workbook, a file of R, Stata or SPSS, or a Cochrane or RevMan export.
    measure : {"OR", "RR", "HR", "IRR", "RD", "MD", "SMD", "COR", "PLO"}, optional
        What to compute from counts or arm means, or what the reported effects are.
    columns : dict, optional
        The header for each role that is not recognised, such as ``{"TE": "pfs"}``.
    outcome : str, optional
        The analysis of a RevMan export, by number ("1.2") or by words of its name.
        "1.2.3" is its third subgroup.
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
