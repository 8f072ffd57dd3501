"""Covariates of the mean, on the scales on which they are sampled."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU
from jarbes_py.probability.priors import Normal, Prior
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies.covariates import design


def tidy(values: np.ndarray, digits: int = 12) -> np.ndarray:
    """Values that a script can print exactly, and that row order does not change."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


@dataclass(frozen=True)
class Regression:
    """The mean mu + x'gamma. It has no columns where there is no formula."""

    names: tuple[str, ...]
    centre: np.ndarray
    centred: np.ndarray  # The design matrix less `centre`.
    stretch: np.ndarray  # The textbook script samples `slope`: gamma = stretch * slope.
    rotation: np.ndarray  # The fast script samples `axis`: gamma = rotation @ axis.
    steps: np.ndarray  # It does so in multiples of these times the draft's step.
    slope_prior: Prior
    prior_on_intercept: bool  # The default prior is on the mean at the average covariates.
    fitted: np.ndarray  # The weighted least-squares slopes.
    adjusted: np.ndarray  # The effects, less their fitted part.

    @property
    def pooled(self) -> str:
        return "mu_average" if self.names else "mu"

    @property
    def mean(self) -> str:
        """The node that holds study i's mean in a textbook script."""
        return "expected[i]" if self.names else "mu"

    def means(self, draws: Draws) -> np.ndarray:
        """Each study's mean, shaped (draw, study)."""
        level = draws[self.pooled][:, None]
        if self.names:
            return level + draws["gamma"] @ self.centred.T
        return np.broadcast_to(level, (len(level), len(self.centred)))

    def start(self, draft: Draft, level: float, rng: np.random.Generator) -> Start:
        if not self.names:
            return {"mu": draft.inside("mu", level)}
        wobble = rng.normal(0, 0.1, len(self.names)) * self.adjusted.std()
        gamma = draft.inside("gamma", self.fitted + wobble / self.centred.std(axis=0))
        offset = gamma @ self.centre
        axis = np.linalg.solve(self.rotation, gamma)
        return {
            "mu_average": draft.inside("mu", level - offset) + offset,
            "slope": gamma / self.stretch,
            "axis": axis,
            "axis_scaled": axis / (draft.step * self.steps),
        }


def add_regression(
    draft: Draft, formula: Any, prior_mu: Any, prior_gamma: Any, suffix: str = ""
) -> Regression:
    """Give a draft its mean: the parameters, their priors and the data.

    `suffix` ends the names of the priors, where they are those of a base distribution.
    """
    draft.location(f"mu{suffix}", prior_mu)
    found = None if formula is None else design(draft.studies.table, formula)
    if not (found and found.names):
        if prior_gamma is not None:
            raise InputError("prior_gamma needs covariates. Give a formula, such as '~ year'.")
        found = None
    matrix = found.matrix if found else np.empty((len(draft.y), 0))
    centre = tidy(matrix.mean(axis=0))
    centred = matrix - centre
    weight = 1 / draft.se
    weighted = np.column_stack([weight, centred * weight[:, None]])
    lengths = np.linalg.norm(weighted, axis=0)
    fitted = (np.linalg.lstsq(weighted / lengths, draft.y * weight)[0] / lengths)[1:]

    stretch, rotation, slope_prior = np.ones(len(centre)), np.eye(len(centre)), Normal(0, 1e6)
    if found:
        draft.location(f"gamma{suffix}", prior_gamma)
        if prior_gamma is None:
            stretch = tidy(draft.unit / centred.std(axis=0), 3)
            triangle = np.linalg.qr(centred * stretch, mode="r") / np.sqrt(len(centred))
            rotation = draft.unit * stretch[:, None] * np.linalg.inv(triangle)
        draft.data |= {"X": centred * stretch, "Z": centred @ rotation, "rotation": rotation}
        draft.coords["covariate"] = found.names
        draft.described["design"] = found
    draft.parameters += _WITH_COVARIATES if found else [MU]
    regression = Regression(
        names=found.names if found else (),
        centre=centre,
        centred=centred,
        stretch=stretch,
        rotation=rotation,
        steps=tidy(0.25 / (centred @ rotation).std(axis=0), 1),
        slope_prior=slope_prior if prior_gamma is None else draft.priors["gamma"],
        prior_on_intercept=bool(found) and prior_mu is not None,
        fitted=fitted,
        adjusted=draft.y - centred @ fitted,
    )
    draft.context["regression"] = regression
    return regression


_WITH_COVARIATES = [
    Parameter("mu", Role.INTERCEPT, "Intercept", is_effect=True),
    Parameter("gamma", Role.COEFFICIENT, "Coefficient", ("covariate",), headline=True),
    Parameter(
        "mu_average",
        Role.POOLED,
        "Pooled effect at the average covariates",
        is_effect=True,
        headline=True,
    ),
]
