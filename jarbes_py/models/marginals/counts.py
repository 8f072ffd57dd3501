"""Counts, with each study's likelihood written as a sum of normal kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jarbes_py.models.likelihoods.counts import Counts
from jarbes_py.models.marginals.normal import Evidence, Marginal
from jarbes_py.probability.conditionals import draw_categories, draw_effects
from jarbes_py.probability.estimators import Problem
from jarbes_py.probability.few_kernels import few_kernels
from jarbes_py.probability.kernels import Curve, Kernels, approximate, lattice, one_kernel
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws

MOST_ERROR = 0.05  # Of a likelihood's peak. The usual is below 0.01, and averages out.
_MOST_CONFLICT = 8  # In SEs.
_MARGIN = 5  # A likelihood is followed so many SEs past its conflict with the rest.
_MOST_SHARED = 300  # Kernels. Beyond that, a few for each study cost less.


@dataclass(frozen=True)
class Blocks:
    """The kernels of all studies. Those of one block share theirs.

    A study whose likelihood is nearly normal is a block of one kernel. Such blocks come last.
    """

    centre: np.ndarray
    width: np.ndarray
    owner: np.ndarray  # For each kernel, a study of its block.
    first: np.ndarray  # For each study, its block's first kernel,
    size: np.ndarray  # and their number.
    weight: np.ndarray  # By version of the likelihoods, study and kernel of its block.
    log_peak: np.ndarray  # By version and study.
    error: float

    @cached_property
    def summed(self) -> np.ndarray:
        """The studies that need a sum of kernels."""
        return np.flatnonzero(self.size > 1)

    @cached_property
    def is_shared(self) -> bool:
        """Whether those are all in one block."""
        return not self.first[self.summed].any()

    def index(self, studies: np.ndarray) -> np.ndarray:
        """The kernel that each of their weights belongs to."""
        first = self.first[studies, None]
        return np.minimum(first + np.arange(self.weight.shape[-1]), len(self.centre) - 1)


@dataclass(frozen=True)
class KernelEvidence:
    blocks: Blocks
    weight: np.ndarray  # By draw, summed study and kernel.
    log_peak: np.ndarray
    explained: np.ndarray

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        blocks = self.blocks
        mean = of_studies(mean + self.explained[..., None], blocks.owner)
        variance = of_studies(variance, blocks.owner)
        values = smoothed(blocks.centre[:, None] - mean, blocks.width[:, None], variance)
        sums, summed = values[:, blocks.first], blocks.summed
        if blocks.is_shared:
            sums[:, summed] = self.weight @ values[:, : self.weight.shape[-1]]
        else:
            sums[:, summed] = (self.weight[:, :, None] @ values[:, blocks.index(summed)])[:, :, 0]
        return np.log(sums + 1e-300) + self.log_peak[..., None]

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        blocks, summed, mean = self.blocks, self.blocks.summed, mean + self.explained
        # These are by kernel, draw and study.
        index = blocks.index(summed[:1] if blocks.is_shared else summed).T[:, None].copy()
        level, spread = of_studies(mean, summed), of_studies(variance, summed)
        values = smoothed(blocks.centre[index] - level, blocks.width[index], spread)
        picked = np.tile(blocks.first, (len(mean), 1))
        terms = np.multiply(values, self.weight.transpose(2, 0, 1), order="C")
        picked[:, summed] += draw_categories(terms, rng)
        centre, width = blocks.centre[picked], blocks.width[picked]
        return draw_effects(centre, width**2, mean, variance, rng) - self.explained


def of_studies(values: np.ndarray, studies: np.ndarray) -> np.ndarray:
    """Studies run along the second axis, unless one value there serves all."""
    return values if values.shape[1] == 1 else values.take(studies, 1)


def smoothed(gap: np.ndarray, width: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The mean of a kernel over a normal distribution."""
    # These arrays are large, and new ones cost more than the arithmetic.
    root = width**2 + variance
    np.divide(width, np.sqrt(root, out=root), out=root)
    values = gap * root
    values *= values
    values *= -0.5 / width**2
    np.exp(values, out=values)
    values *= root
    return values


