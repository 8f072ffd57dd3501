"""Biases that scatter normally around a mean: in an unknown share of studies, or in those rated."""

from dataclasses import dataclass

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.biases.labels import VERDE_2021, Labels, Mixture
from jarbes_py.models.biases.none import THETA_BIAS, B, Bias
from jarbes_py.models.defaults import inside
from jarbes_py.models.outline import Outline
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws, Parameter, Role

_TAU_BETA = Parameter("tau_beta", Role.OTHER, "SD of the biases")
_WELTON_2009 = (
    "Welton NJ, Ades AE, Carlin JB, Altman DG, Sterne JAC (2009). Models for potentially biased "
    "evidence in meta-analysis using empirically based priors. Journal of the Royal Statistical "
    "Society A 172:119-136."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scattered(Mixture):
    """The clustered mixture in the limit where each biased study is a cluster of its own."""

    template = "bugs/biases/scattered.j2"

    @property
    def terms(self) -> int:
        return 2

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        guess, bias, values = self.labels.start(prior_mu, self.priors["B"], rng)
        return guess, values | _start(guess, bias, len(self.labels.known), rng)

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        biased = _with_bias(draws, unbiased, np.arange(2.0))
        return biased._replace(weight=self.labels.weights(draws))


@dataclass(frozen=True, kw_only=True, eq=False)
class Rated(Bias):
    """Every study that is not rated at low risk has a bias."""

    kind = "rated"
    template = "bugs/biases/rated.j2"

    at_risk: np.ndarray

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        bias = float(inside(self.priors["B"], self.sign * guess.tau * rng.uniform(0, 0.5)))
        values = _start(guess, bias, len(self.at_risk), rng)
        return guess._replace(biases=bias * self.at_risk), values

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        return _with_bias(draws, unbiased, self.at_risk[:, None])


def _start(guess: Guess, bias: float, n: int, rng: np.random.Generator) -> Point:
    return {"B": bias, "tau_beta": guess.tau * rng.uniform(0.2, 0.8), "beta": np.full(n, bias)}


def _with_bias(draws: Draws, unbiased: Classes, has_it: np.ndarray) -> Classes:
    mean, sd = draws["B"][:, None, None], draws["tau_beta"][:, None, None]
    return unbiased._replace(shift=has_it * mean, spread=has_it * sd**2)


def scattered_bias(labels: Labels, prior_b: Prior, tau_beta: Prior) -> Scattered:
    priors = {"B": prior_b, "tau_beta": tau_beta}
    own = Part(priors=priors, parameters=(B, _TAU_BETA), citations=(VERDE_2021,))
    return Scattered(**labels.with_parts(own))


def rated_bias(
    outline: Outline, ratings: dict[str, str], direction: str, prior_b: Prior, tau_beta: Prior
) -> Rated:
    at_risk = outline.worst(ratings) * 1.0
    assumptions = [
        f"The {at_risk.sum():.0f} of {len(at_risk)} studies that are not rated at low risk of bias "
        "may be biased."
    ]
    if at_risk.all():
        assumptions.append("With no study at low risk, the size of that bias is its prior's.")
    return Rated(
        direction=direction,
        ratings=ratings,
        at_risk=at_risk,
        features=at_risk[:, None],
        priors={"B": prior_b, "tau_beta": tau_beta},
        parameters=(B, _TAU_BETA, THETA_BIAS),
        data={"at_risk": at_risk},
        assumptions=tuple(assumptions),
        citations=(_WELTON_2009,),
    )
