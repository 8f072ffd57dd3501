"""Analyses are changed until a promising result is significant."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.biases.selection import Significance, band_of, by_significance
from jarbes_py.models.likelihoods import Counts
from jarbes_py.models.outline import Outline
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws, Parameter, Role

_CUTS = (1.96, 0.0)
_OVERSHOOT = 0.5  # The scale of the half-normal by which a hacked z passes 1.96.
_PARAMETERS = (
    Parameter("p_hacked", Role.OTHER, "Share of promising results that are hacked", headline=True),
    Parameter("p_published", Role.OTHER, "Chance of publishing the rest", headline=True),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Hacking(Significance):
    """A result with z from 0 to 1.96 is pushed just past 1.96 with chance p_hacked.

    Any result that stays short of it is published with chance p_published.
    """

    kind = "hacking"
    template = "bugs/biases/hacking.j2"

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        return guess, {name: rng.uniform(0.3, 0.7) for name in self.priors}

    def computed(self, draws: Draws) -> Draws:
        chance = draws["p_published"]
        return {"omega": np.column_stack([np.ones(len(chance)), chance, chance])}

    def log_publication(self, draws: Draws, unbiased: Classes) -> np.ndarray:
        mean, sd = self.results(draws, unbiased)
        significant, positive = self.beyond(mean, sd)
        h, w = draws["p_hacked"][:, None], draws["p_published"][:, None]
        hacked = h * (positive - significant)
        published = w + (1 - w) * (significant + hacked)
        z = (self.data["result"] - mean) / sd
        if self.logistic:
            half = self.logistic * self.data["step_size"] / 2 / sd
            far = np.minimum(abs(self.logistic * z), 600)
            honest = np.sinh(half) / (np.cosh(far) + np.cosh(half))
        else:
            honest = np.exp(-np.minimum(z**2 / 2, 600)) / sd
        # The density of the hacked results, as a multiple of that of the honest ones.
        excess = hacked * self.data["pile"] / honest
        kept = np.hstack([np.ones_like(w), w * (1 - h), w])[:, self.band]
        return np.log((kept + excess) / published)


def hacking_bias(outline: Outline, direction: str, p_hacked: Any, p_published: Any) -> Hacking:
    z = (-1 if direction == "negative" else 1) * outline.y / outline.se
    past = z - _CUTS[0]
    if isinstance(outline.likelihood, Counts):
        # The chance of the step around a result. The first significant one also takes the hacked
        # results that would fall short of its step.
        step = outline.step / outline.se
        low, high = (past - step / 2) * (past >= step), past + step / 2
        pile = 2 * (ndtr(-low / _OVERSHOOT) - ndtr(-high / _OVERSHOOT))
    else:
        low, pile = past, 2 * np.exp(-((past / _OVERSHOOT) ** 2) / 2) / (_OVERSHOOT * outline.se)
    pile = pile * (band_of(z, _CUTS) == 0) * (low < 8 * _OVERSHOOT)
    own = Part(
        priors={"p_hacked": p_hacked, "p_published": p_published},
        parameters=_PARAMETERS,
        data={"result": outline.y, "pile": pile, "step_size": outline.step},
        assumptions=(
            "Some promising results were pushed just past significance, and other non-significant "
            "ones may be unpublished. Each study's own effect is estimated from it as reported.",
        ),
    )
    return Hacking(**by_significance(outline, direction, _CUTS, own))
