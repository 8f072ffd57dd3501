"""What a fit found, in sentences."""

from typing import Any

import numpy as np

from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Parameter, Role, Spec
from jarbes_py.summary import absolute, kinds, sizes
from jarbes_py.summary.coefficients import Terms
from jarbes_py.summary.convergence import scalars
from jarbes_py.summary.heterogeneity import i_squared
from jarbes_py.summary.tables import estimate, reported
from jarbes_py.support.wording import numbers, percent, with_interval

# These have sentences of their own.
_NARRATED = (
    *(Role.POOLED, Role.PREDICTION, Role.HETEROGENEITY, Role.NESTED_HETEROGENEITY),
    *(Role.GROUP_MEAN, Role.BIAS_SHARE, Role.BIAS_MEAN, Role.PUBLICATION_WEIGHT),
    *(Role.COEFFICIENT, Role.SMALL_STUDY_SLOPE, Role.MECHANISM, Role.MECHANISM_EFFECT),
)


def covariates(spec: Spec) -> Terms | None:
    """The terms of the formula. `spec.design` also has those that stand for subgroups."""
    if not (spec.design and (formula := spec.options.get("formula"))):
        return None
    terms = Terms.of(spec.studies.table, formula)
    return terms if terms.names else None


def _where(spec: Spec, of_subgroups: str = " over all subgroups") -> str:
    if covariates(spec):
        return " at the average covariates"
    return of_subgroups * bool(spec.design and spec.subgroups)


def finding(spec: Spec, draws: Draws) -> str:
    """The result in one sentence."""
    if not spec.name_of(Role.POOLED):
        return "This model has no pooled effect."
    measure, limits = spec.measure, estimate(spec.pick(draws, Role.POOLED))
    opening = f"Allowing for {kinds.allowed(spec)}, the" if spec.biases else "The"
    shown = with_interval(measure.natural(limits), "95% credible interval")
    sentence = f"{opening} pooled {measure.name}{_where(spec)} is {shown}"
    if not measure.has_no_effect:
        return f"{sentence}."
    verb = "includes" if limits[1] <= 0 <= limits[2] else "excludes"
    return f"{sentence}, and that interval {verb} “no effect”."


def pooled(spec: Spec, draws: Draws) -> list[str]:
    if not spec.name_of(Role.POOLED):
        return []
    allowing = f", allowing for {kinds.allowed(spec)}" if spec.biases else ""
    limits = spec.measure.natural(estimate(spec.pick(draws, Role.POOLED)))
    return [f"Pooled {spec.measure.name}{_where(spec)}{allowing}: {with_interval(limits)}."]


def meaning(spec: Spec, draws: Draws, control_risk: Any = None) -> list[str]:
    """What the pooled effect means for people, and what it rests on."""
    measure, sentences = spec.measure, []
    if spec.name_of(Role.POOLED) and measure.has_no_effect:
        values = spec.pick(draws, Role.POOLED)
        side, sign = ("above", 1) if np.median(values) > 0 else ("below", -1)
        sentences.append(
            f"The probability that it is {side} {int(measure.is_ratio)} is "
            f"{percent(np.mean(sign * values > 0))}."
        )
        if control_risk is not None or absolute.typical_risk(spec.all_studies):
            table = absolute.absolute(spec, draws, control_risk)
            sentences += absolute.sentences(spec.all_studies, table)
    if spec.name_of(Role.PREDICTION) and not is_common(spec):
        _, lower, upper = numbers(measure.natural(estimate(spec.pick(draws, Role.PREDICTION))))
        where = _where(spec, " of an average subgroup")
        sentences.append(
            f"The true {measure.name} in a new study{where}: {lower} to {upper} "
            "(95% prediction interval)."
        )
    if (share := i_squared(spec, draws)) is not None:
        beyond = " (beyond what the model explains)" * bool(spec.design or spec.biases)
        sentences.append(
            f"I², the share of the variation{beyond} that is not chance: "
            f"{with_interval(estimate(share), form='{:.0f}%'.format)}."
        )
    return [*sentences, sizes.basis(spec.all_studies, spec.nesting, spec.not_estimable)]


def is_common(spec: Spec) -> bool:
    """Whether all studies are taken to share one true effect."""
    return spec.priors.get("tau") == Fixed(0) and not spec.name_of(Role.ARM_MEAN)


def details(spec: Spec, draws: Draws) -> list[str]:
    """The spread, the coefficients, and whatever else the model is about."""
    shown = [*spec.with_role(Role.HETEROGENEITY), *spec.with_role(Role.NESTED_HETEROGENEITY)]
    shown += [p for p in spec.parameters if p.headline and p.role not in _NARRATED]
    if not spec.design:  # An edited script may give its coefficients any meaning.
        shown += spec.with_role(Role.COEFFICIENT)
    sentences = describe(spec, draws, shown)
    if spec.design and (terms := covariates(spec)):
        slopes = estimate(spec.pick(draws, Role.COEFFICIENT)).T
        sentences += [
            f"{terms.effect(name, spec.measure, limits, '95% interval')}."
            for name, limits in zip(spec.design.names, slopes, strict=True)
            if name in terms.names
        ]
    return sentences


def describe(spec: Spec, draws: Draws, parameters: list[Parameter]) -> list[str]:
    sentences = []
    for name, parameter, values in scalars(spec, draws, parameters):
        if np.ptp(values) == 0:  # A constant was assumed, not found.
            continue
        natural, scale = reported(spec.measure, parameter)
        limits = with_interval(natural(estimate(values.ravel())))
        sentences.append(f"{parameter.description} ({name}){scale and ', '}{scale}: {limits}.")
    return sentences
