"""Reasons for doubt: what the model leaves out, and where the prior sets the answer."""

import numpy as np

from jarbes_py.probability.priors import Fixed, Normal, Prior
from jarbes_py.spec import EDITED, Draws, Role, Run, Spec, joined
from jarbes_py.studies import groupings
from jarbes_py.studies.covariates import design
from jarbes_py.summary import kinds, sizes, subgroups
from jarbes_py.summary.heterogeneity import small_study_test
from jarbes_py.support.wording import count, listed, listing

_FEW = 5  # With fewer studies or designs, the prior for their spread decides the interval.
BIAS_SLOPE = Normal(0, 2.5)  # The prior for the log odds of bias, for each SD of a covariate.


def sentences(spec: Spec, draws: Draws, run: Run) -> list[str]:
    if run.style == EDITED:
        return []
    return [
        _coverage(spec),
        *_small_studies(spec),
        *([] if spec.nesting else repeats(groupings.nesting(spec.studies))),
        *_few_units(spec),
        *_empty_arm(spec),
        *_unmoved_priors(spec, draws),
        *_uninformed_bias_formula(spec, draws),
    ]


def anchors(spec: Spec) -> list[str]:
    """The gist of the assumed labels, for a reader who does not get as far as the assumptions."""
    if not spec.anchors:
        return []
    chosen = {"given": "by the analyst", "ratings": "by the risk-of-bias ratings"}
    source = chosen.get(spec.anchor_rule or "", "by a rule")
    return [f"The model assumes {assumed(spec, most=3)}. That was decided {source}, not found."]


def assumed(spec: Spec, most: int) -> str:
    """ "A and B to be unbiased and C to be biased"."""
    groups = {
        word: [label for label, biased in spec.anchors.items() if biased == is_biased]
        for word, is_biased in (("unbiased", False), ("biased", True))
    }
    return listed(f"{listing(each, most)} to be {word}" for word, each in groups.items() if each)


def _coverage(spec: Spec) -> str:
    shared = "No model can see a flaw that all the studies share."
    if not spec.biases:
        return f"The model does not allow for {kinds.not_allowed(spec)}. {shared}"
    missed = f", but not for {missed}" if (missed := kinds.not_allowed(spec)) else ""
    singly = ", one at a time" * (len(spec.biases) > 1)
    return f"The model allows for {kinds.allowed(spec)}{singly}{missed}. {shared}"


def _small_studies(spec: Spec) -> list[str]:
    if not (test := small_study_test(spec)) or not test.is_telling:
        return []
    if kinds.sees_funnel(spec):
        return [f"{test} The result depends on how the model explains that."]
    return [
        f"{test} This model ignores that, so its result may be exaggerated. The model meta, with "
        "its defaults, allows for it."
    ]


def repeats(nesting: dict[str, str]) -> list[str]:
    """The warning for rows that belong together, but were not analysed so."""
    if not nesting:
        return []
    return [
        f"Some rows repeat a study ({listing(repeated(nesting))}) but are treated as independent, "
        "so the intervals are probably too narrow."
    ]


def repeated(nesting: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(study for row, study in nesting.items() if row != study))


def _few_units(spec: Spec) -> list[str]:
    spread = spec.name_of(Role.HETEROGENEITY)
    if not spread or isinstance(spec.priors.get(spread), Fixed):
        return []
    if spread == "tau_between" and (n := len(subgroups.names(spec))) < _FEW:
        return [
            f"With only {n} designs, the prior for how much designs differ sets the width of the "
            "pooled interval, not the data. Each design's own result is firmer."
        ]
    n = len(set(map(spec.study_of, spec.labels("study"))))
    if n - len(spec.design.names if spec.design else ()) >= _FEW:
        return []
    return [
        f"With only {count(n)}, the prior for how much studies differ largely sets the width of "
        "the intervals."
    ]


def _empty_arm(spec: Spec) -> list[str]:
    events = sizes.both_arms(spec.studies, "events")
    if events is None or not spec.measure.is_ratio or events.sum(axis=1).all():
        return []
    arm, limit = ("control", "upper") if events[0].any() else ("treated", "lower")
    source = "the 0.5 added to empty cells" if spec.likelihood == "normal" else "the prior"
    return [f"No {arm} group had an event, so {source} sets the estimate and its {limit} limit."]


def _narrowing(values: np.ndarray, prior: Prior) -> np.ndarray:
    """The width of the posterior's middle 80%, as a share of the prior's."""
    tails = [0.1, 0.9]
    return np.ptp(np.quantile(values, tails, axis=0), axis=0) / np.ptp(prior.quantile(tails))


def _unmoved_priors(spec: Spec, draws: Draws) -> list[str]:
    found = []
    is_intercept = spec.options.get("prior_mu") is not None and "mu" in draws
    name = "mu" if is_intercept else spec.name_of(Role.POOLED)
    prior = spec.priors.get("mu")
    if name and prior and _narrowing(joined(draws[name]), prior) > 0.5:
        found.append(
            "The prior has a large say in the pooled effect: the data narrow its range by less "
            "than half."
        )
    rows = spec.facts.get("mechanisms", {}).values()
    if rows and sum(abs(row["probability"] - row["prior"]) for row in rows) < 0.2:
        found.append(
            "The data hardly tell the explanations apart, so their prior probabilities set how "
            "much is taken off for bias."
        )
    if "rated" in spec.biases and "low" not in map(spec.ratings.get, spec.labels("study")):
        found.append(
            "No study is rated at low risk of bias, so the prior alone sets how much is taken off "
            "for the ratings."
        )
    return found


def _uninformed_bias_formula(spec: Spec, draws: Draws) -> list[str]:
    if "gamma_bias" not in draws or not (formula := spec.options.get("bias_formula")):
        return []
    covariates = design(spec.studies.table, formula)
    slopes = joined(draws["gamma_bias"]) * covariates.matrix.std(axis=0, ddof=1)
    # The data have said something if they have narrowed the prior, or have settled the sign.
    unsure = abs(np.mean(slopes > 0, axis=0) - 0.5) < 0.45
    idle = np.compress(unsure & (_narrowing(slopes, BIAS_SLOPE) > 0.6), covariates.names)
    if not len(idle):
        return []
    return [
        f"The data say little about whether bias goes with {listing(idle)}: that estimate mostly "
        "repeats its prior. Do not interpret it."
    ]
