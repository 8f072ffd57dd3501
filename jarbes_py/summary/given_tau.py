"""The normal random-effects model given tau, in closed form."""

from dataclasses import dataclass, replace

import numpy as np

from jarbes_py.probability.estimators import Problem, Weighted
from jarbes_py.probability.priors import Normal
from jarbes_py.spec import Role, Spec


@dataclass(frozen=True)
class GivenTau:
    """The first axis of every array runs over the values of tau."""

    regression: Weighted  # Its first coefficient is the mean at the average covariates.
    centre: np.ndarray  # The average covariates.
    theta_mean: np.ndarray
    theta_sd: np.ndarray

    def combination(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of x[0] times the intercept plus x[1:] times the slopes."""
        mean, variance = self.regression.combination(np.r_[x[0], x[1:] - x[0] * self.centre])
        return mean, np.sqrt(variance)


def is_normal_model(spec: Spec) -> bool:
    roles = {parameter.role for parameter in spec.parameters}
    plain = {Role.POOLED, Role.HETEROGENEITY, Role.PREDICTION, Role.STUDY_EFFECT}
    means = [spec.priors.get(name) for name in ("mu", "gamma")[: 1 + bool(spec.design)]]
    return (
        spec.likelihood == "normal"
        and roles - {Role.INTERCEPT, Role.COEFFICIENT} == plain
        and all(isinstance(prior, Normal) for prior in means)
    )


def given_tau(spec: Spec, taus: np.ndarray) -> GivenTau:
    y, se = spec.studies.table[["TE", "seTE"]].to_numpy().T
    covariates = spec.design.matrix if spec.design else np.empty((len(y), 0))
    centre = covariates.mean(axis=0)
    problem = replace(Problem.of(y, se, covariates), priors=_priors(spec, centre))
    regression = problem.at(taus**2)
    means, variances = regression.combination(problem.x)
    shrinkage = se**2 * regression.weights
    return GivenTau(
        regression,
        centre,
        theta_mean=y + shrinkage * (means - y),
        theta_sd=np.sqrt(shrinkage * taus[:, None] ** 2 + shrinkage**2 * variances),
    )


def _priors(spec: Spec, centre: np.ndarray) -> Problem:
    """The priors as observations of the intercept and slopes. The defaults count as flat."""
    rows = np.eye(1 + len(centre))
    rows[0, 1:] = -centre
    names = ["mu", *["gamma"] * len(centre)]
    means, sds = np.array([list(spec.priors[name].arguments.values()) for name in names]).T
    given = [spec.options.get(f"prior_{name}") is not None for name in names]
    return Problem(means, np.where(given, sds**2, np.inf), rows)
