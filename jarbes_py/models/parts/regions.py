"""Where the posterior of a two-class model lies if few, some or most studies are biased.

Those are often separate modes, which one variable at a time cannot cross. Given their rough
places, a script can offer the jump between them. They change how fast it mixes, and nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, logsumexp

from jarbes_py.models.parts.bias import Bias
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import spread_of
from jarbes_py.models.parts.regression import Regression
from jarbes_py.probability.conditionals import normal_log_density
from jarbes_py.probability.priors import Fixed

_EDGES = logit([0, 0.12, 0.65, 1])  # Of the share of biased studies.
_SHARES = (0.03, 0.35, 0.85)  # A first guess between each pair of edges.
_ROUNDS, _POINTS, _DF = 5, 300, 4
_NEGLIGIBLE = np.log(1e-3)
_MOST_JUMPING = 100  # With more studies, jumps are so seldom accepted that they can trap a chain.


@dataclass(frozen=True)
class Regions:
    """A row for each region, of mu, the biased studies' mean, log tau and logit p_bias."""

    centre: np.ndarray
    width: np.ndarray

    @property
    def least_share(self) -> float:
        """The smallest share of biased studies that is at all plausible."""
        return float(expit(min(self.centre[:, 3] - 2 * self.width[:, 3], default=-np.inf)))

    def start(self, draft: Draft, mu: float, biased_mean: float, values: Start) -> Start:
        """The region nearest to these starts, and their place in it."""
        if not draft.context["jumps"]:
            return {}
        tau = draft.inside("tau", values["tau"])
        standard = (
            [mu, biased_mean, np.log(tau), logit(values["p_bias"])] - self.centre
        ) / self.width
        nearest = np.argmin((standard**2).sum(axis=1))
        return {"region": nearest + 1, "standard": standard[nearest] / 3}


def add_regions(
    draft: Draft,
    regression: Regression,
    bias: Bias,
    weights: Any,
    factors: Any,
    extra: Any,
    *,
    at_any_size: bool = False,
) -> Regions:
    """Give a draft its jumps, if more than one region is plausible.

    Biased studies are taken to be a mixture, with these `weights`, of normals whose variances are
    se^2 + factors * tau^2 + extra. A table too large for jumps is searched only `at_any_size`.
    """
    priors, y = draft.priors, bias.effects
    draft.context["jumps"] = False
    plain = "B" in priors and not (regression.prior_on_intercept or draft.context.get("risk_names"))
    small = len(y) <= _MOST_JUMPING
    if not (plain and (small or at_any_size)) or isinstance(priors["tau"], Fixed):
        return Regions(np.empty((0, 4)), np.empty((0, 4)))
    factors, extra = np.broadcast_arrays(factors, extra)
    sizes = [1, len(weights)]

    def log_posterior(points: np.ndarray) -> np.ndarray:
        mu, biased_mean, tau, p = *points.T[:2], np.exp(points[:, 2]), expit(points[:, 3])
        between = tau[:, None, None] ** 2 * np.r_[1, factors] + np.r_[0, extra]
        gaps = np.repeat(y[:, None] - points[:, None, :2], sizes, axis=2)
        densities = np.exp(normal_log_density(gaps, draft.se[:, None] ** 2 + between))
        shares = np.column_stack([1 - p, np.outer(p, weights)])[:, None]
        likelihood = (shares * np.repeat(bias.allowed, sizes, axis=1) * densities).sum(axis=2)
        values = {"mu": mu, "B": biased_mean - mu, "tau": tau, "p_bias": p}
        prior = sum(np.log(priors[name].density(x)) for name, x in values.items())
        return np.log(likelihood).sum(axis=1) + prior + np.log(tau * p * (1 - p))

    spread = spread_of(draft, y)
    guess = np.array([np.median(y), np.median(y), np.log(spread / 2)])
    widths = np.tile([spread, 2 * spread, 1], (len(_SHARES), 1))
    # Where hardly any study is biased, B is as loose as its prior.
    widths[0, 1] = max(2 * spread, np.ptp(priors["B"].quantile([0.25, 0.75])) / 2)
    regions = _find(log_posterior, guess, widths)
    if len(regions.centre) > 1 and small:
        volume = regions.width.prod(axis=1)
        draft.context["jumps"] = True
        draft.data |= {"centre": regions.centre, "width": regions.width, "jump_zero": 0}
        draft.data["volume"] = volume / volume.max()
    return regions


def _find(
    log_posterior: Callable[[np.ndarray], np.ndarray], centre: np.ndarray, widths: np.ndarray
) -> Regions:
    """Adaptive importance sampling in each region, from this guess at the other coordinates."""
    rng = np.random.default_rng(0)
    found = []
    for low, high, share, width in zip(_EDGES, _EDGES[1:], _SHARES, widths, strict=False):
        mean, sd, mass = np.r_[centre, logit(share)], np.r_[width, 1], -np.inf
        for _ in range(_ROUNDS):
            z = rng.standard_t(_DF, (_POINTS, len(mean)))
            points = mean + sd * z
            with np.errstate(all="ignore"):
                log_w = log_posterior(points) + (_DF + 1) / 2 * np.log1p(z**2 / _DF).sum(axis=1)
            kept = np.isfinite(log_w) & (points[:, -1] > low) & (points[:, -1] < high)
            if kept.sum() < 30:
                break
            mass = logsumexp(log_w[kept]) + np.log(sd).sum()
            weights = _tempered(log_w[kept])
            mean = weights @ points[kept]
            sd = np.sqrt(weights @ (points[kept] - mean) ** 2)
        found.append((mass, mean, sd))
    masses, means, sds = map(np.array, zip(*found, strict=True))
    likely = masses > masses.max() + _NEGLIGIBLE
    return Regions(means[likely], sds[likely])


def _tempered(log_weights: np.ndarray) -> np.ndarray:
    """Normalised weights, flattened until no few points carry them all."""
    log_weights = log_weights - log_weights.max()
    while (weights := np.exp(log_weights)).sum() ** 2 < 20 * weights @ weights:
        log_weights /= 1.5
    return weights / weights.sum()
