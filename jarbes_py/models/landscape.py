"""The posterior of a model with a few free parameters, as a density on unbounded coordinates."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.special import betaln, expit, log_expit, logit

from jarbes_py.models.biases.labels import Mixture
from jarbes_py.models.composition import Composition
from jarbes_py.models.defaults import inside, spread_of
from jarbes_py.models.means import Mean
from jarbes_py.models.part import Part
from jarbes_py.probability import importance
from jarbes_py.probability.importance import Proposal
from jarbes_py.probability.priors import LOCATIONS, Beta, Fixed, Prior, Uniform
from jarbes_py.spec import Draws

_VALUES_A_BATCH = 100_000
Hunch = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Coordinate:
    name: str
    prior: Prior
    link: str  # "identity", "log" or "logit".
    prior_of: str  # Usually the same name; else a quantity that differs from it by a shift.

    @classmethod
    def of(cls, name: str, prior: Prior) -> Coordinate:
        link = "identity" if isinstance(prior, LOCATIONS) else "log"
        return cls(name, prior, "logit" if isinstance(prior, Beta | Uniform) else link, name)

    @property
    def bounds(self) -> tuple[float, float]:
        return (self.prior.lower, self.prior.upper) if isinstance(self.prior, Uniform) else (0, 1)

    @property
    def powers(self) -> tuple[float, float]:
        """On the logit scale its density is p^a (1 - p)^b."""
        return (self.prior.a, self.prior.b) if isinstance(self.prior, Beta) else (1, 1)

    def forward(self, value: Any) -> Any:
        if self.link != "logit":
            return np.log(value) if self.link == "log" else value
        lower, upper = self.bounds
        return logit((value - lower) / (upper - lower))

    def value(self, x: np.ndarray) -> np.ndarray:
        if self.link != "logit":
            return np.exp(x) if self.link == "log" else x
        lower, upper = self.bounds
        return lower + (upper - lower) * expit(x)

    def log_prior(self, x: np.ndarray, draws: Draws) -> np.ndarray:
        if self.link != "logit":
            return self.prior.log_density(draws[self.prior_of]) + (self.link == "log") * x
        a, b = self.powers
        return a * log_expit(x) + b * log_expit(-x) - betaln(a, b)


@dataclass(frozen=True, eq=False)
class Landscape:
    model: Composition

    @property
    def mean(self) -> Mean:
        assert isinstance(self.model.mean, Mean)
        return self.model.mean

    @property
    def slopes(self) -> list[str]:
        return [f"axis_{j + 1}" for j in range(len(self.mean.names))]

    @property
    def unbiased_coordinates(self) -> list[Coordinate]:
        mean = self.mean
        owner = "mu" if mean.prior_on_intercept else mean.pooled
        return [
            *_free(self.model.effects),
            *(Coordinate(name, mean.slope_prior, "identity", name) for name in self.slopes),
            Coordinate(mean.pooled, mean.priors["mu"], "identity", owner),
        ]

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        """Those that cost a script most to change come first."""
        of_bias = sorted(_free(self.model.bias), key=lambda c: c.name == "p_bias")
        return self.unbiased_coordinates + of_bias

    @property
    def terms(self) -> int:
        return self.model.terms

    def computed(self, draws: Draws) -> Draws:
        return self.model.bias.computed(draws)

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        return self.model.log_likelihood(draws)

    def draws_at(self, points: np.ndarray) -> Draws:
        model, mean = self.model, self.mean
        draws = {c.name: c.value(x) for c, x in zip(self.coordinates, points.T, strict=True)}
        for name, prior in model.declared.priors.items():
            if isinstance(prior, Fixed):
                draws[name] = np.full(len(points), prior.value)
        if mean.names:
            draws["gamma"] = np.column_stack([draws[x] for x in self.slopes]) @ model.rotation.T
            draws["mu"] = draws["mu_average"] - draws["gamma"] @ mean.centre
        return draws | model.effects.computed(draws) | self.computed(draws)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Prior times likelihood, whose integral is the evidence for the model."""
        draws = self.draws_at(points)
        total = sum(c.log_prior(x, draws) for c, x in zip(self.coordinates, points.T, strict=True))
        size = max(_VALUES_A_BATCH // (len(self.model.outline.study) * self.terms), 16)
        batches = (
            {name: x[first : first + size] for name, x in draws.items()}
            for first in range(0, len(points), size)
        )
        return total + np.concatenate([self.log_likelihood(x).sum(axis=1) for x in batches])

    @cached_property
    def proposal(self) -> Proposal:
        first = self.around(self.guesses())
        return importance.adapted(self.log_density, first, np.random.default_rng(0))

    def around(self, guesses: list[Hunch]) -> Proposal:
        places = np.array([self._placed(guess) for guess in guesses])
        return Proposal.around(places[..., 0], places[..., 1])

    def guesses(self) -> list[Hunch]:
        """For each likely mode, values of some parameters, with widths on their coordinates."""
        model, mean, bias = self.model, self.mean, self.model.bias
        y, se = model.outline.rough
        spread = spread_of(y, se)
        gamma = mean.slopes_of(model.likelihood.y, model.likelihood.se)
        slopes = np.linalg.solve(model.rotation, gamma)
        widths = spread / 2 / (mean.centred @ model.rotation).std(axis=0)
        shared = dict(zip(self.slopes, zip(slopes, widths, strict=True), strict=True))
        level = np.median(y) - 0.3 * spread * bias.sign * (bias.kind != "none")
        guesses = [shared | {mean.pooled: (level, 0.7 * spread), "tau": (0.4 * spread, 1.0)}]
        if isinstance(bias, Mixture):  # Besides hardly any: some studies biased, or most.
            guesses[0]["p_bias"] = 0.05, 1.5
            for ranks, share in (([0.3, 0.9], 0.3), ([0.05, 0.6], 0.7)):
                low, high = bias.sign * np.quantile(bias.sign * y, ranks)
                gap = high - low + bias.sign * spread / 10
                own = {mean.pooled: (low, 0.3 * spread), "tau": (0.25 * spread, 0.8)}
                guesses.append(shared | own | {"B": (gap, 0.4), "p_bias": (share, 0.7)})
        return guesses

    def _placed(self, guess: Hunch) -> list[tuple[float, float]]:
        """Each coordinate's centre and width, from the guess or else from its prior."""
        places = []
        for c in self.coordinates:
            if c.name in guess:
                value, width = guess[c.name]
                if c.prior_of == c.name:
                    value = inside(c.prior, value)
                relative = c.name == "B" and c.link == "identity"
                places.append((c.forward(value), width * abs(value) if relative else width))
            else:
                low, middle, high = c.forward(c.prior.quantile([0.2, 0.5, 0.8]))
                places.append((middle, (high - low) / 2))
        return places


def _free(part: Part) -> list[Coordinate]:
    return [Coordinate.of(name, p) for name, p in part.priors.items() if not isinstance(p, Fixed)]


@lru_cache(maxsize=32)  # A member's script and its weight share one search.
def landscape_of(model: Composition) -> Landscape:
    return Landscape(model)
