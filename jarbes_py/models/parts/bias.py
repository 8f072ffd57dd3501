"""What the bias models share: which studies are biased, in which direction, and how many."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.models.parts.anchors import choose_anchors, choose_direction, pooled_sign
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import spread_of
from jarbes_py.probability.conditionals import mixture_log_density, normal_log_density
from jarbes_py.probability.priors import LOCATIONS, Beta, Prior, Uniform
from jarbes_py.spec import Parameter, Role

LEAST_STUDIES = 5
_GUESSES, _NEARLY = 60, 6  # The second is a difference of log-likelihoods.
B = Parameter("B", Role.BIAS_MEAN, "Mean bias", headline=True)
_PARAMETERS = [
    Parameter("p_bias", Role.BIAS_SHARE, "Share of biased studies", headline=True),
    Parameter("theta_bias", Role.BIASED_EFFECT, "Effect with its bias", ("study",), is_effect=True),
    Parameter("I", Role.IS_BIASED, "1 if the study is biased", ("study",)),
]


@dataclass(frozen=True)
class Bias:
    direction: str
    effects: np.ndarray  # Adjusted for any covariates.
    known: np.ma.MaskedArray  # 1 for a biased anchor, 0 for an unbiased one.
    biased_anchors: list[int]  # Their rows, in an order that does not depend on the input's.

    @property
    def allowed(self) -> np.ndarray:
        """Whether each study may be unbiased, and whether it may be biased."""
        return np.column_stack([self.known.filled(0) == 0, self.known.filled(1) == 1]) * 1.0

    def start(self, draft: Draft, rng: np.random.Generator) -> tuple[float, Start]:
        """A level for the unbiased studies, and starts that put the extreme ones apart."""
        level, top, tau, share = self._plausible_guess(draft, rng)
        biased = abs(self.effects - top) < abs(self.effects - level)
        mean_bias = draft.inside("B", top - level)
        # Where the priors keep the means far from the data, tau must start out bridging the gap.
        forced = abs(mean_bias - top + level) + abs(draft.inside("mu", level) - level)
        return level, {
            "B": mean_bias,
            "p_bias": share,
            "tau": max(tau, forced / 2, np.ptp(self.effects) / 20),
            "I": np.ma.array(biased * 1, mask=~self.known.mask),
            "theta": draft.y - biased * (top - level),
        }

    def _plausible_guess(self, draft: Draft, rng: np.random.Generator) -> np.ndarray:
        """The means of two classes, their SD and the second's share.

        It is the first of many random guesses that fits nearly as well as the best. So small data
        sets get starts that differ widely, and large ones are kept out of hopeless modes.
        """
        sign = -1 if self.direction == "negative" else 1
        quantiles = rng.uniform([0.1, 0.7], [0.5, 1], (_GUESSES, 2))
        # A mean that starts exactly on a study would slip past the scripts' masks, as 0^0 is 1.
        jitter = rng.normal(0, np.median(draft.se) / 10, (_GUESSES, 2))
        means = sign * (np.quantile(sign * self.effects, quantiles) + jitter)
        tau = spread_of(draft, self.effects) * rng.uniform(0.15, 1, _GUESSES)
        share = rng.uniform(0.1, 0.5, _GUESSES)
        variances = draft.se**2 + tau[:, None] ** 2
        densities = normal_log_density(self.effects[:, None] - means[:, None], variances[..., None])
        weights = np.column_stack([1 - share, share])[:, None] * self.allowed
        fit = mixture_log_density(weights, densities).sum(axis=1)
        return np.column_stack([means, tau, share])[np.argmax(fit > fit.max() - _NEARLY)]


def mean_bias_prior(draft: Draft, given: Any) -> Prior:
    """The default bounds never hide a bias that the data show."""
    bound = max(15 * draft.unit, 0.8 * np.ptp(draft.y))
    return draft.choose("B", given, Uniform(-bound, bound), LOCATIONS)


def add_bias(
    draft: Draft,
    effects: np.ndarray,
    direction: Any,
    anchors: Any,
    prior_p_bias: Any,
    prior_b: Prior | None,
    two_sided: bool = False,
) -> Bias:
    """Give a draft the labels I, their share p_bias and the anchors."""
    labels, y, se = list(draft.studies.table.index), draft.y, draft.se
    direction, reason = choose_direction(direction, prior_b, y, se, two_sided)
    sign = {"positive": 1, "negative": -1}.get(direction) or pooled_sign(y, se)
    assumed = choose_anchors(anchors, labels, sign * effects, se, direction == "both")
    rows = {label: labels.index(label) for label in assumed}
    known = np.ma.array(np.zeros(len(labels), int), mask=True)
    known[list(rows.values())] = list(assumed.values())

    draft.priors["p_bias"] = draft.choose("p_bias", prior_p_bias, Beta(0.5, 1), (Beta,))
    if prior_b:  # Where no study is biased, a bias ranges over its whole prior.
        draft.stride(np.ptp(prior_b.quantile([0.05, 0.95])) / 4)
    draft.parameters += _PARAMETERS
    draft.described |= {"direction": direction, "anchors": assumed}
    draft.assumptions += _assumptions(direction, reason, anchors, assumed)
    bias = Bias(direction, effects, known, [rows[label] for label in assumed if assumed[label]])
    draft.data |= {"I": known, "allowed": bias.allowed}
    return bias


def _assumptions(direction: str, reason: str, rule: Any, anchors: dict[str, bool]) -> list[str]:
    way = {"positive": "upwards", "negative": "downwards", "both": "either way"}[direction]
    sentences = [f"Direction of bias: {direction}. It is taken to move effects {way}, {reason}."]
    for word, is_biased in (("unbiased", False), ("biased", True)):
        if names := [label for label in anchors if anchors[label] == is_biased]:
            sentences.append(f"Assumed {word}, not found so: {'; '.join(names)}.")
    if rule == "quartile":
        sentences.append(
            "No study is assumed biased. R's jarbes and the paper assume that the most extreme "
            'one is: anchors="extremes" reproduces their figures.'
        )
    elif rule == "extremes":
        sentences.append(
            "These anchors are those of R's jarbes and the paper. They correct even data that "
            'have no bias, which the default, anchors="quartile", does not.'
        )
    return sentences
