"""Normal data, alone or several to a study."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.spec import Draws


class Evidence(Protocol):
    """What each study's data say of its effect at the average covariates, in each draw."""

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Of the data, if the effect is N(mean, variance). All are over (draw, study, class)."""

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The effect, given the data and that prior. All are over (draw, study)."""


@dataclass(frozen=True)
class NormalEvidence:
    y: np.ndarray
    noise: np.ndarray
    constant: np.ndarray | None = None

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        own = normal_log_density(self.y[..., None] - mean, self.noise[..., None] + variance)
        return own if self.constant is None else own + self.constant[..., None]

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return draw_effects(self.y, self.noise, mean, variance, rng)


@dataclass(frozen=True, eq=False)
class Marginal:
    """One normal estimate a study. `explained` is always the covariates' part of each row."""

    likelihood: Likelihood
    # By row, where y and se stand for a likelihood of counts: the log of that likelihood's area.
    log_area: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def terms(self) -> int:
        return 1

    @property
    def is_closed(self) -> bool:
        """Whether its form is closed, and accurate enough to sample from."""
        return True

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        return NormalEvidence(self.likelihood.y - explained, self.likelihood.se**2, self.log_area)

    def rows(
        self, draws: Draws, effect: np.ndarray, explained: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw what each row estimates, given its study's effect."""
        return effect + explained


@dataclass(frozen=True, eq=False)
class NormalNests(Marginal):
    """A study's rows have covariance diag(apart) + rho se se', which has a simple inverse."""

    effects: NestedEffects

    @property
    def terms(self) -> int:
        return 3

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        effects, se, rho = self.effects, self.likelihood.se, self.effects.correlation
        gap = self.likelihood.y - explained
        # Each study is centred first, so that the squares keep their digits.
        centre = effects.sums(gap) / np.bincount(effects.study)
        gap = gap - centre[:, effects.study]
        precision = 1 / ((1 - rho) * se**2 + draws["tau_row"][:, None] ** 2)
        information, pull = effects.sums(precision), effects.sums(precision * gap)
        misfit = effects.sums(precision * gap**2 - np.log(precision / (2 * np.pi)))
        if rho:
            size, along, toward = (effects.sums(precision * se * x) for x in (se, 1, gap))
            shrink = rho / (1 + rho * size)
            information, pull = information - shrink * along**2, pull - shrink * along * toward
            misfit += np.log1p(rho * size) - shrink * toward**2
        constant = (pull**2 / information - misfit + np.log(2 * np.pi / information)) / 2
        if self.log_area is not None:
            constant += effects.sums(self.log_area[None])
        return NormalEvidence(centre + pull / information, 1 / information, constant)

    def rows(
        self, draws: Draws, effect: np.ndarray, explained: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        effects, y, se = self.effects, self.likelihood.y, self.likelihood.se
        mean, within = effect[:, effects.study] + explained, draws["tau_row"][:, None] ** 2
        noise = (1 - effects.correlation) * se**2
        if effects.correlation:  # First the part of the sampling error that the rows share.
            load = np.sqrt(effects.correlation) * se
            information = 1 + effects.sums(load**2 / (noise + within))
            pull = effects.sums(load * (y - mean) / (noise + within))
            y = y - load * rng.normal(pull / information, information**-0.5)[:, effects.study]
        return draw_effects(y, noise, mean, within, rng)
