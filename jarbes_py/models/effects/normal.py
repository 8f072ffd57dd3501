"""True effects that follow a normal distribution, or are all the same."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.models.structure import MU_NEW, TAU, THETA
from jarbes_py.spec import Draws


@dataclass(frozen=True, kw_only=True, eq=False)
class Effects(Part):
    """theta ~ N(mean, tau^2). Other kinds of effects change these methods."""

    template: ClassVar[str] = "bugs/effects/normal.j2"
    between: ClassVar[str] = "tau"  # The SD between studies.

    features: np.ndarray | None = None  # Whatever makes one study's classes differ from another's.

    @property
    def terms(self) -> int:
        return 1

    def start(self, guess: Guess, theta: np.ndarray, rng: np.random.Generator) -> Point:
        return {"tau": guess.tau, "theta": theta, "mu_new": guess.level}

    def classes(self, draws: Draws, level: np.ndarray) -> Classes:
        """`level` is the pooled effect."""
        variance = draws[self.between][:, None, None] ** 2
        return Classes(np.ones((1, 1, 1)), level[:, None, None], variance)

    def restored(self, draws: Draws, likelihood: Likelihood, rng: np.random.Generator) -> Draws:
        """What `classes` needs, if a script integrated it out."""
        return {}

    def redraw(
        self, draws: Draws, level: np.ndarray, picked: np.ndarray, rng: np.random.Generator
    ) -> Draws:
        """Its nodes besides theta, given the class that each study fell into."""
        return {"mu_new": rng.normal(level, draws["tau"])}

    def computed(self, draws: Draws) -> Draws:
        """The parameters that its scripts compute from those with priors."""
        return {}

    def derive(self, draws: Draws) -> Draws:
        return {}


def normal_effects(defaults: Defaults, prior_tau: Any) -> Effects:
    prior = defaults.scale("tau", prior_tau)
    words = (
        "All share one true effect." if prior.is_zero else "True effects are normally distributed."
    )
    return Effects(priors={"tau": prior}, parameters=(TAU, MU_NEW, THETA), assumptions=(words,))
