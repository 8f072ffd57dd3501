"""Whether small studies differ from large ones: Egger's regression, and trim-and-fill."""

from dataclasses import replace

import numpy as np

from jarbes_py.probability.estimators import Problem

_MOST_ROUNDS = 100


def with_errors(problem: Problem) -> Problem | None:
    """The problem with the standard error as its last covariate, if that adds anything."""
    se = np.sqrt(problem.variance)
    if problem.df < 2 or np.ptp(se) <= 1e-12 * se.max():
        return None
    x = np.column_stack([problem.x, se - se.mean()])
    scaled = x / np.maximum(abs(x).max(axis=0), 1e-300)
    return replace(problem, x=x) if np.linalg.matrix_rank(scaled) == x.shape[1] else None


def egger(problem: Problem) -> tuple[float, float, float, float]:
    """The slope of the effect on its standard error, with its SD, df and p-value; or NaNs."""
    from scipy.special import stdtr

    if (wider := with_errors(problem)) is None:
        return np.nan, np.nan, np.nan, np.nan
    fit = wider.at(0)
    slope, sd = fit.coefficients[-1], np.sqrt(fit.covariance[-1, -1] * fit.q / wider.df)
    # Identical effects leave only rounding error to test.
    is_exact = fit.q <= 1e-20 * np.sum(problem.y**2 / problem.variance)
    return slope, sd, wider.df, np.nan if is_exact else 2 * stdtr(wider.df, -abs(slope) / sd)


def missing_studies(problem: Problem, method: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The effects and standard errors that would even the funnel, if the search settles.

    Duval and Tweedie (2000), with their estimator L0, on the side that Egger's slope points to.
    """
    if (wider := with_errors(problem)) is None:
        return None
    sign = -1 if wider.fit(method).coefficients[-1] < 0 else 1
    order = np.argsort(sign * problem.y, kind="stable")
    y, se, n = sign * problem.y[order], np.sqrt(problem.variance[order]), len(order)
    kept = n
    for _ in range(_MOST_ROUNDS):
        centre = Problem.of(y[:kept], se[:kept]).fit(method).coefficients[0]
        ranks = 1 + np.argsort(np.argsort(abs(y - centre), kind="stable"))
        surplus = max(round((4 * ranks[y > centre].sum() - n * (n + 1)) / (2 * n - 1)), 0)
        if surplus == n - kept:
            return sign * (2 * centre - y[kept:]), se[kept:]
        kept = max(n - surplus, 1)
    return None
