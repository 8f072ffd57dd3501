"""A fit in plain sentences, for the terminal, the notebook and the report."""

import textwrap

import numpy as np

from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Role, Run, Spec
from jarbes_py.studies import Measure, Studies
from jarbes_py.summary.convergence import Convergence, scalars
from jarbes_py.summary.evidence import BiasEvidence, bias_evidence
from jarbes_py.summary.tables import estimate
from jarbes_py.support.wording import count, listing, number, percent, with_interval

Sections = dict[str, list[str]]

VERDICTS = {
    "strong": "There is strong evidence that some studies are biased, by much more than "
    "unbiased studies differ.",
    "moderate": "There is moderate evidence that some studies are biased.",
    "weak": "The evidence for bias is weak: the data do not tell bias apart from ordinary "
    "differences between studies.",
    "little": "No study stands out as biased. This does not rule out bias: one that most "
    "studies share cannot be seen in their results.",
}
_NARRATED = (Role.POOLED, Role.HETEROGENEITY, Role.BIAS_SHARE, Role.BIAS_MEAN)


def heading(spec: Spec) -> str:
    return f"{spec.title} ({spec.model}) of {count(len(spec.studies.table))}"


def model_sections(spec: Spec) -> Sections:
    return {"Assumptions": list(spec.assumptions), "Priors": priors(spec), "Data": data(spec)}


