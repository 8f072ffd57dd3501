"""Each study's reported effect beside the model's estimate of it, with 95% intervals. The diamond
is the pooled effect, and the bar below it the range expected in a new study.
"""

from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.plots import style
from jarbes_py.plots.kinds.subgroups import grouped_by, has_covariates
from jarbes_py.plots.review import OF_COUNTS, Review
from jarbes_py.probability import counts
from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies import groupings
from jarbes_py.studies.cells import texts
from jarbes_py.studies.effects import has_zero_cell
from jarbes_py.summary import heterogeneity, subgroups, tables
from jarbes_py.summary.tables import estimate
from jarbes_py.support.wording import numbers, percent

# A model with any other role does not pool by a weighted average.
_WEIGHTED = {
    *(Role.POOLED, Role.HETEROGENEITY, Role.PREDICTION, Role.STUDY_EFFECT),
    *(Role.NEST_EFFECT, Role.NESTED_HETEROGENEITY, Role.GROUP_MEAN),
    *(Role.INTERCEPT, Role.COEFFICIENT),
}


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.STUDY_EFFECT))


def review(spec: Spec, draws: Draws) -> Review:
    def limits(role: Role) -> np.ndarray | None:
        return estimate(spec.pick(draws, role)) if spec.name_of(role) else None

    means, column = limits(Role.GROUP_MEAN), spec.facts.get("subgroup_column")
    subtotals = {} if means is None else dict(zip(subgroups.names(spec), means.T, strict=True))
    if column == groupings.SUBGROUP:  # A Cochrane review has chosen its own order.
        subtotals = {name: subtotals[name] for name in spec.subgroups.values()}
    where = " (average covariates)" * has_covariates(spec)
    modelled = _modelled(spec, draws)
    given, cluster = spec.all_studies, spec.options.get("cluster")
    return Review(
        given,
        pooled=limits(Role.POOLED),
        prediction=None if _is_common(spec) else limits(Role.PREDICTION),
        pooled_name="Pooled" + ", allowing for bias" * bool(spec.biases) + where,
        subtotals=subtotals,
        lines=[*_heterogeneity(spec, draws), *_differences(spec, draws)],
        notes=_notes(spec, "p_biased" in modelled),
        is_bayesian=True,
        sampling_correlation=spec.facts.get("sampling_correlation", 0),
        not_estimable=spec.not_estimable,
        weights=_weights(spec, draws),
        subgroups=_every_row(spec, spec.subgroups, column),
        nesting=_every_row(spec, spec.nesting, groupings.nesting_column(given, cluster)),
        ratings=_ratings(spec),
        modelled=modelled,
        modelled_studies=_of_studies(spec, limits(Role.NEST_EFFECT)),
    )


def _every_row(spec: Spec, known: dict[str, str], column: str | None) -> dict[str, str]:
    """The model's grouping, with the rows that it never saw because they are not estimable."""
    unseen = spec.all_studies.table.loc[spec.not_estimable]
    if not known or unseen.empty:
        return known
    cells = texts(unseen[column]) if column in unseen else [""] * len(unseen)
    return {label: cell or label for label, cell in zip(unseen.index, cells, strict=True)} | known


def _ratings(spec: Spec) -> dict[str, str]:
    column = groupings.ratings_column(spec.all_studies, spec.options.get("ratings"))
    cells = _every_row(spec, spec.ratings, column)
    return {label: groupings.rating(cell) or "unclear" for label, cell in cells.items()}


def _is_common(spec: Spec) -> bool:
    prior = spec.priors.get("tau")
    return isinstance(prior, Fixed) and prior.value == 0 and not spec.biases


def _modelled(spec: Spec, draws: Draws) -> pd.DataFrame:
    found = tables.studies(spec, draws)
    names = {"theta": Role.STUDY_EFFECT, "theta_bias": Role.BIASED_EFFECT}
    columns = {
        name + end: shown + end
        for shown, role in names.items()
        if (name := spec.name_of(role))
        for end in ("", "_lower", "_upper")
    }
    return chances_of_bias(spec, draws).join(found[list(columns)].rename(columns=columns))


def chances_of_bias(spec: Spec, draws: Draws) -> pd.DataFrame:
    """Each row's p_biased and anchor, or no columns."""
    found = spec.studies.table[[]]
    if not spec.name_of(Role.IS_BIASED):
        return found
    chances = spec.pick(draws, Role.IS_BIASED).mean(axis=0)
    # In an average, a column of small chances would read as if there were no bias of any kind.
    if spec.name_of(Role.MECHANISM) and chances.max() < 0.25:
        return found
    words: dict[bool | None, str] = {True: "biased", False: "unbiased", None: ""}
    anchors = [words[spec.anchors.get(spec.study_of(label))] for label in found.index]
    return found.assign(p_biased=chances, anchor=anchors)


