"""A classical fit as the plots and the report take it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jarbes_py.frequentist import words
from jarbes_py.plots.review import Review
from jarbes_py.report import content, tables
from jarbes_py.report.document import Document, bullets
from jarbes_py.studies import groupings
from jarbes_py.summary import absolute
from jarbes_py.summary.account import TRUST
from jarbes_py.support.wording import p_value

if TYPE_CHECKING:
    from jarbes_py.frequentist.result import Classical

_WEIGHTLESS = "A study whose weight is 0 because of a zero cell still counts in the estimate."
_FOREST = (
    "Each study's effect and its 95% confidence interval. The diamond is the pooled effect, and "
    "any bar below it the range expected in a new study."
)


def review(fit: Classical, kind: str) -> Review:
    table, summary, lines = fit.studies(), fit.summary(), []
    if line := words.heterogeneity_line(fit):
        lines.append(f"{'Residual heterogeneity' if fit.design else 'Heterogeneity'}: {line}")
    p = summary.loc["mu_average" if fit.design else "mu", "p"]
    if fit.measure.has_no_effect and not np.isnan(p):
        lines.append(f"Test for overall effect: {p_value(p)}")
    if fit.groups:
        lines.append(f"Test for subgroup differences: {words.test_line(fit, 'subgroups')}")
    filled = words.trimmed_and_filled(fit) if kind == "funnel" else None
    return Review(
        fit.data,
        pooled=fit.pooled,
        prediction=summary.loc["mu_new", words.LIMITS].to_numpy() if fit.has_tau else None,
        pooled_name="Pooled" + " (average covariates)" * bool(fit.design),
        subtotals={name: part.pooled for name, part in fit.by_subgroup.items()},
        subgroup_lines={name: words.heterogeneity_line(x) for name, x in fit.by_subgroup.items()},
        lines=lines,
        notes=[f"{fit.title}.", *[_WEIGHTLESS] * bool((table["weight"] == 0).any())],
        filled=filled and filled.data.table.iloc[table["TE"].count() :],
        not_estimable=words.not_estimable(fit),
        shown=table[["TE", "seTE"]],
        weights=table["weight"],
        subgroups=fit.groups,
        ratings=groupings.ratings(fit.data),
    )


def report(fit: Classical, control_risk: Any, looks: dict[str, Any]) -> Document:
    sections = words.sections(fit, control_risk)
    finding, *meaning = sections["Result"]
    has_risk = control_risk is not None or bool(absolute.typical_risk(fit.data))
    return Document(
        title=words.heading(fit),
        finding=finding,
        brief={
            "What it means": meaning,
            TRUST: [*sections[TRUST], *content.left_out(fit.data.left_out)],
        },
        sections={
            "Results": [
                replace(content.figure(fit.plot, "forest", looks), caption=_FOREST),
                *(
                    [tables.of_absolute(fit.absolute(control_risk), "confidence")]
                    if has_risk
                    else []
                ),
            ],
            "Subgroups": [bullets(sections["Subgroups"])],
            "Bias": [content.figure(fit.plot, "funnel", looks)],
            "Studies": [
                tables.of_studies(fit.data, fit.studies(), is_peto=fit.method == "Peto"),
                bullets(sections["Data"]),
            ],
            "Methods": content.methods_blocks(words.methods(fit), [absolute.METHOD] * has_risk),
        },
    )
