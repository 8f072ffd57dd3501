"""Comparisons whose tolerances come from Monte Carlo error."""

import json
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from jarbes_py.spec import Role
from jarbes_py.summary.convergence import scalars

# Four standard errors for a few comparisons, and five where hundreds are made at once.
FEW, MANY = 4, 5


def reference(name):
    """Expected values from papers, R and long independent runs."""
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def mcse(values):
    """The Monte Carlo error of the mean of draws shaped (chain, draw)."""
    values = np.asarray(values, float)
    return 0.0 if np.ptp(values) == 0 else float(array_stats.mcse(values))


def assert_mean(values, expected, error=0.0, sigmas=FEW, what=""):
    """The draws have this mean, which is itself known to within the standard error `error`."""
    allowed = sigmas * np.hypot(mcse(values), error)
    assert abs(np.mean(values) - expected) <= allowed, (
        f"{what}: {np.mean(values):.5g} is not within {allowed:.2g} of {expected:.5g}"
    )


def assert_matches(fit, parameters):
    """The fit has the means of a reference case's `parameters`."""
    draws = {name: x for name, _, x in scalars(fit.spec, fit.draws, fit.spec.parameters)}
    for name, expected in parameters.items():
        assert_mean(draws[name], expected["mean"], expected["mcse"], what=name)


def disagreements(one, other, names=None):
    """The quantities, study effects included, on which two fits differ beyond chance.

    They are compared by the probability below each quartile, which heavy tails cannot upset.
    """
    chosen = [
        parameter
        for parameter in one.spec.parameters
        if (parameter.name in names if names else parameter.role != Role.CLUSTER)
    ]
    found = []
    pairs = zip(*(scalars(one.spec, fit.draws, chosen) for fit in (one, other)), strict=True)
    for (name, _, a), (_, _, b) in pairs:
        both = np.concatenate([a.ravel(), b.ravel()]).astype(float)
        cuts = [0.5] if np.isin(both, [0, 1]).all() else np.quantile(both, [0.25, 0.5, 0.75])
        for cut in np.unique(cuts):
            below = [(x <= cut + 1e-9 * abs(cut)) * 1.0 for x in (a, b)]
            share = np.mean(both <= cut + 1e-9 * abs(cut))
            # The variance comes from both fits, since one may have seen a rare event too seldom.
            sizes = [array_stats.ess(x, method="mean") if np.ptp(x) else np.nan for x in below]
            if np.isnan(sizes).all():
                sizes = [a.size, b.size]
            sizes = np.nan_to_num(sizes, nan=np.nanmin(sizes))
            allowed = MANY * np.sqrt(share * (1 - share) * np.sum(1 / sizes))
            if abs(below[0].mean() - below[1].mean()) > allowed:
                found.append(
                    f"P({name} <= {cut:.3g}): {below[0].mean():.3f}, {below[1].mean():.3f}"
                )
    return found
