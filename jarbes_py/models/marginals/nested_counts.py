"""Counts with several rows a study.

In a study of one row, tau_row only adds to the variance of its effect. The other studies need
kernels of their own, whose weights depend on tau_row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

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


@dataclass(frozen=True)
class LoneRows:
    """Studies of one row."""

    rows: np.ndarray
    blocks: Blocks

    terms = 0

    def evidence(self, within: np.ndarray, explained: np.ndarray) -> Evidence:
        return _Widened(evidence_of(self.blocks, of_studies(explained, self.rows)), within[:, None])


@dataclass(frozen=True)
class _Widened:
    of_row: Evidence
    within: np.ndarray  # The variance of a row's effect around its study's.

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return self.of_row.log_density(mean, variance + self.within[..., None])

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows = self.of_row.draw(mean, variance + self.within, rng)
        return draw_effects(rows, self.within, mean, variance, rng)


class Group(NamedTuple):
    studies: np.ndarray
    kernels: LoneRows | Knots | MovingKernels


@dataclass(frozen=True, eq=False)
class NestedCounts(Marginal):
    effects: NestedEffects
    each_row: CountRows
    groups: list[Group]

    @property
    def terms(self) -> int:
        return self.each_row.terms + max(group.kernels.terms for group in self.groups)

    @property
    def is_closed(self) -> bool:
        error = max(group.kernels.blocks.error for group in self.groups)
        return self.each_row.is_closed and error < MOST_ERROR

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        within = draws["tau_row"] ** 2
        return _Joined([(own, kernels.evidence(within, explained)) for own, kernels in self.groups])

    def rows(
        self, draws: Draws, effect: np.ndarray, explained: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        mean, within = effect[:, self.effects.study] + explained, draws["tau_row"][:, None] ** 2
        return self.each_row.given(draws, np.zeros((1, 1))).draw(mean, within, rng)


@dataclass(frozen=True)
class _Joined:
    parts: list[tuple[np.ndarray, Evidence]]  # Some studies, and their evidence.

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return self._in_order(
            part.log_density(of_studies(mean, own), of_studies(variance, own))
            for own, part in self.parts
        )

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._in_order(
            part.draw(of_studies(mean, own), of_studies(variance, own), rng)
            for own, part in self.parts
        )

    def _in_order(self, values: Iterable[np.ndarray]) -> np.ndarray:
        places = np.concatenate([own for own, _ in self.parts]).argsort()
        return np.concatenate(list(values), axis=1)[:, places]


def rows_of_nests(likelihood: Counts, effects: NestedEffects) -> CountRows:
    """Each row on kernels of its own, which reach as far as the rest of its study may pull it."""
    y, se, prior = likelihood.y, likelihood.se, effects.priors["tau"]
    apart = y - effects.pooled(y, se)[0][effects.study]
    # Rows that differ by more than chance are hardly pulled together.
    within = np.clip(np.mean(apart**2 - se**2) / 2, 0, prior.quantile(0.99) ** 2)
    return count_rows(likelihood, prior, range(len(se)), abs(apart) * se / (se**2 + within))


def nested_counts(
    each_row: CountRows, effects: NestedEffects, blocks: tuple[int, ...], varying: tuple[int, ...]
) -> NestedCounts:
    """`varying` are the studies whose rows differ in their covariates."""
    sizes, groups = np.bincount(effects.study), []
    if len(lone := np.flatnonzero(sizes == 1)):
        rows = effects.order[effects.firsts[lone]]
        own = blocks_of_rows([each_row.curves[row] for row in rows], [blocks[j] for j in lone])
        groups.append(Group(lone, LoneRows(rows, own)))
    if len(alike := np.setdiff1d(np.flatnonzero(sizes > 1), varying)):
        groups.append(Group(alike, knots_of(each_row, effects, alike, [blocks[j] for j in alike])))
    if len(moving := np.array(varying)):
        groups.append(Group(moving, moving_kernels(each_row, effects, moving)))
    return NestedCounts(each_row.likelihood, effects, each_row, groups)
