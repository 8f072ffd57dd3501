"""What the mixtures share: which studies are biased, in which direction, and how many."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.biases.anchors import assumed_labels, choose_anchors
from jarbes_py.models.biases.direction import choose_direction, likely_sign
from jarbes_py.models.biases.none import THETA_BIAS, Bias
from jarbes_py.models.defaults import Defaults, chosen, inside, spread_of, tidy
from jarbes_py.models.outline import Outline
from jarbes_py.models.part import Guess, Part, merged
from jarbes_py.probability.conditionals import mixture_log_density, normal_log_density
from jarbes_py.probability.priors import Beta, Prior, Uniform
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies import groupings

LEAST_STUDIES = 5
VERDE_2021 = (
    "Verde PE (2021). A bias-corrected meta-analysis model for combining studies of different "
    "types and quality. Biometrical Journal 63:406-422."
)
_GUESSES, _NEARLY = 60, 6  # The second is a difference of log-likelihoods.
_PARAMETERS = (
    Parameter("p_bias", Role.BIAS_SHARE, "Share of biased studies", headline=True),
    THETA_BIAS,
    Parameter("I", Role.IS_BIASED, "1 if the study is biased", ("study",)),
)
_RULES = {
    "quartile": "A rule chose that study by its rank, not by its quality. No study is assumed "
    "biased. R's jarbes and the paper assume that the most extreme one is: "
    'anchors="extremes" reproduces their figures.',
    "extremes": "A rule chose those studies by their rank, not by their quality, as in R's jarbes "
    'and the paper. It corrects even data that have no bias, which anchors="quartile" does not.',
    "ratings": "Those studies are rated at low risk of bias. p_bias is the share of the others.",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels(Part):
    """I[i] is 1 if study i is biased, which has probability p_bias."""

    outline: Outline
    direction: str
    anchors: dict[str, bool]
    rule: str
    ratings: dict[str, str]
    known: np.ma.MaskedArray  # 1 for a biased anchor, 0 for an unbiased one.
    exempt: np.ndarray  # 1 for an anchor that says nothing of p_bias.

    @property
    def allowed(self) -> np.ndarray:
        """Whether each study may be unbiased, and whether it may be biased."""
        return np.column_stack([self.known.filled(0) == 0, self.known.filled(1) == 1]) * 1.0

    @property
    def expected(self) -> float:
        """The number of biased studies under the prior."""
        a, b = self.priors["p_bias"].arguments.values()
        return (len(self.known) - self.exempt.sum()) * a / (a + b)

    def weights(self, draws: Draws) -> np.ndarray:
        """Of being unbiased and biased, shaped (draw, study, 2)."""
        return np.stack([1 - draws["p_bias"], draws["p_bias"]], axis=-1)[:, None] * self.allowed

    def with_parts(self, *parts: Part) -> dict[str, Any]:
        """The arguments of a `Mixture` made of these labels and other parts."""
        own = {"direction": self.direction, "anchors": self.anchors, "ratings": self.ratings}
        return merged(self, *parts) | own | {"anchor_rule": self.rule, "labels": self}

    def start(
        self, prior_mu: Prior | None, prior_b: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, float, Point]:
        """A guess that sets the extreme studies apart, their mean bias, and the labels."""
        y = self.outline.rough[0]
        level, top, tau, share = self._plausible_guess(rng)
        biased = np.where(self.known.mask, abs(y - top) < abs(y - level), self.known.data) * 1
        mean_bias = float(inside(prior_b, top - level))
        # Where the priors keep the means far from the data, tau must start out bridging the gap.
        forced = abs(mean_bias - top + level) + abs(inside(prior_mu, level) - level)
        guess = Guess(level, max(tau, forced / 2, np.ptp(y) / 20), biased * mean_bias)
        return guess, mean_bias, {"p_bias": share, "I": np.ma.array(biased, mask=~self.known.mask)}

    def _plausible_guess(self, rng: np.random.Generator) -> np.ndarray:
        """The means of two classes, their SD and the second's share.

        It is the first of many random guesses that fits nearly as well as the best. So small data
        sets get starts that differ widely, and large ones are kept out of hopeless modes.
        """
        y, se = self.outline.rough
        sign = -1 if self.direction == "negative" else 1
        quantiles = rng.uniform([0.1, 0.7], [0.5, 1], (_GUESSES, 2))
        # A mean that starts exactly on a study would slip past the scripts' masks, as 0^0 is 1.
        jitter = rng.normal(0, np.median(se) / 10, (_GUESSES, 2))
        means = sign * (np.quantile(sign * y, quantiles) + jitter)
        tau = spread_of(y, se) * rng.uniform(0.15, 1, _GUESSES)
        share = rng.uniform(0.1, 0.5, _GUESSES)
        variances = se**2 + tau[:, None] ** 2
        densities = normal_log_density(y[:, None] - means[:, None], variances[..., None])
        fit = mixture_log_density(self.weights({"p_bias": share}), densities).sum(axis=1)
        return np.column_stack([means, tau, share])[np.argmax(fit > fit.max() - _NEARLY)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Mixture(Bias):
    """A bias that some studies have. Class 0 is unbiased."""

    kind = "mixture"

    labels: Labels

    def redraw(self, draws: Draws, picked: np.ndarray, rng: np.random.Generator) -> Draws:
        return {"I": picked > 0}


def mean_bias_prior(outline: Outline, defaults: Defaults, given: Any) -> Prior:
    """The default bounds never hide a bias that the data show."""
    bound = max(defaults.times(15), tidy(0.8 * np.ptp(outline.likelihood.y)))
    return defaults.location("B", given, Uniform(-bound, bound))


def bias_labels(
    outline: Outline,
    direction: Any,
    anchors: Any,
    ratings: Any,
    prior_p_bias: Any,
    prior_b: Prior | None,
    *,
    two_sided: bool = False,
    anchors_count: bool = True,  # As observations of p_bias.
) -> Labels:
    if len(outline.labels) < 3:
        raise InputError(
            f"Bias cannot be told from the effect in {len(outline.labels)} distinct studies that "
            "are estimable. Use metarandom, which works from one."
        )
    direction, sentence = choose_direction(outline, direction, prior_b, two_sided)
    rated = groupings.ratings(outline.studies, ratings or False)
    if rated:
        rule, assumed = "ratings", _at_low_risk(outline, rated, anchors)
    else:
        sign = {"positive": 1, "negative": -1}.get(direction) or likely_sign(outline)
        likelihood, both = outline.likelihood, direction == "both"
        ranked = sign * outline.adjusted(likelihood.judged_y, likelihood.judged_se)
        assumed = choose_anchors(anchors, outline.labels, ranked, outline.se, both)
        rule = anchors if isinstance(anchors, str) else "given"
    known = np.ma.array(np.zeros(len(outline.labels), int), mask=True)
    known[[outline.labels.index(label) for label in assumed]] = list(assumed.values())
    exempt = (known.filled(1) == 0) * float(bool(rated) or not anchors_count)
    return Labels(
        outline=outline,
        direction=direction,
        anchors=assumed,
        rule=rule,
        ratings=rated,
        known=known,
        exempt=exempt,
        priors={"p_bias": chosen("p_bias", prior_p_bias, Beta(0.5, 1), (Beta,))},
        parameters=_PARAMETERS,
        data={"I": known, "exempt": exempt},
        assumptions=(sentence, *assumed_labels(assumed), *filter(None, [_RULES.get(rule)])),
    )


def _at_low_risk(outline: Outline, ratings: dict[str, str], anchors: Any) -> dict[str, bool]:
    if anchors != "quartile":
        raise InputError("ratings= and anchors= both choose the anchors. Give only one.")
    at_risk = outline.worst(ratings)
    if at_risk.all() or not at_risk.any():
        raise InputError(
            f"{'No' if at_risk.all() else 'Every'} study is rated at low risk of bias, so the "
            "ratings cannot choose the anchors. Leave ratings= out."
        )
    return dict.fromkeys(sorted(np.array(outline.labels)[~at_risk].tolist()), False)
