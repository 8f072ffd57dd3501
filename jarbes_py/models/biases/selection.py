"""Results are published with a chance that depends on their significance."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.biases.none import Bias
from jarbes_py.models.likelihoods import Counts
from jarbes_py.models.outline import Outline
from jarbes_py.models.part import Classes, Guess, Part, merged
from jarbes_py.probability.priors import Beta, Prior
from jarbes_py.spec import Draws, Parameter, Role

CUTS = (1.96, 1.645, 0.0)
MOST_CUTS = 6
_LOGISTIC_SLOPE = 1.7  # The curve is then within 0.01 of the normal one.
_SLACK = 1e-9  # A result that lies on a cut passes it, however it is rounded.
_OMEGA = Parameter("omega", Role.PUBLICATION_WEIGHT, "Relative chance of publication", ("band",))
_VEVEA_1995 = (
    "Vevea JL, Hedges LV (1995). A general linear model for estimating effect size in the presence "
    "of publication bias. Psychometrika 60:419-435."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Significance(Bias):
    """A bias that acts through the band that a study's z falls in."""

    cuts: tuple[float, ...]
    band: np.ndarray  # Of each study, from 0.
    limits: np.ndarray  # By study and cut: the effect at which its z is that cut.
    noise: np.ndarray  # The sampling variance of each study's effect.
    row_weight: np.ndarray  # The share of tau_row^2 that is left in the average of its rows.
    covariates: np.ndarray
    logistic: float  # If not 0, the slope of a logistic curve that stands for the normal one.

    def results(self, draws: Draws, unbiased: Classes) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of each study's result, before any selection."""
        mean, variance = unbiased.mean[..., 0], unbiased.variance[..., 0] + self.noise
        if self.covariates.size:
            mean = mean + draws["gamma"] @ self.covariates.T
        if "tau_row" in draws:
            variance = variance + draws["tau_row"][:, None] ** 2 * self.row_weight
        return mean, np.sqrt(variance)

    def beyond(self, mean: np.ndarray, sd: np.ndarray) -> list[np.ndarray]:
        """For each cut, the chance that such a result passes it."""
        margins = ((mean - limit) / (self.sign * sd) for limit in self.limits.T)
        return [expit(self.logistic * z) if self.logistic else ndtr(z) for z in margins]


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection(Significance):
    """Each band of z is published `ratio` times as often as the more significant one before it."""

    kind = "selection"
    template = "bugs/biases/selection.j2"

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        return guess, {name: rng.uniform(0.3, 0.9) for name in self.priors}

    def computed(self, draws: Draws) -> Draws:
        ratios = np.column_stack([draws[name] for name in self.priors])
        return {"omega": np.insert(ratios.cumprod(axis=1), 0, 1, axis=1)}

    def log_publication(self, draws: Draws, unbiased: Classes) -> np.ndarray:
        omega = draws["omega"]
        published = omega[:, -1:]
        for j, chance in enumerate(self.beyond(*self.results(draws, unbiased))):
            published = published + (omega[:, [j]] - omega[:, [j + 1]]) * chance
        return np.log(omega[:, self.band] / published)


def selection_bias(
    outline: Outline, direction: str, cuts: tuple[float, ...], ratios: Sequence[Prior] = ()
) -> Selection:
    """`ratios` holds a prior for each cut. The default makes the chances sorted uniform values."""
    ratios = ratios or [Beta(len(cuts) - j, 1) for j in range(len(cuts))]
    own = Part(
        priors={f"ratio_{j + 1}": prior for j, prior in enumerate(ratios)},
        assumptions=("Less significant results are less likely to have been published.",),
        citations=(_VEVEA_1995,),
    )
    return Selection(**by_significance(outline, direction, cuts, own))


def band_of(z: np.ndarray, cuts: tuple[float, ...]) -> np.ndarray:
    """How many of the cuts each z falls short of."""
    return (z[:, None] < np.array(cuts) - _SLACK).sum(axis=1)


def by_significance(
    outline: Outline, direction: str, cuts: tuple[float, ...], own: Part
) -> dict[str, Any]:
    """The arguments of a `Significance`, with what its kind declares."""
    sign, se = -1 if direction == "negative" else 1, outline.se
    band = band_of(sign * outline.y / se, cuts)
    noise, row_weight = outline.noise(outline.likelihood.judged_se), outline.average(outline.share)
    limits, covariates = sign * se[:, None] * cuts, outline.average(outline.mean.centred)
    approximations, logistic = [], 0.0
    if isinstance(outline.likelihood, Counts):
        # Few events allow few results, so a limit lies midway between those on either side of it.
        y, step = outline.y[:, None], sign * outline.step[:, None]
        limits = y + step * (np.ceil((limits - y) / step - _SLACK) - 0.5)
        # The likelihood of counts has exponential tails. Divided by a normal tail, it would make
        # an absurd effect with total selection the best explanation of any sparse table.
        logistic = _LOGISTIC_SLOPE
        approximations.append(
            "Significance is that of each study's score test, whose distribution is approximated."
        )
    if len(outline.labels) < len(outline.study):
        approximations.append(
            "A study with several rows is selected as a whole, by their average effect and a "
            "typical row's standard error."
        )
    edges = [f"{cut:g}" for cut in cuts]
    between = (f"{low} to {high}" for low, high in zip(edges[1:], edges, strict=False))
    bands = Part(
        parameters=(_OMEGA,),
        coords={"band": (f"z above {edges[0]}", *between, f"below {edges[-1]}")},
        data={
            "band": band + 1,
            "limit": limits,
            "sampling_sd": np.sqrt(noise),
            "row_weight": row_weight,
            "X_study": covariates,
            "zero": np.zeros(len(band)),
        },
        facts={"cuts": list(cuts), "approximations": approximations},
    )
    return merged(own, bands) | {
        "direction": direction,
        "cuts": cuts,
        "band": band,
        "limits": limits,
        "noise": noise,
        "row_weight": row_weight,
        "covariates": covariates,
        "logistic": logistic,
    }


def checked_cuts(given: Any) -> tuple[float, ...]:
    """Falling values of z, from numbers or from text such as "1.96, 0"."""
    try:
        items = given.split(",") if isinstance(given, str) else given
        cuts = sorted({float(x) for x in ([items] if isinstance(items, Real) else items)})
    except TypeError, ValueError:
        cuts = []
    if not 1 <= len(cuts) <= MOST_CUTS or not all(abs(cut) < 10 for cut in cuts):
        raise InputError(f"cuts must be 1 to {MOST_CUTS} values of z, as in {CUTS}, not {given!r}.")
    return tuple(reversed(cuts))