@dataclass(frozen=True, eq=False)
class CountRows(Marginal):
    curves: list[Curve]
    blocks: Blocks
    conflict: float  # The most SEs by which the model may hold a study's effect from its data.

    @property
    def terms(self) -> int:
        return 1 + len(self.blocks.centre) // len(self.blocks.first) + self.blocks.size.max() // 8

    @property
    def is_closed(self) -> bool:
        return self.blocks.error < MOST_ERROR and self.conflict < _MOST_CONFLICT

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        return evidence_of(self.blocks, explained)


def evidence_of(blocks: Blocks, explained: np.ndarray) -> KernelEvidence:
    return KernelEvidence(blocks, blocks.weight[:, blocks.summed], blocks.log_peak, explained)


def count_rows(
    likelihood: Counts,
    prior_tau: Prior | None,
    blocks: Sequence[int],
    pull: np.ndarray | None = None,
) -> CountRows:
    """`pull` is how many SEs from its data a row's effect may lie for other reasons."""
    y, se = likelihood.y, likelihood.se
    conflict = conflicts(y, se, prior_tau)
    sds = conflict if pull is None else np.maximum(conflict, pull)
    sds = np.minimum(sds, _MOST_CONFLICT) + _MARGIN
    curves = list(map(Curve, likelihood.log_likelihoods, y, se, sds**2 / 2, strict=True))
    return CountRows(likelihood, curves, blocks_of_rows(curves, blocks), conflict.max())


def conflicts(y: np.ndarray, se: np.ndarray, prior_tau: Prior | None) -> np.ndarray:
    """By how many SEs a random-effects model holds each effect from its data."""
    problem = Problem.of(y, se)
    tau2 = min(problem.tau2("DL"), prior_tau.quantile(0.99) ** 2 if prior_tau else np.inf)
    return abs(y - problem.at(tau2).coefficients[0]) * se / (se**2 + tau2)


def blocks_of_rows(curves: list[Curve], blocks: Sequence[int]) -> Blocks:
    alone = {j: fit for j, curve in enumerate(curves) if (fit := one_kernel(curve))}
    return in_blocks([[curve] for curve in curves], blocks, alone)


def in_blocks(
    curves: list[list[Curve]], blocks: Sequence[int], alone: dict[int, Kernels]
) -> Blocks:
    """`curves` holds the same number of versions of each study's likelihood.

    The studies in `alone` have their one kernel already.
    """
    members: dict[int, list[int]] = {}
    for study, block in enumerate(blocks):
        if study not in alone:
            members.setdefault(block, []).append(study)
    groups = [[x for j in own for x in curves[j]] for own in members.values()]
    if any(len(x) > len(curves[0]) and len(lattice(x)[0]) > _MOST_SHARED for x in groups):
        return in_blocks(curves, range(len(curves)), alone)
    single = [k for k, group in enumerate(groups) if len(group) == 1]
    few = {single[j]: fit for j, fit in few_kernels([groups[k][0] for k in single]).items()}
    fits = [*(few.get(k) or approximate(x) for k, x in enumerate(groups)), *alone.values()]
    studies = [*members.values(), *([study] for study in alone)]
    sizes = np.array([len(fit.centre) for fit in fits])
    weight = np.zeros((len(curves), len(curves[0]), sizes.max()))
    log_peak, place = np.zeros(weight.shape[:2]), np.zeros(len(curves), int)
    for block, (own, fit, size) in enumerate(zip(studies, fits, sizes, strict=True)):
        weight[own, :, :size] = fit.weight.reshape(len(own), -1, size)
        log_peak[own], place[own] = fit.log_peak.reshape(len(own), -1), block
    return Blocks(
        centre=np.concatenate([fit.centre for fit in fits]),
        width=np.concatenate([fit.width for fit in fits]),
        owner=np.repeat([own[0] for own in studies], sizes),
        first=(sizes.cumsum() - sizes)[place],
        size=sizes[place],
        weight=weight.swapaxes(0, 1),
        log_peak=log_peak.T,
        error=max(fit.error for fit in fits),
    )
