"""Weighted least squares, and the estimators of the between-study variance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, ndtri


@dataclass(frozen=True)
class Weighted:
    """The regression at one value of tau^2, or at many, which then run along the first axis."""

    weights: np.ndarray  # Of the studies alone.
    coefficients: np.ndarray
    covariance: np.ndarray
    q: Any  # The weighted sum of squared residuals.
    trace: Any = None  # Of the matrix that gives the weighted residuals.
    score: Any = None  # Twice the slope of the restricted log-likelihood.
    log_likelihood: Any = None  # Up to a constant, with the coefficients integrated out.

    def combination(self, rows: np.ndarray) -> tuple[Any, Any]:
        """The mean and variance of a row times the coefficients, or of each of several rows."""
        return self.coefficients @ rows.T, np.sum(rows @ self.covariance * rows, axis=-1)


@dataclass(frozen=True)
class Problem:
    """y ~ N(x @ coefficients, variance + tau^2)."""

    y: np.ndarray
    variance: np.ndarray
    x: np.ndarray
    priors: Problem | None = None  # Normal priors, as observations that tau does not widen.

    @classmethod
    def of(cls, y: np.ndarray, se: np.ndarray, covariates: np.ndarray | None = None) -> Self:
        """The problem whose first coefficient is the mean at the average covariates."""
        centred = [] if covariates is None else [covariates - covariates.mean(axis=0)]
        return cls(y, se**2, np.column_stack([np.ones(len(y)), *centred]))

    @property
    def df(self) -> int:
        return len(self.y) - self.x.shape[1]

    def at(self, tau2: float | np.ndarray) -> Weighted:
        w = 1 / (self.variance + np.asarray(tau2)[..., None])
        wx = w[..., None] * self.x
        information, moments = self.x.T @ wx, self.y @ wx
        if priors := self.priors:
            firm = priors.x / priors.variance[:, None]
            information, moments = information + priors.x.T @ firm, moments + priors.y @ firm
        covariance = np.linalg.inv(information)
        coefficients = np.einsum("...jk,...k->...j", covariance, moments)
        squares = w * (self.y - coefficients @ self.x.T) ** 2
        q = squares.sum(axis=-1)
        if priors:
            q = q + (priors.y - coefficients @ priors.x.T) ** 2 @ (1 / priors.variance)
        trace = w.sum(axis=-1) - np.sum(covariance * (wx.mT @ wx), axis=(-2, -1))
        likelihood = (np.log(w).sum(axis=-1) - np.linalg.slogdet(information)[1] - q) / 2
        score = np.sum(w * squares, axis=-1) - trace
        return Weighted(w, coefficients, covariance, q, trace, score, likelihood)

    def tau2(self, method: str) -> float:
        """By "REML", "DL" (DerSimonian-Laird), "PM" (Paule-Mandel), or "EE" for none."""
        if method == "EE" or self.df == 0:
            return 0.0
        if method == "DL":
            common = self.at(0)
            # Rounding leaves no trace where one study has all of the weight.
            return max(common.q - self.df, 0.0) / common.trace if common.trace > 0 else 0.0
        return self._where_q_is(self.df) if method == "PM" else self._reml()

    def fit(self, method: str) -> Weighted:
        """The regression at that method's estimate of tau^2."""
        return self.at(self.tau2(method))

    @property
    def typical_variance(self) -> float:
        """The sampling variance with which I2 compares tau^2 (Higgins and Thompson 2002)."""
        return self.df / self.at(0).trace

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
        scores = self.at(grid).score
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
