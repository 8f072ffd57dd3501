"""Whole studies, as the kinds of bias see them. A study with several rows is their average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.means import Covariates
from jarbes_py.studies import Studies


@dataclass(frozen=True, eq=False)
class Outline:
    studies: Studies
    labels: list[str]
    study: np.ndarray  # Of each row.
    share: np.ndarray  # Each row's weight in its study's average.
    correlation: float
    likelihood: Likelihood
    mean: Covariates

    def average(self, values: np.ndarray) -> np.ndarray:
        """Of each study's rows, which run along the first axis."""
        if len(self.labels) == len(self.study):
            return values
        sums = np.zeros((len(self.labels), *values.shape[1:]))
        np.add.at(sums, self.study, (values.T * self.share).T)
        return sums

    def adjusted(self, y: np.ndarray, se: np.ndarray) -> np.ndarray:
        """Each study's effect, less what its covariates explain."""
        return self.average(y - self.mean.centred @ self.mean.slopes_of(y, se))

    def typical(self, se: np.ndarray) -> np.ndarray:
        """The SE of a typical row."""
        return np.sqrt(self.average(se**2))

    def noise(self, se: np.ndarray) -> np.ndarray:
        """The sampling variance of each study's average."""
        apart, together = self.average(self.share * se**2), self.average(se) ** 2
        return (1 - self.correlation) * apart + self.correlation * together

    @cached_property
    def y(self) -> np.ndarray:
        return self.average(self.likelihood.judged_y)

    @cached_property
    def se(self) -> np.ndarray:
        return self.typical(self.likelihood.judged_se)

    @cached_property
    def step(self) -> np.ndarray:
        """Between the values that y can take: tiny, except for a study with one row of counts."""
        step, alone = self.likelihood.judged_step, np.bincount(self.study) == 1
        return np.maximum(0 if step is None else alone * self.average(step), 1e-6 * self.se)

    @cached_property
    def rough(self) -> tuple[np.ndarray, np.ndarray]:
        """Adjusted effects and SEs, from which to guess where the posterior lies."""
        y, se = self.likelihood.y, self.likelihood.se
        return self.adjusted(y, se), np.sqrt(self.noise(se))

    def worst(self, ratings: dict[str, str]) -> np.ndarray:
        """Whether any row of each study is not rated at low risk."""
        return self.average(np.array([word != "low" for word in ratings.values()], float)) > 0


def outline_of(likelihood: Likelihood, mean: Covariates, effects: Effects) -> Outline:
    studies, weight = likelihood.studies, likelihood.judged_se**-2
    if not isinstance(effects, NestedEffects):
        rows = np.arange(len(weight))
        return Outline(
            studies, list(studies.table.index), rows, rows * 0 + 1.0, 0, likelihood, mean
        )
    share = weight / np.bincount(effects.study, weight)[effects.study]
    labels = list(effects.coords["nest"])
    return Outline(studies, labels, effects.study, share, effects.correlation, likelihood, mean)
