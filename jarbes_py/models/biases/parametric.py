"""One heavy-tailed class of biased studies (Verde 2021)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.biases.labels import VERDE_2021, Labels, Mixture
from jarbes_py.models.biases.none import B
from jarbes_py.models.defaults import chosen, positive_number
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.probability.priors import Fixed, Gamma, Prior
from jarbes_py.spec import Draws, Parameter, Role

LOG_QUALITY_RANGE = 14


@dataclass(frozen=True, kw_only=True, eq=False)
class Parametric(Mixture):
    """A biased study has a quality q, and both its effect and its bias have variance tau^2 / q."""

    kind = "parametric"
    template = "bugs/biases/parametric.j2"
    scales_effects = True

    @property
    def terms(self) -> int:
        return 4

    @cached_property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Rising qualities, and the span of log(quality) that each stands for (Gauss-Legendre)."""
        # A large nu crowds the qualities near 1, where only more points resolve them.
        size = np.clip(np.ceil(5 * np.sqrt(self.priors["nu"].quantile(0.999))), 10, 40)
        roots, weights = np.polynomial.legendre.leggauss(int(size))
        return np.exp((roots - 1) * LOG_QUALITY_RANGE / 2), weights * LOG_QUALITY_RANGE / 2

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        guess, bias, values = self.labels.start(prior_mu, self.priors["B"], rng)
        n = len(self.labels.known)
        own = {"B": bias, "beta": np.full(n, bias), "v": rng.uniform(0.4, 0.9, n)}
        return guess, values | own | {"nu": rng.uniform(0.4, 1)}

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        # The mass of Beta(nu, 1) at each point of the grid. The lowest takes what lies beyond.
        (quality, span), nu = self.grid, draws["nu"][:, None, None]
        mass = span * nu * quality**nu
        mass[..., :1] += np.exp(-LOG_QUALITY_RANGE * nu)
        mass /= mass.sum(axis=-1, keepdims=True)
        return self._classes(draws, unbiased, quality[None, None], mass)

    def classes_given(self, draws: Draws, unbiased: Classes) -> Classes:
        if "v" not in draws:
            return self.classes(draws, unbiased)
        quality = np.maximum(draws["v"] ** (1 / draws["nu"][:, None]), 1e-99)
        return self._classes(draws, unbiased, quality[..., None], np.ones(1))

    def _classes(
        self, draws: Draws, unbiased: Classes, quality: np.ndarray, mass: np.ndarray
    ) -> Classes:
        weights = self.labels.weights(draws)
        is_biased = np.arange(1 + quality.shape[-1]) > 0
        variance = unbiased.variance / np.insert(quality, 0, 1, axis=-1)
        return Classes(
            np.concatenate([weights[..., :1], weights[..., 1:] * mass], axis=-1),
            unbiased.mean,
            variance,
            shift=is_biased * draws["B"][:, None, None],
            spread=is_biased * variance,
        )


def parametric_bias(
    labels: Labels, prior_b: Prior, nu: Any = None, estimate: bool = False, prior_nu: Any = None
) -> Parametric:
    parameters: tuple[Parameter, ...] = (B,)
    if not (estimate or prior_nu is not None):
        prior: Prior = Fixed(positive_number("nu", 0.5 if nu is None else nu))
    elif nu is None:
        prior = chosen("nu", prior_nu, Gamma(1, 2), (Gamma,))
        parameters += (Parameter("nu", Role.OTHER, "Shape of the studies' quality"),)
    else:
        raise InputError("nu is either fixed (nu=) or estimated (nu_estimate, prior_nu), not both.")
    own = Part(
        priors={"B": prior_b, "nu": prior},
        parameters=parameters,
        monitors=("nu",),
        hidden=("v",),
        citations=(VERDE_2021,),
    )
    return Parametric(**labels.with_parts(own))
