"""Counts with several rows a study.

With its rows' own effects integrated out, a study's likelihood depends on tau_row. It is expanded
in kernels at a series of knots of tau_row, and interpolated between them. A lone row needs no
knots: tau_row only adds to the variance of its effect.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from jarbes_py.models.defaults import tidy
from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.likelihoods import Counts, Likelihood
from jarbes_py.models.marginals.counts import (
    MOST_ERROR,
    Blocks,
    CountRows,
    KernelEvidence,
    blocks_of_rows,
    count_rows,
    evidence_of,
    in_blocks,
    of_studies,
    smoothed,
)
from jarbes_py.models.marginals.normal import Evidence, Marginal, NormalNests
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.probability.kernels import REACH, Curve
from jarbes_py.spec import Draws

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_KNOT_STEP = 0.5
_UNLIKELY, _NEGLIGIBLE = 6, 25  # Differences of log-likelihoods.
_POINTS, _POINT_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Table:
    """Kernels whose weights depend on the position log(1 + tau_row^2 / floor)."""

    floor: float  # The variance of the most precise row.
    knots: np.ndarray  # The positions at which `blocks` has weights.
    blocks: Blocks
    log_peak: "CubicSpline"  # Of each study, at any position.

    def evidence(self, within: np.ndarray, explained: np.ndarray) -> KernelEvidence:
        position = np.minimum(np.nan_to_num(np.log1p(within / self.floor)), self.log_peak.x[-1])
        place = np.interp(position, self.knots, np.arange(len(self.knots)))
        knot, table = place.astype(int), self.blocks.weight
        weight = np.diff(table, axis=0, append=0)[knot]
        weight *= (place - knot)[:, None, None]
        weight += table[knot]
        return KernelEvidence(self.blocks, weight, self.log_peak(position), explained)


@dataclass(frozen=True, eq=False)
class NestedCounts(Marginal):
    effects: NestedEffects
    each_row: CountRows
    lone: np.ndarray  # The studies of one row,
    several: np.ndarray  # and the others.
    table: Table | None = None  # Theirs. None where covariates differ within a study.
    lone_blocks: Blocks | None = None

    @property
    def terms(self) -> int:
        return self.each_row.terms * (1 if self.table else 15)

    @property
    def is_closed(self) -> bool:
        if not self.table:
            return False
        errors = (blocks.error for blocks in (self.table.blocks, self.lone_blocks) if blocks)
        return self.each_row.is_closed and max(errors) < MOST_ERROR

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        if self.table is None:
            return _Quadrature(self, draws, explained)
        if explained.shape[1] > 1:
            explained = explained[:, self.effects.order[self.effects.firsts]]
        several = self.table.evidence(draws["tau_row"] ** 2, of_studies(explained, self.several))
        if not self.lone_blocks:
            return several
        lone = evidence_of(self.lone_blocks, of_studies(explained, self.lone))
        return _WithLoneRows(self, lone, several, draws["tau_row"][:, None] ** 2)

    def rows(
        self, draws: Draws, effect: np.ndarray, explained: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        mean, within = effect[:, self.effects.study] + explained, draws["tau_row"][:, None] ** 2
        return self.each_row.given(draws, np.zeros((1, 1))).draw(mean, within, rng)


@dataclass(frozen=True)
class _WithLoneRows:
    marginal: NestedCounts
    lone: Evidence
    several: Evidence
    within: np.ndarray  # The variance of a row's effect around its study's.

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        lone, several = self.marginal.lone, self.marginal.several
        return self._joined(
            self.lone.log_density(
                of_studies(mean, lone), of_studies(variance, lone) + self.within[..., None]
            ),
            self.several.log_density(of_studies(mean, several), of_studies(variance, several)),
        )

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        lone, several = self.marginal.lone, self.marginal.several
        level, between = of_studies(mean, lone), of_studies(variance, lone)
        rows = self.lone.draw(level, between + self.within, rng)
        return self._joined(
            draw_effects(rows, self.within, level, between, rng),
            self.several.draw(of_studies(mean, several), of_studies(variance, several), rng),
        )

    def _joined(self, lone: np.ndarray, several: np.ndarray) -> np.ndarray:
        places = np.r_[self.marginal.lone, self.marginal.several].argsort()
        return np.concatenate([lone, several], axis=1)[:, places]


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


def _centres(likelihood: Likelihood, effects: NestedEffects) -> np.ndarray:
    weight = likelihood.se**-2
    return np.bincount(effects.study, weight * likelihood.y) / np.bincount(effects.study, weight)


def rows_of_nests(likelihood: Counts, effects: NestedEffects) -> CountRows:
    """Each row on kernels of its own, which reach as far as the rest of its study may pull it."""
    se, prior = likelihood.se, effects.priors["tau"]
    apart = likelihood.y - _centres(likelihood, effects)[effects.study]
    # Rows that differ by more than chance are hardly pulled together.
    within = np.clip(np.mean(apart**2 - se**2) / 2, 0, prior.quantile(0.99) ** 2)
    return count_rows(likelihood, prior, range(len(se)), abs(apart) * se / (se**2 + within))


def nested_counts(
    each_row: CountRows, effects: NestedEffects, blocks: tuple[int, ...] | None
) -> NestedCounts:
    likelihood, sizes = each_row.likelihood, np.bincount(effects.study)
    lone, several = np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)
    found = NestedCounts(likelihood, effects, each_row, lone, several)
    if blocks is None:
        return found
    curves = [each_row.curves[row] for row in effects.order[effects.firsts[lone]]]
    return replace(
        found,
        table=_table(found, [blocks[j] for j in several]),
        lone_blocks=blocks_of_rows(curves, [blocks[j] for j in lone]) if curves else None,
    )


def _table(marginal: NestedCounts, blocks: list[int]) -> Table:
    from scipy.interpolate import CubicSpline

    likelihood, effects, several = marginal.likelihood, marginal.effects, marginal.several
    floor = tidy(likelihood.se[np.isin(effects.study, several)].min() ** 2, 2)
    most = min(REACH / 3, effects.priors["tau"].quantile(1 - 1e-6)) ** 2
    positions = _KNOT_STEP * np.arange(max(np.log1p(most / floor) / _KNOT_STEP + 2, 3))
    knots = floor * np.expm1(positions)
    members = np.split(effects.order, effects.firsts[1:])
    own = [partial(_study_log_likelihood, marginal.each_row.blocks, members[j]) for j in several]
    centres = _centres(likelihood, effects)[several]
    # These are by study and knot.
    sds = effects.sums(1 / (likelihood.se**2 + knots[:, None])).T[several] ** -0.5
    heights = np.array([own[j](knots, np.full(len(knots), x)) for j, x in enumerate(centres)])
    kept = _knots_needed(np.sum(heights + np.log(sds), axis=0))
    # At knots that a study's rows rule out, the shape of its likelihood does not matter.
    firsts = np.argmax(heights > heights.max(axis=1, keepdims=True) - _NEGLIGIBLE, axis=1)
    used = np.maximum(kept, firsts[:, None])
    curves = [
        [Curve(partial(own[j], knots[[q]]), centre, sds[j, q], 13) for q in used[j]]
        for j, centre in enumerate(centres)
    ]
    found = in_blocks(curves, blocks, {})
    above = found.log_peak.T - np.take_along_axis(heights, used, axis=1)
    log_peak = heights + [np.interp(positions, positions[kept], x) for x in above]
    return Table(floor, positions[kept], found, CubicSpline(positions, log_peak.T))


def _knots_needed(log_likelihood: np.ndarray) -> np.ndarray:
    """Each one around the likely values of tau_row, and every third where it is merely possible."""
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
