"""What a study's counts say about its effect, with nothing added to any cell."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, gammaln, log_expit, logit, xlog1py, xlogy

ARMS = ("events_treat", "n_treat", "events_control", "n_control")
COLUMNS = {
    "OR": ARMS,
    "RR": ARMS,
    "RD": ARMS,
    "IRR": ("events_treat", "time_treat", "events_control", "time_control"),
    "PLO": ("events", "n"),
}
LogLikelihood = Callable[[np.ndarray], np.ndarray]
_TERMS = np.arange(-48, 49)
_UNIT_GRID = np.linspace(0, 1, 32)


def cells(table: pd.DataFrame, measure: str) -> np.ndarray:
    """One row for each of the measure's columns."""
    return table[list(COLUMNS[measure])].to_numpy(float).T


def is_estimable(table: pd.DataFrame, measure: str) -> np.ndarray:
    """Whether each study says anything about the effect."""
    if measure in ("RD", "PLO"):
        return np.ones(len(table), bool)
    a, n_1, c, n_2 = cells(table, measure)
    return (a + c > 0) & ((a + c < n_1 + n_2) | (measure != "OR"))


def score_effects(table: pd.DataFrame, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Effects and SEs from the score and its variance under no effect (Harbord et al. 2006).

    These SEs do not depend on the observed effect, so sparse data show no false asymmetry.
    """
    if measure == "RD":
        return steady_differences(table)
    if measure == "PLO":
        events, n = cells(table, measure)
        p = (events.sum() + 0.5) / (n.sum() + 1)
        information = n * p * (1 - p)
        return logit(p) + (events - n * p) / information, information**-0.5
    a, n_1, c, n_2 = cells(table, measure)
    events, n = a + c, n_1 + n_2
    score, information = a - events * n_1 / n, events * n_1 * n_2 / n**2
    if measure == "OR":
        information = information * (n - events) / (n - 1)
    elif measure == "RR":
        spared = np.maximum(n - events, 0.5) / n
        score, information = score / spared, information / spared
    return score / information, information**-0.5


def score_steps(table: pd.DataFrame, measure: str) -> np.ndarray:
    """How far the score's effect of a ratio moves if one of the events changes arms."""
    moved = table.assign(
        events_treat=table["events_treat"] + 1, events_control=table["events_control"] - 1
    )
    return score_effects(moved, measure)[0] - score_effects(table, measure)[0]


def steady_differences(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Risk differences as observed, with SEs that hardly depend on a study's own few events.

    Binomial arms cannot serve here. With rare events most of a normal distribution of differences
    implies risks below 0, and cutting that off biases the mean towards the smaller arm.
    """
    a, n_1, c, n_2 = cells(table, "RD")
    risk = _shrunk_risks(a + c, n_1 + n_2)
    spread, variance = risk * (1 - risk), np.zeros(len(risk))
    for events, n in ((a, n_1), (c, n_2)):
        # Across the table, how much more or less variable this arm is than both together.
        seen = np.sum(events * (n - events) / np.maximum(n - 1, 1))
        variance += spread / n * (seen + 2) / (n @ spread + 2)
    return a / n_1 - c / n_2, np.sqrt(variance)


def _shrunk_risks(events: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Posterior means, under the normal distribution of log odds that fits the table best."""
    seen = logit((events + 0.5) / (n + 1))
    levels = np.linspace(seen.min() - 4, seen.max() + 4, 600)
    log_chances = np.outer(events, log_expit(levels)) + np.outer(n - events, log_expit(-levels))
    chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
    means, sds = (x.ravel() for x in np.meshgrid(levels[::6], [0.3, 0.5, 0.7, 1, 1.5, 2, 3]))
    priors = np.exp(-0.5 * ((levels[:, None] - means) / sds) ** 2) / sds
    posterior = chances * priors[:, np.log(chances @ priors + 1e-300).sum(axis=0).argmax()]
    return posterior @ expit(levels) / posterior.sum(axis=1)


def log_likelihoods(table: pd.DataFrame, measure: str) -> list[LogLikelihood]:
    """For each study, the log probability of its counts as a function of its effect."""
    rows = cells(table, measure).T
    makers: dict[str, Callable[..., LogLikelihood]] = {
        "OR": _hypergeometric,
        "RR": _ratio_of_risks,
        "IRR": lambda a, time_1, c, time_2: _binomial(a, a + c, np.log(time_1 / time_2)),
        "PLO": _binomial,
    }
    return [makers[measure](*row) for row in rows]


def replicate_events(
    table: pd.DataFrame, measure: str, theta: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """New counts of the measure's first column, given effects shaped (..., study).

    For OR and IRR a study's total of events is held, and for RR and RD its pooled risk.
    """
    if measure == "PLO":
        return rng.binomial(cells(table, measure)[1].astype(int), expit(theta))
    a, n_1, c, n_2 = cells(table, measure)
    if measure == "IRR":
        return rng.binomial((a + c).astype(int), expit(theta + np.log(n_1 / n_2)))
    if measure == "OR":
        from scipy.stats import nchypergeom_fisher

        total, treated, events = (x.astype(int) for x in (n_1 + n_2, n_1, a + c))
        odds = np.exp(np.clip(theta, -20, 20))
        return nchypergeom_fisher.rvs(total, treated, events, odds, random_state=rng)
    risk, share = (a + c) / (n_1 + n_2), n_1 / (n_1 + n_2)
    if measure == "RD":
        treated = risk + (1 - share) * theta
    else:
        treated = risk * expit(theta + logit(share)) / share
    return rng.binomial(n_1.astype(int), np.clip(treated, 0, 1))


def _log_choose(n: float, k: float | np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _log_sum(terms: np.ndarray) -> np.ndarray:
    top = terms.max(axis=-1)
    return top + np.log(np.exp(terms - top[..., None]).sum(axis=-1))


def _binomial(events: float, n: float, offset: float = 0.0) -> LogLikelihood:
    def log_likelihood(theta: np.ndarray) -> np.ndarray:
        x = theta + offset
        return _log_choose(n, events) + events * log_expit(x) + (n - events) * log_expit(-x)

    return log_likelihood


def _hypergeometric(a: float, n_1: float, c: float, n_2: float) -> LogLikelihood:
    # Where the terms are smooth, every few of them give the sum, so large trials cost no more.
    sd = np.sum(1 / (np.array([a, n_1 - a, c, n_2 - c]) + 0.5)) ** -0.5
    stride = max(sd // 2, 1)
    moves = stride * _TERMS
    moves = moves[(moves >= -min(a, n_2 - c)) & (moves <= min(c, n_1 - a))]
    ways = _log_choose(n_1, a + moves) + _log_choose(n_2, c - moves)
    ways += np.log(stride) - ways[moves == 0]
    return lambda theta: -_log_sum(ways + theta[:, None] * moves)


def _arm(events: float, n: float, risk: np.ndarray) -> np.ndarray:
    return _log_choose(n, events) + xlogy(events, risk) + xlog1py(n - events, -risk)


def _ratio_of_risks(a: float, n_1: float, c: float, n_2: float) -> LogLikelihood:
    """The log of the larger risk has a flat prior. For rare events that conditions on the total."""

    def integrand(theta: np.ndarray, x: np.ndarray) -> np.ndarray:
        larger = expit(x)
        treated = _arm(a, n_1, larger * np.exp(np.minimum(theta, 0)))
        return treated + _arm(c, n_2, larger * np.exp(-np.maximum(theta, 0))) + log_expit(-x)

    return lambda theta: _log_integral(integrand, np.clip(theta, -500, 500))


def _log_integral(
    integrand: Callable[[np.ndarray, np.ndarray], np.ndarray], theta: np.ndarray
) -> np.ndarray:
    """Of exp(integrand) over a log odds x, for each theta, on a grid that closes in on the peak."""
    low, high = np.full((2, len(theta), 1), [[[-30.0]], [[18.0]]])
    for _ in range(5):
        x, step = low + (high - low) * _UNIT_GRID, (high - low) * _UNIT_GRID[1]
        terms = integrand(theta[:, None], x)
        matters = terms > terms.max(axis=1, keepdims=True) - 14
        if matters.sum(axis=1).min() >= 20:
            break
        low = np.where(matters, x, np.inf).min(axis=1, keepdims=True) - step
        high = np.where(matters, x, -np.inf).max(axis=1, keepdims=True) + step
    return _log_sum(terms) + np.log(step[:, 0])
