"""Weighted least squares, and the estimators of the between-study variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, ndtri

METHODS = {
    "REML": "restricted maximum likelihood",
    "DL": "DerSimonian-Laird",
    "PM": "Paule-Mandel",
    "EE": "common effect",
}


@dataclass(frozen=True)
class Weighted:
    """The regression at one value of tau^2."""

    weights: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray
    q: float  # The weighted sum of squared residuals.
    trace: float  # Of the matrix that gives the weighted residuals.
    score: float  # Twice the slope of the restricted log-likelihood.
    log_likelihood: float


@dataclass(frozen=True)
class Problem:
    y: np.ndarray
    variance: np.ndarray
    x: np.ndarray

    @property
    def df(self) -> int:
        return len(self.y) - self.x.shape[1]

    def at(self, tau2: float) -> Weighted:
        w = 1 / (self.variance + tau2)
        wx = w[:, None] * self.x
        information = self.x.T @ wx
        covariance = np.linalg.inv(information)
        coefficients = covariance @ (self.y @ wx)
        residuals = self.y - self.x @ coefficients
        q, trace = w @ residuals**2, w.sum() - np.sum(covariance * (wx.T @ wx))
        likelihood = (np.log(w).sum() - np.linalg.slogdet(information)[1] - q) / 2
        score = w**2 @ residuals**2 - trace
        return Weighted(w, coefficients, covariance, q, trace, score, likelihood)

    def tau2(self, method: str) -> float:
        if method == "EE" or self.df == 0:
            return 0.0
        if method == "DL":
            common = self.at(0)
            return max((common.q - self.df) / common.trace, 0.0)
        return self._where_q_is(self.df) if method == "PM" else self._reml()

    def q_profile(self, level: float) -> np.ndarray:
        """The confidence interval of tau^2."""
        tails = [(1 - level) / 2, (1 + level) / 2]
        return np.array([self._where_q_is(chdtri(self.df, tail)) for tail in tails])

    def _where_q_is(self, target: float) -> float:
        if self.at(0).q <= target:
            return 0.0
        # Q falls below this sum of squares divided by tau^2.
        beyond = 2 * np.sum((self.y - self.y.mean()) ** 2) / target
        return self._root(lambda tau2: self.at(tau2).q - target, 0, beyond)

    def _reml(self) -> float:
        """The best of all local maxima, since the likelihood can have several."""
        top = 4 * (np.ptp(self.y) ** 2 + self.variance.max())
        grid = np.r_[0, np.geomspace(self.variance.min() / 100, top, 12)]
        scores = np.array([self.at(tau2).score for tau2 in grid])
        peaks = [
            self._root(lambda tau2: self.at(tau2).score, grid[i], grid[i + 1])
            for i in np.flatnonzero((scores[:-1] > 0) & (scores[1:] <= 0))
        ]
        return max([0.0, *peaks], key=lambda tau2: self.at(tau2).log_likelihood)

    def _root(self, function: Callable[[float], float], low: float, high: float) -> float:
        return brentq(function, low, high, xtol=1e-13 * self.variance.min(), maxiter=500)


def h_from_q(q: float, df: int, level: float) -> np.ndarray:
    """H with Higgins and Thompson's (2002) interval, none of them below 1."""
    se: float
    if q > df + 1:
        se = np.log(q / df) / 2 / (np.sqrt(2 * q) - np.sqrt(2 * df - 1))
    else:
        se = np.sqrt((1 - 1 / (3 * (df - 1) ** 2)) / (2 * (df - 1))) if df > 1 else np.nan
    reach = ndtri((1 + level) / 2) * se
    return np.maximum(np.sqrt(max(q / df, 1)) * np.exp([0, -reach, reach]), 1)
