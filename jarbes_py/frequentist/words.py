"""A classical fit in sentences."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import jarbes_py
from jarbes_py.errors import InputError
from jarbes_py.frequentist.counts import MEASURES, Counts, is_sparse
from jarbes_py.studies import groupings
from jarbes_py.studies.collection import PETO
from jarbes_py.summary import absolute, sizes, subgroups, trust
from jarbes_py.summary import methods as paragraph
from jarbes_py.summary.account import TRUST, Sections, about_studies, analysis_scale
from jarbes_py.summary.citations import WORKS, Methods, References
from jarbes_py.summary.coefficients import Terms
from jarbes_py.summary.heterogeneity import SmallStudyTest
from jarbes_py.summary.tables import reported_change
from jarbes_py.support.wording import count, listing, number, numbers, p_value, with_interval

if TYPE_CHECKING:
    from jarbes_py.frequentist.result import Classical

METHODS = {
    "REML": "restricted maximum likelihood",
    "DL": "DerSimonian-Laird",
    "PM": "Paule-Mandel",
    "EE": "common effect",
    "MH": "Mantel-Haenszel",
    "Peto": "Peto",
}
_CI = "95% confidence interval"
LIMITS = ["mean", "lower", "upper"]


def heading(fit: Classical) -> str:
    rows = sizes.of_rows(list(fit.data.table.index), groupings.nesting(fit.data))
    return f"{fit.title} of {rows}"


def sections(fit: Classical, control_risk: Any = None) -> Sections:
    nesting = groupings.nesting(fit.data)
    studies = fit.data.without_zero_cell_note() if fit.method in MEASURES else fit.data
    evidence = sizes.basis(fit.data, nesting, not_estimable(fit))
    return {
        "Result": [*_result(fit, control_risk), evidence],
        "Subgroups": _subgroups(fit),
        TRUST: [*_method(fit), *_repeats(nesting), *_funnel(fit)],
        "Data": about_studies(studies, not_estimable(fit)),
    }


def not_estimable(fit: Classical) -> list[str]:
    return list(fit.data.table.index[fit.studies()["TE"].isna()])


def _result(fit: Classical, control_risk: Any) -> list[str]:
    table, measure = fit.summary(), fit.measure
    where = " at the average covariates" * bool(fit.design)
    pooled = table.loc["mu_average" if fit.design else "mu"]
    found = [
        f"Pooled {measure.name}{where}: {with_interval(measure.natural(fit.pooled), _CI)}"
        f"{_with_p(pooled['p']) * measure.has_no_effect}."
    ]
    if control_risk is not None or absolute.typical_risk(fit.data):
        found += absolute.sentences(fit.data, fit.absolute(control_risk), _CI)
    if fit.has_tau:
        _, lower, upper = numbers(measure.natural(table.loc["mu_new", LIMITS]))
        found.append(f"Prediction interval: {lower} to {upper}.")
        found.append(_tau(table.loc["tau", LIMITS], analysis_scale(measure)))
    if line := heterogeneity_line(fit):
        found.append(f"Heterogeneity{' that is left' * bool(fit.design)}: {line}.")
    if fit.design:
        terms = Terms.of(fit.data.table, fit.design.formula)
        for name in terms.names:
            row = table.loc[f"gamma[{name}]"]
            found.append(f"{terms.effect(name, measure, row[LIMITS], _CI)}{_with_p(row['p'])}.")
        found.append(f"The covariates are {terms}.")
        found.append(f"Test of them all together: {test_line(fit, 'covariates')}.")
    return found


def _with_p(p: float) -> str:
    return "" if np.isnan(p) else f", {p_value(p)}"


def _tau(limits: pd.Series, scale: str) -> str:
    if limits["upper"] == 0:  # The Q-profile interval is empty, which is not a certain zero.
        return (
            "The between-study SD (tau) is estimated as 0. It has no interval, because the studies "
            "agree more closely than chance would have them."
        )
    return f"Between-study SD (tau){scale}: {with_interval(limits, _CI)}."


def heterogeneity_line(fit: Classical) -> str:
    if not len(table := fit.heterogeneity()):
        return ""
    q, i2 = table.iloc[0], table.iloc[1]
    tau2 = f"τ² = {number(fit.tau2, 2)}; " * fit.has_tau
    return (
        f"{tau2}Q = {number(q['estimate'])}, df = {q['df']:.0f}, {p_value(q['p'])}; "
        f"I² = {i2['estimate']:.0f}%"
    )


def test_line(fit: Classical, name: str) -> str:
    if name not in (tests := fit.tests().dropna(subset="p")).index:
        return "not possible"
    statistic, df, residual, p = tests.loc[name]
    if np.isnan(residual):
        return f"Q = {number(statistic)}, df = {df:.0f}, {p_value(p)}"
    return f"F = {number(statistic)}, df = {df:.0f} and {residual:.0f}, {p_value(p)}"


def _subgroups(fit: Classical) -> list[str]:
    if not fit.groups:
        return []
    measure, found = fit.measure, []
    for name, row in fit.subgroups().iterrows():
        own, base = (subgroups.title(fit.subgroup_column, x) for x in (name, row["reference"]))
        opening = f"{own} ({count(row['studies'])}): "
        if np.isnan(row["mean"]):
            found.append(f"{opening}not estimable.")
            continue
        opening += (
            f"{measure.name} {with_interval(measure.natural(row[LIMITS].astype(float)), _CI)}"
        )
        gap = row[subgroups.DIFFERENCE].to_numpy(float)
        if name == row["reference"]:
            found.append(f"{opening}. This is the reference.")
        else:
            natural, scale = reported_change(measure)
            found.append(
                f"{opening}. Against {base}{scale and ', '}{scale}: "
                f"{with_interval(natural(gap), '')}{_with_p(row['difference_p'])}."
            )
    found.append(f"Test for subgroup differences: {test_line(fit, 'subgroups')}.")
    if fit.has_tau:
        separate = test_line(fit, "subgroups_separate")
        found[-1] += f" It shares one tau; with each subgroup's own, as in RevMan, {separate}."
    return found


def _method(fit: Classical) -> list[str]:
    found, counts = [], Counts.of(fit.data)
    if fit.method in MEASURES and fit.is_default:
        found.append(
            f"At least a third of the studies have a zero cell, so the {METHODS[fit.method]} "
            "method was chosen, which adds nothing to the counts."
        )
    elif fit.method not in MEASURES and is_sparse(fit.data) and PETO not in fit.data.notes:
        found.append(
            "At least a third of the studies have a zero cell, and the 0.5 added to those distorts "
            "the result. metarandom models the counts themselves."
        )
    if fit.method in ("EE", *MEASURES):
        instead = " For random effects on counts, use metarandom." * bool(counts)
        found.append(
            "This is a common effect: all studies are taken to share one true effect. If they do "
            f"not, the interval is too narrow.{instead}"
        )
    return found


def _repeats(nesting: dict[str, str]) -> list[str]:
    return [f"{text} metarandom allows for that." for text in trust.repeats(nesting)]


def _funnel(fit: Classical) -> list[str]:
    found, egger = ["This analysis does not allow for bias."], fit.egger()
    if egger.notna().all():
        test = SmallStudyTest(str(egger.name), egger["bias"], egger["p"])
        advice = " The model meta allows for that." * (
            test.is_telling and fit.measure.has_no_effect
        )
        found.append(f"{test}{advice}")
    if filled := trimmed_and_filled(fit):
        added = len(filled.data.table) - fit.studies()["TE"].count()
        limits = with_interval(fit.measure.natural(filled.pooled), _CI)
        found.append(
            f"Trim-and-fill adds {count(added)}, which gives {limits}."
            if added
            else "Trim-and-fill adds no study."
        )
    return found


def trimmed_and_filled(fit: Classical) -> Classical | None:
    with suppress(InputError):
        return fit.trim_and_fill()
    return None


def methods(fit: Classical) -> Methods:
    works = References()
    found = paragraph.about_data(fit.data, {}, not_estimable(fit))
    cited = works.cite(*{fit.method} & set(WORKS))
    if fit.method in MEASURES:
        why = ", since at least a third of the studies had a zero cell" * fit.is_default
        found.append(
            f"We estimated a common effect by the {METHODS[fit.method]} method{cited}, which adds "
            f"nothing to zero cells{why}."
        )
    else:
        found += paragraph.zero_cells(fit.data)
        found.append(
            "We estimated a common effect, with inverse-variance weights."
            if fit.method == "EE"
            else "We fitted a random-effects model with inverse-variance weights, and estimated "
            f"the between-study variance by the {METHODS[fit.method]} method{cited}, with a "
            "Q-profile interval."
        )
    if fit.design:
        found.append(paragraph.regression(Terms.of(fit.data.table, fit.design.formula)))
    if fit.groups:
        shared = ", with one between-study variance for all" * fit.has_tau
        found.append(
            f"We pooled each subgroup (column {fit.subgroup_column}: "
            f"{listing(fit.by_subgroup, most=30)}) separately, and tested for differences{shared}."
        )
    kind = "Wald-type"
    if fit.knapp_hartung:
        kind = f"Knapp and Hartung's{works.cite('Knapp-Hartung')}"
    found.append(f"The 95% confidence intervals and tests are {kind}.")
    if fit.df > 0:
        found.append(f"We measured heterogeneity by Cochran's Q and I²{works.cite('I2')}.")
    if (egger := fit.egger()).notna().all():
        checks = f"{egger.name}'s test{works.cite(str(egger.name))}"
        if trimmed_and_filled(fit):
            checks += f" and by trim-and-fill{works.cite('trim-and-fill')}"
        found.append(f"We examined the funnel by {checks}.")
    found.append(f"We did not allow for bias. We used jarbes_py {jarbes_py.__version__}.")
    return Methods([found], works)
