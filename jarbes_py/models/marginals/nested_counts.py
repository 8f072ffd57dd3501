"""Counts with several rows a study.

In a study of one row, tau_row only adds to the variance of its effect. The other studies need
kernels of their own, whose weights depend on tau_row.
"""

from dataclasses import dataclass

import numpy as np

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.likelihoods import Counts
from jarbes_py.models.marginals.counts import (
    MOST_ERROR,
    Blocks,
    CountRows,
    blocks_of_rows,
    count_rows,
    evidence_of,
    of_studies,
)
from jarbes_py.models.marginals.knots import Knots, knots_of
from jarbes_py.models.marginals.moving import MovingKernels, moving_kernels
from jarbes_py.models.marginals.normal import Evidence, Marginal
from jarbes_py.probability.conditionals import draw_effects
from jarbes_py.spec import Draws


@dataclass(frozen=True, eq=False)
class NestedCounts(Marginal):
    effects: NestedEffects
    each_row: CountRows
    lone: np.ndarray  # The studies of one row,
    lone_blocks: Blocks | None  # and their kernels.
    several: np.ndarray  # The other studies,
    kernels: Knots | MovingKernels  # and theirs.

    @property
    def terms(self) -> int:
        return self.each_row.terms + self.kernels.terms

    @property
    def is_closed(self) -> bool:
        errors = (blocks.error for blocks in (self.kernels.blocks, self.lone_blocks) if blocks)
        return self.each_row.is_closed and max(errors) < MOST_ERROR

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        within = draws["tau_row"] ** 2
        several = self.kernels.evidence(within, explained)
        if not self.lone_blocks:
            return several
        rows = self.effects.order[self.effects.firsts[self.lone]]
        lone = evidence_of(self.lone_blocks, of_studies(explained, rows))
        return _WithLoneRows(self, lone, several, within[:, None])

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


def rows_of_nests(likelihood: Counts, effects: NestedEffects) -> CountRows:
    """Each row on kernels of its own, which reach as far as the rest of its study may pull it."""
    y, se, prior = likelihood.y, likelihood.se, effects.priors["tau"]
    apart = y - effects.pooled(y, se)[0][effects.study]
    # Rows that differ by more than chance are hardly pulled together.
    within = np.clip(np.mean(apart**2 - se**2) / 2, 0, prior.quantile(0.99) ** 2)
    return count_rows(likelihood, prior, range(len(se)), abs(apart) * se / (se**2 + within))


def nested_counts(
    each_row: CountRows, effects: NestedEffects, blocks: tuple[int, ...], rows_differ: bool
) -> NestedCounts:
    """`rows_differ` says whether covariates differ within any study."""
    sizes = np.bincount(effects.study)
    lone, several = np.flatnonzero(sizes == 1), np.flatnonzero(sizes > 1)
    curves = [each_row.curves[row] for row in effects.order[effects.firsts[lone]]]
    return NestedCounts(
        each_row.likelihood,
        effects,
        each_row,
        lone,
        blocks_of_rows(curves, [blocks[j] for j in lone]) if curves else None,
        several,
        moving_kernels(each_row, effects, several)
        if rows_differ
        else knots_of(each_row, effects, several, [blocks[j] for j in several]),
    )