def _of_studies(spec: Spec, limits: np.ndarray | None) -> pd.DataFrame | None:
    if limits is None:
        return None
    return pd.DataFrame(limits.T, spec.labels("nest"), ["theta", "theta_lower", "theta_upper"])


def _weights(spec: Spec, draws: Draws) -> pd.Series | None:
    """Each row's share in the pooled effect given tau, averaged over the posterior of tau."""
    if (
        spec.likelihood != "normal"
        or not {parameter.role for parameter in spec.parameters} <= _WEIGHTED
        or grouped_by(spec) == "design"
        or has_covariates(spec)
        or (spec.nesting and (spec.subgroups or spec.facts.get("sampling_correlation")))
    ):
        return None
    se = spec.studies.table["seTE"]
    most = min(4000, 2_000_000 // len(se))

    def precisions(name: str) -> pd.DataFrame:
        tau = style.some(draws[name].ravel(), most)
        return pd.DataFrame(1 / np.add.outer(se.to_numpy() ** 2, tau**2), se.index)

    if spec.nesting:
        weights, between = precisions("tau_row"), style.some(draws["tau_study"].ravel(), most)
        weights /= 1 + between**2 * weights.groupby(spec.nesting).transform("sum")
    else:
        weights = precisions(str(spec.name_of(Role.HETEROGENEITY)))
    groups = weights.groupby(np.array([spec.subgroups.get(label, "") for label in se.index]))
    # The pooled effect is the subgroups' average, by their numbers of rows.
    return 100 * (weights / groups.transform("mean")).mean(axis=1) / len(se)


def _interval(limits: Any) -> str:
    return "{} [{}, {}]".format(*numbers(limits)).replace("-", "−")


def _heterogeneity(spec: Spec, draws: Draws) -> list[str]:
    if not (name := spec.name_of(Role.HETEROGENEITY)):
        return []
    if isinstance(prior := spec.priors.get(name), Fixed):
        return [f"Heterogeneity: τ was fixed at {prior.value:g}"]
    scale = f" ({spec.measure.scale_name})" * spec.measure.is_transformed
    parts = [f"τ{scale} = {_interval(estimate(spec.pick(draws, Role.HETEROGENEITY)))}"]
    levels = spec.with_role(Role.NESTED_HETEROGENEITY)
    for level, where in zip(levels, ("between studies", "within them"), strict=False):
        parts.append(f"{where} {_interval(estimate(draws[level.name].ravel()))}")
    if (i_squared := heterogeneity.i_squared(spec, draws)) is not None:
        parts.append("I² = {:.0f}% [{:.0f}%, {:.0f}%]".format(*estimate(i_squared)))
    where = " left by the covariates" if has_covariates(spec) else ""
    where = where or " between designs" * (name == "tau_between")
    where = where or " within subgroups" * (grouped_by(spec) == "subgroup")
    return [f"Heterogeneity{where}: {'; '.join(parts)}"]


def _differences(spec: Spec, draws: Draws) -> list[str]:
    if len(subgroups.names(spec)) < 2:
        return []
    table = subgroups.subgroups(spec, draws, back_transform=spec.measure.is_transformed)
    contrast, lines = subgroups.contrast(spec.measure), []
    for name, row in table[table["difference"].notna()].iterrows():
        limits = _interval(row[subgroups.DIFFERENCE])
        side = "higher" if row["p_above"] >= 0.5 else "lower"
        lines.append(
            f"Subgroup “{name}” against “{row['reference']}”: {contrast} {limits}; "
            f"probability that it is {side} {percent(max(row['p_above'], 1 - row['p_above']))}"
        )
    return lines if len(lines) <= 6 else []  # More belong in `fit.subgroups()`.


def _has_empty_cell(spec: Spec) -> bool:
    cells = counts.cells(spec.studies.table, str(spec.measure.code))
    return bool(has_zero_cell(*zip(cells[::2], cells[1::2], strict=True)).any())


def _notes(spec: Spec, has_chances: bool) -> list[str]:
    notes = [
        "Reported effects have 95% confidence intervals (CI); the model's estimates are posterior "
        "medians with 95% credible intervals (CrI)."
    ]
    if spec.likelihood in OF_COUNTS and _has_empty_cell(spec):
        notes.append(
            "The model adds nothing to the counts. To draw a study with an empty cell, "
            "0.5 was added to its cells."
        )
    if grouped_by(spec) == "subgroup":
        notes.append("The pooled effect averages the subgroups by their numbers of effects.")
    if has_chances and spec.name_of(Role.MECHANISM):
        notes.append("P(bias) counts only a study's own bias, not selective publication.")
    return notes
