"""Studies with several rows of counts, whose covariates are the same in every row.

With its rows' own effects integrated out, a study's likelihood depends on tau_row. It is expanded
in kernels at a series of knots of tau_row, and interpolated between them.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from jarbes_py.models.defaults import tidy
from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.marginals.counts import (
    Blocks,
    CountRows,
    KernelEvidence,
    in_blocks,
    of_studies,
    smoothed,
)
from jarbes_py.probability.kernels import REACH, Curve

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_KNOT_STEP = 0.5
_UNLIKELY, _NEGLIGIBLE = 6, 25  # Differences of log-likelihoods.


@dataclass(frozen=True)
class Knots:
    """Kernels whose weights depend on the position log(1 + tau_row^2 / floor)."""

    rows: np.ndarray  # One of each study.
    floor: float  # The variance of the most precise row.
    positions: np.ndarray  # Those at which `blocks` has weights.
    blocks: Blocks
    log_peak: CubicSpline  # Of each study, at any position.

    terms = 8

    def evidence(self, within: np.ndarray, explained: np.ndarray) -> KernelEvidence:
        position = np.minimum(np.nan_to_num(np.log1p(within / self.floor)), self.log_peak.x[-1])
        place = np.interp(position, self.positions, np.arange(len(self.positions)))
        knot, table = place.astype(int), self.blocks.weight
        weight = np.diff(table, axis=0, append=0)[knot]
        weight *= (place - knot)[:, None, None]
        weight += table[knot]
        explained = of_studies(explained, self.rows)
        return KernelEvidence(self.blocks, weight, self.log_peak(position), explained)


def knots_of(
    each_row: CountRows, effects: NestedEffects, studies: np.ndarray, blocks: list[int]
) -> Knots:
    from scipy.interpolate import CubicSpline

    y, se = each_row.likelihood.y, each_row.likelihood.se
    floor = tidy(se[np.isin(effects.study, studies)].min() ** 2, 2)
    most = min(REACH / 3, effects.priors["tau"].quantile(1 - 1e-6)) ** 2
    positions = _KNOT_STEP * np.arange(max(np.log1p(most / floor) / _KNOT_STEP + 2, 3))
    within = floor * np.expm1(positions)
    members = np.split(effects.order, effects.firsts[1:])
    own = [partial(_study_log_likelihood, each_row.blocks, members[j]) for j in studies]
    centres = effects.pooled(y, se)[0][studies]
    # These are by study and position.
    sds = effects.sums(1 / (se**2 + within[:, None])).T[studies] ** -0.5
    heights = np.array([own[j](within, np.full(len(within), x)) for j, x in enumerate(centres)])
    kept = _needed(np.sum(heights + np.log(sds), axis=0))
    # At knots that a study's rows rule out, the shape of its likelihood does not matter.
    firsts = np.argmax(heights > heights.max(axis=1, keepdims=True) - _NEGLIGIBLE, axis=1)
    used = np.maximum(kept, firsts[:, None])
    curves = [
        [Curve(partial(own[j], within[[q]]), centre, sds[j, q], 13) for q in used[j]]
        for j, centre in enumerate(centres)
    ]
    found = in_blocks(curves, blocks, {})
    above = found.log_peak.T - np.take_along_axis(heights, used, axis=1)
    log_peak = heights + [np.interp(positions, positions[kept], x) for x in above]
    rows = effects.order[effects.firsts[studies]]
    return Knots(rows, floor, positions[kept], found, CubicSpline(positions, log_peak.T))


def _needed(log_likelihood: np.ndarray) -> np.ndarray:
    """Each position around the likely ones, and every third of those that are merely possible."""
    fall = log_likelihood.max() - log_likelihood
    likely = np.convolve(fall < _UNLIKELY, np.ones(3))[1:-1] > 0
    likely[:3] |= likely.sum() < 3  # JAGS cannot index a single span.
    return np.flatnonzero(likely | (fall < _NEGLIGIBLE) & (np.arange(len(fall)) % 3 == 0))


def _study_log_likelihood(
    blocks: Blocks, rows: np.ndarray, within: np.ndarray, effect: np.ndarray
) -> np.ndarray:
    """At each effect. There is one variance `within` for each, or one for all."""
    index = blocks.index(rows)
    centre, width = blocks.centre[index], blocks.width[index]
    values = smoothed(effect[:, None, None] - centre, width, within[:, None, None])
    sums = np.vecdot(values, blocks.weight[0, rows])
    return np.log(sums + 1e-300).sum(axis=1) + blocks.log_peak[0, rows].sum()