def fit_sections(spec: Spec, draws: Draws, run: Run, convergence: Convergence) -> Sections:
    sections = {
        "Warning": [] if convergence.converged else [not_converged(run, convergence)],
        "Result": result(spec, draws),
        "Bias": bias(spec, draws),
        **model_sections(spec),
        "Sampling": sampling(run, convergence),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def as_text(title: str, sections: Sections) -> str:
    lines = [title]
    for name, sentences in sections.items():
        lines += ["", name] if sentences else []
        for sentence in sentences:
            printable = "".join(c if c.isprintable() else " " for c in sentence)
            lines += textwrap.wrap(printable, 88, initial_indent="  ", subsequent_indent="    ")
    return "\n".join(lines)


def finding(spec: Spec, draws: Draws) -> str:
    """The result in one sentence."""
    if not spec.name_of(Role.POOLED):
        return "This model has no pooled effect."
    measure, limits = spec.measure, estimate(spec.pick(draws, Role.POOLED))
    opening = "Allowing for bias, the" if spec.name_of(Role.IS_BIASED) else "The"
    where = " at the average covariates" if spec.name_of(Role.INTERCEPT) else ""
    sentence = f"{opening} pooled {measure.name}{where} is {with_interval(measure.natural(limits))}"
    if not measure.has_no_effect:
        return f"{sentence}."
    verb = "includes" if limits[1] <= 0 <= limits[2] else "excludes"
    return f"{sentence}, and that interval {verb} “no effect”."


def result(spec: Spec, draws: Draws) -> list[str]:
    measure = spec.measure
    sentences = []
    if spec.name_of(Role.POOLED):
        pooled = spec.pick(draws, Role.POOLED)
        where = " at the average covariates" if spec.name_of(Role.INTERCEPT) else ""
        corrected = ", corrected for bias" if spec.name_of(Role.IS_BIASED) else ""
        side, sign = ("above", 1) if np.median(pooled) > 0 else ("below", -1)
        sentences.append(
            f"Pooled {measure.name}{where}{corrected}: "
            f"{with_interval(measure.natural(estimate(pooled)))}."
        )
        if measure.has_no_effect:
            sentences.append(
                f"The probability that it is {side} {int(measure.is_ratio)} is "
                f"{percent(np.mean(sign * pooled > 0))}."
            )
    if spec.name_of(Role.PREDICTION):
        _, lower, upper = measure.natural(estimate(spec.pick(draws, Role.PREDICTION)))
        sentences.append(
            f"The true {measure.name} in a new study: {number(lower)} to {number(upper)} "
            "(95% prediction interval)."
        )
    shown = spec.with_role(Role.HETEROGENEITY)
    shown += [p for p in spec.parameters if p.headline and p.role not in _NARRATED]
    for name, parameter, values in scalars(spec, draws, shown):
        if isinstance(spec.priors.get(parameter.name), Fixed):
            continue
        limits, scale = estimate(values.ravel()), ""
        if parameter.is_effect and measure.is_transformed:
            limits, scale = measure.natural(limits), f", as {measure.name}"
        elif parameter.role in (Role.HETEROGENEITY, Role.COEFFICIENT):
            scale = analysis_scale(spec.measure)
        sentences.append(f"{parameter.description} ({name}){scale}: {with_interval(limits)}.")
    return sentences


def analysis_scale(measure: Measure) -> str:
    return f", on the {measure.scale_name} scale" if measure.is_transformed else ""


def bias(spec: Spec, draws: Draws) -> list[str]:
    if not (spec.name_of(Role.IS_BIASED) and spec.name_of(Role.HETEROGENEITY)):
        return []
    evidence = bias_evidence(spec, draws)
    sentences = [VERDICTS[evidence.grade]]
    if len(spec.anchors) < len(spec.studies.table):
        others = ", besides any assumed to be," if evidence.assumed else ""
        sentences.append(
            f"The probability that at least one study{others} is biased is "
            f"{percent(evidence.p_any_other)}."
        )
    if spec.name_of(Role.BIAS_SHARE):
        share = estimate(spec.pick(draws, Role.BIAS_SHARE))
        sentences.append(
            f"Share of biased studies (p_bias): {share[0]:.0%} "
            f"(95% interval {share[1]:.0%} to {share[2]:.0%})."
        )
    chances = spec.pick(draws, Role.IS_BIASED).mean(axis=0)
    suspects = [
        f"{label} ({percent(chance)})"
        for chance, label in sorted(zip(chances, spec.labels("study"), strict=True), reverse=True)
        if chance > 0.5 and label not in spec.anchors
    ]
    if suspects:
        sentences.append(f"More likely biased than not: {listing(suspects)}.")
    return sentences + _bias_sizes(spec, evidence)


def _bias_sizes(spec: Spec, evidence: BiasEvidence) -> list[str]:
    sentences = []
    for size in evidence.sizes:
        if size not in evidence.present_sizes:
            sentences.append(
                f"The mean bias ({size.name}) mostly repeats its prior, because probably no "
                "study has it. Do not interpret it."
            )
            continue
        given = "" if size.p_present > 0.999 else ", if any study is biased"
        sentences.append(
            f"Mean bias ({size.name}){analysis_scale(spec.measure)}{given}: "
            f"{with_interval(size.estimate)}. The probability that it exceeds twice the "
            f"between-study SD is {percent(size.p_large)}. The strict rule of Verde (2021), "
            f"that its whole interval lie beyond {number(evidence.threshold)}, is "
            f"{'met' if size.beyond_rule else 'not met, which does not show that bias is absent'}."
        )
    return sentences


def priors(spec: Spec) -> list[str]:
    sentences = ["; ".join(f"{name} ~ {prior}" for name, prior in spec.priors.items()) + "."]
    if spec.unit != 1:
        sentences.append(f"Default priors are scaled to the data, in units of {spec.unit:g}.")
    return sentences if spec.priors else []


def data(spec: Spec) -> list[str]:
    covariates = [f"Covariates: {spec.design.formula}"] if spec.design else []
    return about_studies(spec.studies) + covariates


def about_studies(studies: Studies) -> list[str]:
    used = (role if role == name else f"{name} as {role}" for role, name in studies.columns.items())
    sentences = [f"Columns used: {', '.join(used)}.", *studies.notes]
    if studies.left_out:
        reasons = (f"{label} ({why})" for label, why in studies.left_out.items())
        sentences.append(f"Left out: {listing(reasons, most=100)}.")
    return sentences


def sampling(run: Run, convergence: Convergence) -> list[str]:
    seed = "" if run.seed is None else f", seed {run.seed}"
    sentences = [
        f"{count(run.chains, 'chain', 'chains')} of {run.iterations:,} iterations in {run.engine} "
        f"({run.style} script{seed})."
    ]
    if np.isfinite(convergence.ess):
        sentences.append(
            f"{'Converged' if convergence.converged else 'Not converged'}: R-hat at most "
            f"{convergence.r_hat:.3f}, and at least {int(convergence.ess):,} effective draws."
        )
    return sentences


def not_converged(run: Run, convergence: Convergence) -> str:
    longer = int(float(f"{run.iterations * min(max(2 * convergence.shortfall, 3), 50):.1g}"))
    advice = f"Run longer chains (nr_iterations={longer})"
    if run.style == "textbook" and run.engine == "JAGS":
        advice += ", or use style='fast'"
    return (
        "The chains have not converged, so do not rely on these results: "
        f"{'; '.join(convergence.problems[:4])}. {advice}. If that does not help, the data may "
        "allow two explanations: look at plot('chains'), and add what you know through the priors."
    )
