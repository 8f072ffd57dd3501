"""Studies with several rows of counts, whose covariates differ between those rows.

A study's likelihood then changes with the slopes as well as with tau_row, and no table can hold
it. So its kernels move with the mean and SD that normal rows would give, and their weights are
found afresh in each draw, from the product of the rows' likelihoods at the kernels' centres.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.marginals.counts import (
    Blocks,
    CountRows,
    KernelEvidence,
    conflicts,
    smoothed,
)

# These are in SDs of a study, except the spacing, which is in widths.
_WIDTH, _SPACING, _GROWTH, _LEAST_FINE, _REACH = 0.5, 1.4, 0.25, 3.5, 22


@dataclass(frozen=True)
class RowKernels:
    """Those of some rows, one row after another."""

    centre: np.ndarray
    width: np.ndarray
    weight: np.ndarray
    row: np.ndarray
    firsts: np.ndarray  # Where each row's begin.


@dataclass(frozen=True)
class MovingKernels:
    rows: np.ndarray  # Study by study.
    study: np.ndarray  # Of each of those, from 0.
    y: np.ndarray
    se: np.ndarray
    of_rows: RowKernels
    log_peak: np.ndarray  # The sum of each study's rows'.
    centre: np.ndarray  # Of a study's kernels, in its SDs,
    width: np.ndarray  # and their widths.

    # Each step multiplies the weights by this power of the likelihood over their sum of kernels
    # (Richardson 1972). A power of 2 gets there sooner, and 1 settles it.
    steps = (2, 2, 2, 1, 1)
    tiny_power = 100  # A tenth to this power is added to likelihoods, so that none is 0.

    @cached_property
    def firsts(self) -> np.ndarray:
        """Where each study's rows begin."""
        return np.flatnonzero(np.diff(self.study, prepend=-1))

    @property
    def terms(self) -> int:
        return len(self.centre)

    @cached_property
    def blocks(self) -> Blocks:
        """In each study's SDs, and as yet without weights."""
        count, size = len(self.firsts), len(self.centre)
        return Blocks(
            centre=np.tile(self.centre, count),
            width=np.tile(self.width, count),
            owner=np.repeat(np.arange(count), size),
            first=size * np.arange(count),
            size=np.full(count, size),
            weight=np.empty((0, count, size)),
            log_peak=np.empty((0, count)),
            error=self._error(),
        )

    def basis(self, places: np.ndarray) -> np.ndarray:
        """By kernel and place."""
        return np.exp(-0.5 * ((places - self.centre[:, None]) / self.width[:, None]) ** 2)

    def evidence(self, within: np.ndarray, explained: np.ndarray) -> _Moved:
        location, stretch, logs = self._at(self.centre, within, explained[:, self.rows])
        top = logs.max(axis=-1)
        weight = self._weights(np.exp(logs - top[..., None]))
        standard = KernelEvidence(self.blocks, weight, top + self.log_peak, np.zeros((1, 1)))
        return _Moved(standard, location, stretch)

    def _at(
        self, places: np.ndarray, within: np.ndarray, explained: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By draw and study: the mean, the SD, and the log-likelihood so many SDs from the mean."""
        own, precision = self.of_rows, 1 / (self.se**2 + within[:, None])
        information = np.add.reduceat(precision, self.firsts, 1)
        location = np.add.reduceat(precision * (self.y - explained), self.firsts, 1) / information
        stretch = information**-0.5
        gap = stretch[:, self.study[own.row], None] * places
        gap += ((location[:, self.study] + explained)[:, own.row] - own.centre)[..., None]
        values = smoothed(gap, own.width[:, None], within[:, None, None])
        values *= own.weight[:, None]
        by_row = np.log(np.add.reduceat(values, own.firsts, 1) + 0.1**self.tiny_power)
        return location, stretch, np.add.reduceat(by_row, self.firsts, 1)

    def _weights(self, likelihood: np.ndarray) -> np.ndarray:
        basis, tiny = self.basis(self.centre), 0.1**self.tiny_power
        likelihood = likelihood + tiny
        weight = likelihood / basis.sum(axis=0)
        for power in self.steps:
            weight *= (likelihood / (weight @ basis + tiny)) ** power
        return weight

    def _error(self) -> float:
        """Where the rows agree and tau_row is 0, which makes a study's likelihood sharpest."""
        places = np.r_[self.centre, (self.centre[1:] + self.centre[:-1]) / 2]
        (logs,) = self._at(places, np.zeros(1), self.y[None])[2]
        true = np.exp(logs - logs.max(axis=1, keepdims=True))
        gaps = self._weights(true[:, : len(self.centre)]) @ self.basis(places) - true
        return abs(gaps[:, abs(places) < _REACH / 2]).max()


@dataclass(frozen=True)
class _Moved:
    """Evidence on the effect as (effect - location) / stretch, both by draw and study."""

    standard: KernelEvidence
    location: np.ndarray
    stretch: np.ndarray

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        location, stretch = self.location[..., None], self.stretch[..., None]
        return self.standard.log_density((mean - location) / stretch, variance / stretch**2)

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        mean, variance = (mean - self.location) / self.stretch, variance / self.stretch**2
        return self.location + self.stretch * self.standard.draw(mean, variance, rng)


def moving_kernels(
    each_row: CountRows, effects: NestedEffects, studies: np.ndarray
) -> MovingKernels:
    y, se, blocks = each_row.likelihood.y, each_row.likelihood.se, each_row.blocks
    rows = effects.order[np.isin(effects.study[effects.order], studies)]
    study = np.searchsorted(studies, effects.study[rows])
    conflict = conflicts(*effects.pooled(y, se), effects.priors["tau"])[studies].max()
    centre, width = _lattice(np.clip(conflict + 1.5, _LEAST_FINE, _REACH / 2))
    log_peak = np.bincount(study, blocks.log_peak[0, rows])
    of_rows = _row_kernels(blocks, rows)
    return MovingKernels(rows, study, y[rows], se[rows], of_rows, log_peak, centre, width)


def _row_kernels(blocks: Blocks, rows: np.ndarray) -> RowKernels:
    weight = blocks.weight[0, rows]
    used = weight > 0
    used[:, :2] |= used.sum(axis=1, keepdims=True) < 2  # JAGS cannot multiply a matrix of one row.
    index, row = blocks.index(rows)[used], used.nonzero()[0]
    firsts = np.searchsorted(row, np.arange(len(rows)))
    return RowKernels(blocks.centre[index], blocks.width[index], weight[used], row, firsts)


def _lattice(fine: float) -> tuple[np.ndarray, np.ndarray]:
    """Centres and widths. The widths grow beyond `fine`."""
    centres, widths = [0.0], [_WIDTH]
    while centres[-1] < _REACH:
        halfway = centres[-1] + _SPACING * widths[-1] / 2
        centres.append(centres[-1] + _SPACING * (_WIDTH + _GROWTH * max(halfway - fine, 0)))
        widths.append(_WIDTH + _GROWTH * max(centres[-1] - fine, 0))
    return np.r_[-np.array(centres[:0:-1]), centres], np.r_[widths[:0:-1], widths]
