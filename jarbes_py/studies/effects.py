"""Effect sizes and their variances from summary data, as metafor's escalc defines them."""

import math
from statistics import NormalDist

import numpy as np

Effect = tuple[np.ndarray, np.ndarray]

Z_95 = NormalDist().inv_cdf(0.975)


def has_zero_cell(*arms: tuple[np.ndarray, np.ndarray | float]) -> np.ndarray:
    """The studies in which some arm, given as (events, n), has no events or nothing else."""
    return np.any([(events == 0) | (events == n) for events, n in arms], axis=0)


def from_counts(
    measure: str, events_1: np.ndarray, n_1: np.ndarray, events_2: np.ndarray, n_2: np.ndarray
) -> Effect:
    add = 0.5 * has_zero_cell((events_1, n_1), (events_2, n_2))
    a, b, c, d = events_1 + add, n_1 - events_1 + add, events_2 + add, n_2 - events_2 + add
    if measure == "OR":
        return np.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d
    p_1, p_2 = a / (a + b), c / (c + d)
    if measure == "RR":
        return np.log(p_1 / p_2), (1 - p_1) / a + (1 - p_2) / c
    return p_1 - p_2, p_1 * (1 - p_1) / (a + b) + p_2 * (1 - p_2) / (c + d)


def observed_minus_expected(
    events_1: np.ndarray, n_1: np.ndarray, events_2: np.ndarray, n_2: np.ndarray
) -> Effect:
    """Peto's O-E and V of a 2x2 table."""
    events, n = events_1 + events_2, n_1 + n_2
    return events_1 - n_1 * events / n, n_1 * n_2 * events * (n - events) / (n**2 * (n - 1))


def from_log_rank(o_minus_e: np.ndarray, variance: np.ndarray) -> Effect:
    return o_minus_e / variance, 1 / variance


def from_rates(
    events_1: np.ndarray, time_1: np.ndarray, events_2: np.ndarray, time_2: np.ndarray
) -> Effect:
    add = 0.5 * ((events_1 == 0) | (events_2 == 0))
    a, c = events_1 + add, events_2 + add
    return np.log(a / time_1 / (c / time_2)), 1 / a + 1 / c


def from_proportion(events: np.ndarray, n: np.ndarray) -> Effect:
    add = 0.5 * has_zero_cell((events, n))
    a, b = events + add, n - events + add
    return np.log(a / b), 1 / a + 1 / b


def from_arms(
    measure: str,
    n_1: np.ndarray,
    mean_1: np.ndarray,
    var_1: np.ndarray,
    n_2: np.ndarray,
    mean_2: np.ndarray,
    var_2: np.ndarray,
) -> Effect:
    if measure == "MD":
        return mean_1 - mean_2, var_1 / n_1 + var_2 / n_2
    df = n_1 + n_2 - 2
    pooled_sd = np.sqrt(((n_1 - 1) * var_1 + (n_2 - 1) * var_2) / df)
    distinct, position = np.unique(df, return_inverse=True)
    g = np.array([_hedges_factor(m) for m in distinct])[position] * (mean_1 - mean_2) / pooled_sd
    return g, 1 / n_1 + 1 / n_2 + g**2 / (2 * (n_1 + n_2))


def _hedges_factor(df: float) -> float:
    if not 1 < df < 1e300:
        return math.nan
    return math.exp(math.lgamma(df / 2) - math.lgamma((df - 1) / 2)) / math.sqrt(df / 2)


def from_correlation(r: np.ndarray, n: np.ndarray) -> Effect:
    return np.arctanh(r), 1 / (n - 3)


def from_p_value(p: np.ndarray, n: np.ndarray, sign: np.ndarray) -> Effect:
    """From the two-sided p-value of the t test of a correlation."""
    from scipy.special import stdtrit

    t = -stdtrit(n - 2, p / 2)
    return np.arcsinh(sign * t / np.sqrt(n - 2)), 1 / (n - 3)
