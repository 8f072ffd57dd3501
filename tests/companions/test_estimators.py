"""Weighted regression at a given tau, against the multivariate normal that it stands for."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from jarbes_py.probability.estimators import Problem


@pytest.mark.parametrize("seed", range(5))
def test_many_taus_with_priors_match_the_joint_normal(seed):
    rng = np.random.default_rng(seed)
    y, se, covariates = rng.normal(size=7), rng.uniform(0.1, 1, 7), rng.normal(size=(7, 2))
    means, variances, taus = rng.normal(size=3), rng.uniform(0.5, 2, 3), np.array([0, 0.3, 2])
    x = Problem.of(y, se, covariates).x
    found = Problem(y, se**2, x, Problem(means, variances, np.eye(3))).at(taus**2)
    densities = []
    for index, tau in enumerate(taus):
        joint = np.diag(se**2 + tau**2) + x * variances @ x.T
        gain = np.linalg.solve(joint, x * variances).T
        mean, covariance = means + gain @ (y - x @ means), (np.eye(3) - gain @ x) * variances
        fitted, uncertainty = found.combination(x)
        assert fitted[index] == pytest.approx(x @ mean)
        assert uncertainty[index] == pytest.approx(np.diag(x @ covariance @ x.T))
        densities.append(multivariate_normal(x @ means, joint).logpdf(y))
    assert np.diff(found.log_likelihood) == pytest.approx(np.diff(densities))
