"""Counts, with each study's likelihood written as a sum of normal kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jarbes_py.models.likelihoods.counts import Counts
from jarbes_py.models.marginals.normal import Evidence, Marginal
from jarbes_py.probability.conditionals import draw_categories, draw_effects
from jarbes_py.probability.estimators import Problem
from jarbes_py.probability.kernels import Curve, approximate, lattice
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws

MOST_ERROR = 0.05  # Of a likelihood's peak. The usual is below 0.01, and averages out.
_MOST_CONFLICT = 8  # In SEs.
_MOST_SHARED = 300  # Kernels. Beyond that, a few for each study cost less.


@dataclass(frozen=True)
class Blocks:
    """The kernels of all studies. Those of one block share theirs."""

    centre: np.ndarray
    width: np.ndarray
    owner: np.ndarray  # For each kernel, a study of its block.
    first: np.ndarray  # For each study, its block's first kernel,
    size: np.ndarray  # and their number.
    weight: np.ndarray  # By version of the likelihoods, study and kernel of its block.
    log_peak: np.ndarray  # By version and study.
    error: float

    @property
    def is_shared(self) -> bool:
        return not self.first.any()

    @cached_property
    def index(self) -> np.ndarray:
        """The kernel that each weight belongs to. It has one row if all share one block."""
        first = self.first[:1] if self.is_shared else self.first
        return np.minimum(first[:, None] + np.arange(self.weight.shape[-1]), len(self.centre) - 1)


@dataclass(frozen=True)
class KernelEvidence:
    blocks: Blocks
    weight: np.ndarray  # By draw, study and kernel.
    log_peak: np.ndarray
    explained: np.ndarray

    def log_density(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        blocks = self.blocks
        mean, variance = (
            x if x.shape[1] == 1 else x[:, blocks.owner]
            for x in (mean + self.explained[..., None], variance)
        )
        values = smoothed(blocks.centre[:, None] - mean, blocks.width[:, None], variance)
        if blocks.is_shared:
            sums = self.weight @ values
        else:
            sums = (self.weight[:, :, None] @ values[:, blocks.index])[:, :, 0]
        return np.log(sums + 1e-300) + self.log_peak[..., None]

    def draw(self, mean: np.ndarray, variance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        index, mean = self.blocks.index, mean + self.explained
        centre, width = self.blocks.centre[index], self.blocks.width[index]
        values = smoothed(centre - mean[..., None], width, variance[..., None])
        picked = self.blocks.first + draw_categories(self.weight * values, rng)
        centre, width = self.blocks.centre[picked], self.blocks.width[picked]
        return draw_effects(centre, width**2, mean, variance, rng) - self.explained


def smoothed(gap: np.ndarray, width: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The mean of a kernel over a normal distribution."""
    total = width**2 + variance
    return np.exp(gap * gap * (-0.5 / total)) * (width / np.sqrt(total))


@dataclass(frozen=True, eq=False)
class CountRows(Marginal):
    blocks: Blocks
    conflict: float  # The most SEs by which the model may hold a study's effect from its data.

    @property
    def terms(self) -> int:
        return 1 + len(self.blocks.centre) // len(self.blocks.first) + self.blocks.size.max() // 8

    @property
    def is_closed(self) -> bool:
        return self.blocks.error < MOST_ERROR and self.conflict < _MOST_CONFLICT

    def given(self, draws: Draws, explained: np.ndarray) -> Evidence:
        return KernelEvidence(self.blocks, self.blocks.weight, self.blocks.log_peak, explained)


def count_rows(
    likelihood: Counts,
    prior_tau: Prior | None,
    blocks: Sequence[int],
    pull: np.ndarray | None = None,
) -> CountRows:
    """`pull` is how many SEs from its data a row's effect may lie for other reasons."""
    y, se = likelihood.y, likelihood.se
    problem = Problem.of(y, se)
    tau2 = min(problem.tau2("DL"), prior_tau.quantile(0.99) ** 2 if prior_tau else np.inf)
    conflict = abs(y - problem.at(tau2).coefficients[0]) * se / (se**2 + tau2)
    sds = np.minimum(conflict if pull is None else np.maximum(conflict, pull), _MOST_CONFLICT) + 5
    curves = map(Curve, likelihood.log_likelihoods, y, se, sds**2 / 2)
    found = in_blocks([[curve] for curve in curves], blocks)
    return CountRows(likelihood, found, conflict.max())


def in_blocks(curves: list[list[Curve]], blocks: Sequence[int]) -> Blocks:
    """`curves` holds the same number of versions of each study's likelihood."""
    members: dict[int, list[int]] = {}
    for study, block in enumerate(blocks):
        members.setdefault(block, []).append(study)
    groups = [[x for j in own for x in curves[j]] for own in members.values()]
    if len(groups) < len(curves) and max(len(lattice(x)[0]) for x in groups) > _MOST_SHARED:
        return in_blocks(curves, range(len(curves)))
    fits = [approximate(group) for group in groups]
    sizes = np.array([len(fit.centre) for fit in fits])
    weight = np.zeros((len(curves), len(curves[0]), sizes.max()))
    log_peak = np.zeros(weight.shape[:2])
    for own, fit, size in zip(members.values(), fits, sizes, strict=True):
        weight[own, :, :size] = fit.weight.reshape(len(own), -1, size)
        log_peak[own] = fit.log_peak.reshape(len(own), -1)
    return Blocks(
        centre=np.concatenate([fit.centre for fit in fits]),
        width=np.concatenate([fit.width for fit in fits]),
        owner=np.repeat([own[0] for own in members.values()], sizes),
        first=(sizes.cumsum() - sizes)[list(blocks)],
        size=sizes[list(blocks)],
        weight=weight.swapaxes(0, 1),
        log_peak=log_peak.T,
        error=max(fit.error for fit in fits),
    )
