"""Where the posterior of a two-class model lies if few, some or most studies are biased.

Those are often separate modes, which one variable at a time cannot cross. Given their rough
places, a script can offer the jump between them. They change how fast it mixes, and nothing else.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit, logsumexp

from jarbes_py.models.biases.labels import Labels
from jarbes_py.models.composition import Composition
from jarbes_py.models.defaults import spread_of
from jarbes_py.models.fast.transforms import Regions
from jarbes_py.models.landscape import Coordinate
from jarbes_py.probability.conditionals import normal_log_density
from jarbes_py.probability.importance import DF, Proposal, tempered
from jarbes_py.probability.priors import Fixed

MOST_JUMPING = 100  # With more studies, jumps are so seldom accepted that they can trap a chain.
_EDGES = logit([0, 0.12, 0.65, 1])  # Of the share of biased studies.
_SHARES = (0.03, 0.35, 0.85)  # A first guess between each pair of edges.
_ROUNDS, _POINTS = 5, 300
_NEGLIGIBLE = np.log(1e-3)


def find_regions(
    model: Composition, labels: Labels, biased_mean: str, weights: Any, factors: Any, extra: Any
) -> Regions | None:
    """The plausible regions of mu, the biased studies' mean, log tau and logit p_bias.

    Biased studies are taken to be a mixture, with these `weights`, of normals whose variances are
    se^2 + factors * tau^2 + extra.
    """
    priors, (y, se) = model.declared.priors, model.outline.rough
    on_intercept = getattr(model.mean, "prior_on_intercept", False)
    if "B" not in priors or on_intercept or isinstance(priors["tau"], Fixed):
        return None
    coordinates = (
        Coordinate(model.mean.pooled, priors["mu"], "identity", model.mean.pooled),
        Coordinate(biased_mean, priors["B"], "identity", "B"),
        Coordinate("tau", priors["tau"], "log", "tau"),
        Coordinate.of("p_bias", priors["p_bias"]),
    )
    factors, extra = np.broadcast_arrays(factors, extra)
    sizes = [1, len(weights)]

    def log_posterior(points: np.ndarray) -> np.ndarray:
        tau, p = np.exp(points[:, 2]), expit(points[:, 3])
        between = tau[:, None, None] ** 2 * np.r_[1, factors] + np.r_[0, extra]
        gaps = np.repeat(y[:, None] - points[:, None, :2], sizes, axis=2)
        densities = np.exp(normal_log_density(gaps, se[:, None] ** 2 + between))
        shares = np.column_stack([1 - p, np.outer(p, weights)])[:, None]
        likelihood = (shares * np.repeat(labels.allowed, sizes, axis=1) * densities).sum(axis=2)
        values = {model.mean.pooled: points[:, 0], "B": points[:, 1] - points[:, 0], "tau": tau}
        prior = sum(c.log_prior(x, values) for c, x in zip(coordinates, points.T, strict=True))
        return np.log(likelihood).sum(axis=1) - labels.exempt.sum() * np.log1p(-p) + prior

    spread = spread_of(y, se)
    guess = np.array([np.median(y), np.median(y), np.log(spread / 2)])
    widths = np.tile([spread, 2 * spread, 1], (len(_SHARES), 1))
    # Where hardly any study is biased, B is as loose as its prior.
    widths[0, 1] = max(2 * spread, np.ptp(priors["B"].quantile([0.25, 0.75])) / 2)
    centres, widths = _find(log_posterior, guess, widths)
    if not len(centres):
        return None
    found = Proposal.around(centres, widths)
    return Regions("jump", coordinates=coordinates, proposal=found, correlated=False)


def least_share(regions: Regions) -> float:
    """The smallest share of biased studies that is at all plausible."""
    return float(expit(min(regions.proposal.centre[:, 3] - 2 * regions.proposal.root[:, 3, 3])))


def _find(
    log_posterior: Callable[[np.ndarray], np.ndarray], centre: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adaptive importance sampling in each region, from this guess at the other coordinates."""
    rng = np.random.default_rng(0)
    found = []
    for low, high, share, width in zip(_EDGES, _EDGES[1:], _SHARES, widths, strict=False):
        mean, sd, mass = np.r_[centre, logit(share)], np.r_[width, 1], -np.inf
        for _ in range(_ROUNDS):
            z = rng.standard_t(DF, (_POINTS, len(mean)))
            points = mean + sd * z
            with np.errstate(all="ignore"):
                log_w = log_posterior(points) + (DF + 1) / 2 * np.log1p(z**2 / DF).sum(axis=1)
            kept = np.isfinite(log_w) & (points[:, -1] > low) & (points[:, -1] < high)
            if kept.sum() < 30:
                break
            mass = logsumexp(log_w[kept]) + np.log(sd).sum()
            weights = tempered(log_w[kept], 20)[0]
            mean = weights @ points[kept]
            sd = np.sqrt(weights @ (points[kept] - mean) ** 2)
        found.append((mass, mean, sd))
    masses, means, sds = map(np.array, zip(*found, strict=True))
    likely = masses > masses.max() + _NEGLIGIBLE
    return means[likely], sds[likely]
