"""The studies of a RevMan analysis, read in the way that gives RevMan's own figures."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import texts
from jarbes_py.studies.collection import PETO, REVMAN_DIFFERENCES, Studies
from jarbes_py.studies.forms.advice import no_form_found
from jarbes_py.studies.forms.conversion import convert
from jarbes_py.studies.forms.matching import match, resolve
from jarbes_py.studies.forms.revman_export import BOOKKEEPING, Export, Selection, select
from jarbes_py.studies.forms.revman_methods import COUNTS, Method, Shown, methods, reproducing
from jarbes_py.studies.groupings import RISK_OF_BIAS, SUBGROUP, overall_rating
from jarbes_py.studies.headers import ARMS, MEASURES, key
from jarbes_py.studies.measures import check_measure
from jarbes_py.support.wording import listed


def read_analysis(
    table: pd.DataFrame,
    given: Mapping[str, str],
    outcome: str | None,
    measure: str | None,
    kinds: tuple[str, ...],
) -> Studies:
    analysis = select(table, outcome)
    notes = [f"The studies are those of RevMan analysis {analysis.name}."]
    method, estimable = _method(analysis, measure, notes)
    table, roles = _data(analysis.rows, method)
    groups = _add_groups(table, analysis)
    given = roles | resolve(table, given)
    if not method.roles:
        check_measure(measure, method.measure)
    if (found := match(table, given, measure or method.measure, kinds)) is None:
        raise no_form_found(table, given, measure, kinds)

    # Asking for odds ratios gives ordinary ones, where RevMan used Peto's.
    is_as_shown = measure is None or (measure == method.measure and not method.is_peto)
    is_as_shown &= given.items() - roles.items() <= {("study", given["study"])}
    studies = convert(
        table,
        found,
        given["study"],
        measure or method.measure,
        trusted=True,
        printed=(method.effect, method.error) if is_as_shown else None,
        not_estimable=~estimable,
    )
    if method.is_swapped:
        notes.append("As in RevMan, the people without the event are counted.")
    if is_as_shown and method.is_peto:
        notes.append(PETO)
    if is_as_shown and method.measure == "RD" and studies.zero_cells:
        notes.append(REVMAN_DIFFERENCES)
    if analysis.has_total is False and len(studies.table) > 1:
        notes.append("The review's authors did not pool all of these studies.")
    return replace(studies, columns=studies.columns | groups, notes=(*notes, *studies.notes))


def _method(analysis: Selection, asked: str | None, notes: list[str]) -> tuple[Method, np.ndarray]:
    """How RevMan computed the effects, and the rows that can be used."""
    rows, words = analysis.rows, key(analysis.stated)
    stated = MEASURES.get(words) or ("RATIO" if "ratio" in words else None)
    options = methods(rows.number, stated)
    shown = Shown(*map(rows.number, ("shown", "lower", "upper")))
    if shown.rows.any():
        method, wrong = reproducing(options, shown)
        if method is None or wrong.any():
            raise InputError(
                f"In analysis {analysis.name}, the data of "
                f"{listed(rows.text('study')[wrong], most=10)} do not give the estimate and limits "
                "that RevMan shows beside them. If the file was edited, correct it in RevMan, and "
                "export it again with every column ticked."
            )
        estimable = shown.rows
    else:
        method = _unchecked(options, analysis, asked)
        estimable = method.is_estimable
        if not (stated or asked):
            notes.append("The export does not show which measure RevMan used.")
    if method.roles == COUNTS:  # a study with no events stays, for the models to judge
        a, n_1, c, n_2 = map(rows.number, COUNTS)
        estimable = estimable | (((a + c == 0) | (a + c == n_1 + n_2)) & (n_1 * n_2 > 0))
    return method, estimable


def _unchecked(options: list[Method], analysis: Selection, asked: str | None) -> Method:
    """Where RevMan shows no estimate: the method that the export states, or its cells suggest."""
    rows = analysis.rows
    events = np.nansum([rows.number(f"events_{arm}") for arm in ARMS])
    for method in options:
        if method.roles == COUNTS and (
            method.is_peto != ("peto" in key(analysis.stated))
            or method.is_swapped != bool(rows.says("is_swapped"))
            or not (events or "RD" in (asked, MEASURES.get(key(analysis.stated))))
        ):
            continue
        # Nothing shows whether a bare estimate is a logarithm.
        is_bare = method.is_generic and np.array_equal(method.effect, rows.number("TE"), True)
        return replace(method, measure=None) if is_bare and not analysis.stated else method
    raise InputError(
        f"No study of analysis {analysis.name} has an estimate: they have no events, or no "
        "standard deviations. Choose another analysis with outcome=."
    )


def _data(rows: Export, method: Method) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns that the method needs, with their roles, and any that are the user's own."""
    roles = {role: rows.headers[role] for role in ("study", *method.roles)}
    own = [name for name in rows.table if key(name) not in BOOKKEEPING]
    table = rows.table[[*roles.values(), *own]].copy()
    if not method.roles:
        table["TE"], table["seTE"] = method.effect, method.error
        roles |= {"TE": "TE", "seTE": "seTE"}
    for arm in ARMS if method.is_swapped else ():
        name = f"{roles[f'n_{arm}']} - {roles[f'events_{arm}']}"
        del table[roles[f"events_{arm}"]]
        table[name] = rows.number(f"n_{arm}") - rows.number(f"events_{arm}")
        roles[f"events_{arm}"] = name
    if np.nan_to_num(year := rows.number("year")).any():
        table["year"] = np.where(year == 0, np.nan, year)
    return table, roles


def _add_groups(table: pd.DataFrame, analysis: Selection) -> dict[str, str]:
    """Add the export's subgroups and ratings to the table, and say where each came from."""
    groups = {}
    if any(analysis.subgroups):
        table[SUBGROUP] = [name or "No subgroup" for name in analysis.subgroups]
        groups[SUBGROUP] = "Subgroup"
    judged = {name: texts(table[name]) for name in table if "judgement" in key(name)}
    judged = {name: cells for name, cells in judged.items() if any(cells)}
    if judged:
        overall = next((name for name in judged if "overall" in key(name)), None)
        table[RISK_OF_BIAS] = [
            overall_rating(
                [judged[overall][row]]
                if overall and judged[overall][row]
                else [cells[row] for name, cells in judged.items() if name != overall]
            )
            for row in range(len(table))
        ]
        groups[RISK_OF_BIAS] = overall or "the judgements of each domain"
    return groups
