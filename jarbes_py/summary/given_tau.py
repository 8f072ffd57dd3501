"""The normal random-effects model given tau, in closed form."""

from dataclasses import dataclass

import numpy as np

from jarbes_py.probability.priors import Normal
from jarbes_py.spec import Role, Spec


@dataclass(frozen=True)
class GivenTau:
    """The first axis of every array runs over the values of tau."""

    coefficients: np.ndarray  # The mean at the average covariates, and then the slopes.
    covariance: np.ndarray
    centre: np.ndarray  # The average covariates.
    log_likelihood: np.ndarray  # Up to a constant, with the coefficients integrated out.
    theta_mean: np.ndarray
    theta_sd: np.ndarray

    def combination(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of x[0] times the intercept plus x[1:] times the slopes."""
        row = np.r_[x[0], x[1:] - x[0] * self.centre]
        return self.coefficients @ row, np.sqrt(self.covariance @ row @ row)


def is_normal_model(spec: Spec) -> bool:
    roles = {parameter.role for parameter in spec.parameters}
    plain = {Role.POOLED, Role.HETEROGENEITY, Role.PREDICTION, Role.STUDY_EFFECT}
    means = [spec.priors.get(name) for name in ("mu", "gamma")[: 1 + bool(spec.design)]]
    return roles - {Role.INTERCEPT, Role.COEFFICIENT} == plain and all(
        isinstance(prior, Normal) for prior in means
    )


def given_tau(spec: Spec, taus: np.ndarray) -> GivenTau:
    y, se = spec.studies.table[["TE", "seTE"]].to_numpy().T
    raw = spec.design.matrix if spec.design else np.empty((len(y), 0))
    centre = raw.mean(axis=0)
    x = np.column_stack([np.ones(len(y)), raw - centre])
    # The priors as extra observations of the intercept and slopes. The defaults count as flat.
    rows = np.eye(x.shape[1])
    rows[0, 1:] = -centre
    names = ["mu", *["gamma"] * len(centre)]
    means, sds = np.array([list(spec.priors[name].arguments.values()) for name in names]).T
    given = [spec.options.get(f"prior_{name}") is not None for name in names]
    x_all, y_all = np.vstack([x, rows]), np.r_[y, means]
    weights = 1 / (se**2 + taus[:, None] ** 2)
    w_all = np.hstack([weights, np.tile(given / sds**2, (len(taus), 1))])

    information = np.einsum("ti,ij,ik->tjk", w_all, x_all, x_all, optimize=True)
    covariance = np.linalg.inv(information)
    coefficients = np.einsum("tjk,tk->tj", covariance, (w_all * y_all) @ x_all)
    misfit = (w_all * (y_all - coefficients @ x_all.T) ** 2).sum(axis=1)
    shrinkage = se**2 * weights
    uncertainty = np.einsum("ij,tjk,ik->ti", x, covariance, x, optimize=True)
    return GivenTau(
        coefficients,
        covariance,
        centre,
        log_likelihood=(np.log(weights).sum(axis=1) - np.linalg.slogdet(information)[1] - misfit)
        / 2,
        theta_mean=y + shrinkage * (coefficients @ x.T - y),
        theta_sd=np.sqrt(shrinkage * taus[:, None] ** 2 + shrinkage**2 * uncertainty),
    )
