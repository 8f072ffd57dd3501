"""Counts with several rows a study.

With its rows' own effects integrated out, a study's likelihood depends on tau_row. It is expanded
in kernels at a series of knots of tau_row, and interpolated between them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import logsumexp

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.likelihoods.counts import Counts
from jarbes_py.models.marginals.counts import (
    MOST_ERROR,
    Blocks,
    CountRows,
    KernelEvidence,
    count_rows,
    in_blocks,
    smoothed,
)
from jarbes_py.models.marginals.normal import Evidence, Marginal, NormalNests
from jarbes_py.probability.conditionals import normal_log_density
from jarbes_py.probability.kernels import REACH, Curve
from jarbes_py.spec import Draws

KNOT_STEP = 0.5  # In the log of tau_row^2 plus the variance of the most precise row.
_NEGLIGIBLE = 25  # A difference of log-likelihoods.
_POINTS, _POINT_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True, eq=False)
class NestedCounts(Marginal):
    effects: NestedEffects
    each_row: CountRows
    floor: float  # The variance of the most precise row.
    blocks: Blocks | None  # None where covariates differ within a study.

    @property
    def terms(self) -> int:
        return 8 if self.blocks else 15 * self.each_row.terms

    @property
    def is_closed(self) -> bool:
        return self.blocks is not None and self.blocks.error < MOST_ERROR

    @cached_property
    def log_peak(self) -> Callable[[np.ndarray], np.ndarray]:
        """Of each study, at any position among the knots."""
        from scipy.interpolate import CubicSpline

        assert self.blocks
        return CubicSpline(np.arange(len(self.blocks.log_peak)), self.blocks.log_peak)

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        if self.blocks is None:
            return _Quadrature(self, draws, explained)
        table = self.blocks.weight
        position = np.log1p(draws["tau_row"] ** 2 / self.floor) / KNOT_STEP
        position = np.minimum(np.nan_to_num(position), len(table) - 1.001)
        knot, part = position.astype(int), (position % 1)[:, None, None]
        weight = (1 - part) * table[knot] + part * table[knot + 1]
        if explained.shape[1] > 1:
            explained = explained[:, self.effects.order[self.effects.firsts]]
        return KernelEvidence(self.blocks, weight, self.log_peak(position), explained)

    def rows(
        self, draws: Draws, effect: np.ndarray, explained: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        mean, within = effect[:, self.effects.study] + explained, draws["tau_row"][:, None] ** 2
        return self.each_row.given(draws, np.zeros((1, 1))).draw(mean, within, rng)


@dataclass(frozen=True)
class _Quadrature:
    """Gauss-Hermite, around the posterior that a normal likelihood would give."""

    marginal: NestedCounts
    draws: Draws
    explained: np.ndarray

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        effects, draws = self.marginal.effects, self.draws
        rough = NormalNests(self.marginal.likelihood, effects).given(draws, self.explained)
        y, noise = rough.y[..., None], 1.5 * rough.noise[..., None]  # type: ignore[attr-defined]
        variance = np.maximum(variance, 1e-12 * noise)
        trust = variance / (variance + noise)
        centre, sd = mean + trust * (y - mean), np.sqrt(trust * noise)
        rows, terms = self.marginal.each_row.given(draws, self.explained), []
        for z, weight in zip(_POINTS, _POINT_WEIGHTS, strict=True):
            effect = centre + sd * z
            own = rows.log_density(effect[:, effects.study], draws["tau_row"][:, None, None] ** 2)
            prior = normal_log_density(effect - mean, variance)
            terms.append(effects.sums(own) + prior + np.log(weight * sd) + z * z / 2)
        return logsumexp(terms, axis=0)

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        raise LookupError("Only a script that keeps the studies' effects can sample this model.")


def nested_counts(
    likelihood: Counts, effects: NestedEffects, blocks: tuple[int, ...] | None
) -> NestedCounts:
    y, se, study = likelihood.y, likelihood.se, effects.study
    information = np.bincount(study, se**-2)
    centres = np.bincount(study, y / se**2) / information
    apart = abs(y - centres[study]) / se
    each_row = count_rows(likelihood, effects.priors["tau"], range(len(y)), apart)
    floor = float(f"{se.min() ** 2:.2g}")
    if blocks is None:
        return NestedCounts(likelihood, effects, each_row, floor, None)

    most = min(REACH / 3, effects.priors["tau"].quantile(1 - 1e-6)) ** 2
    knots = floor * np.expm1(KNOT_STEP * np.arange(np.log1p(most / floor) / KNOT_STEP + 2))
    members = np.split(effects.order, effects.firsts[1:])
    own = [partial(_study_log_likelihood, each_row.blocks, rows) for rows in members]
    # These are by study and knot.
    sds = effects.sums(1 / (se**2 + knots[:, None])).T ** -0.5
    heights = np.array([own[j](knots, np.full(len(knots), x)) for j, x in enumerate(centres)])
    # Many studies rule a large tau_row out, and then the knots can end early.
    total = np.sum(heights + np.log(sds), axis=0)
    heights = heights[:, : np.flatnonzero(total > total.max() - 3 * _NEGLIGIBLE)[-1] + 4]
    # At knots that a study's rows rule out, the shape of its likelihood does not matter.
    firsts = np.argmax(heights > heights.max(axis=1, keepdims=True) - _NEGLIGIBLE, axis=1)
    used = np.maximum(np.arange(heights.shape[1]), firsts[:, None])
    curves = [
        [Curve(partial(own[j], knots[[q]]), centre, sds[j, q], 13) for q in used[j]]
        for j, centre in enumerate(centres)
    ]
    found = in_blocks(curves, blocks)
    found.log_peak[:] += (heights - np.take_along_axis(heights, used, axis=1)).T
    return NestedCounts(likelihood, effects, each_row, floor, found)


def _study_log_likelihood(
    blocks: Blocks, rows: np.ndarray, within: np.ndarray, effect: np.ndarray
) -> np.ndarray:
    """At each effect. There is one variance `within` for each, or one for all."""
    index = blocks.index[rows]
    centre, width = blocks.centre[index], blocks.width[index]
    values = smoothed(effect[:, None, None] - centre, width, within[:, None, None])
    sums = np.vecdot(values, blocks.weight[0, rows])
    return np.log(sums + 1e-300).sum(axis=1) + blocks.log_peak[0, rows].sum()
