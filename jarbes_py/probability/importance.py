"""Adaptive importance sampling: where a posterior lies, and the evidence for its model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

DF = 4
_LEAST_SHARE = 0.002
LogTarget = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Proposal:
    """A mixture of multivariate t distributions."""

    weight: np.ndarray
    centre: np.ndarray  # By component and coordinate.
    root: np.ndarray  # The lower Cholesky factor of each component's scale.

    @classmethod
    def around(cls, centres: np.ndarray, widths: np.ndarray) -> Proposal:
        roots = widths[:, :, None] * np.eye(centres.shape[1])
        return cls(np.ones(len(centres)) / len(centres), centres, roots)

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.root)

    @property
    def log_volume(self) -> np.ndarray:
        return np.log(np.diagonal(self.root, axis1=1, axis2=2)).sum(axis=1)

    def with_wide_tails(self) -> Proposal:
        """With a wide copy of each component, so that no point of a long tail weighs too much."""
        return Proposal(
            np.r_[0.8 * self.weight, 0.2 * self.weight],
            np.concatenate([self.centre, self.centre]),
            np.concatenate([self.root, 2.5 * self.root]),
        )

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        picked = np.searchsorted(self.weight.cumsum()[:-1], (np.arange(n) + rng.random()) / n)
        z = rng.standard_normal((n, self.centre.shape[1])) / np.sqrt(rng.chisquare(DF, (n, 1)) / DF)
        return self.centre[picked] + np.einsum("nij,nj->ni", self.root[picked], z)

    def standardised(self, points: np.ndarray) -> np.ndarray:
        """By component, point and coordinate."""
        return (points - self.centre[:, None]) @ self.inverse.swapaxes(1, 2)

    def log_terms(self, points: np.ndarray) -> np.ndarray:
        """The log of each component's weight times its density, by component and point."""
        size = self.centre.shape[1]
        constant = gammaln((DF + size) / 2) - gammaln(DF / 2) - size / 2 * np.log(DF * np.pi)
        shape = -(DF + size) / 2 * np.log1p((self.standardised(points) ** 2).sum(axis=-1) / DF)
        return constant + shape + (np.log(self.weight) - self.log_volume)[:, None]


def weighted_points(
    log_target: LogTarget, proposal: Proposal, n: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the logs of weights whose mean is the integral of the target."""
    points = proposal.draw(n, rng)
    with np.errstate(all="ignore"):
        log_weights = log_target(points) - np.logaddexp.reduce(proposal.log_terms(points))
    return points, np.where(np.isfinite(log_weights), log_weights, -np.inf)


def adapted(
    log_target: LogTarget, proposal: Proposal, rng: np.random.Generator, rounds: int = 30
) -> Proposal:
    """Move each component to the part of the target that it is nearest to."""
    count, size = proposal.centre.shape
    enough, settled = max(30, 8 * size), 0
    for _ in range(rounds):
        points, log_weights = weighted_points(log_target, proposal, count * 10 * enough, rng)
        if not np.isfinite(log_weights).any():
            return proposal
        terms = proposal.log_terms(points)
        log_shares = log_weights + terms - np.logaddexp.reduce(terms)
        masses = np.exp(log_shares - log_shares.max()).sum(axis=1)
        masses /= masses.sum()
        centres, roots, flattened = proposal.centre.copy(), proposal.root.copy(), False
        for k in np.flatnonzero(np.isfinite(log_shares).sum(axis=1) > 2 * enough):
            weights, was_flattened = tempered(log_shares[k], enough)
            flattened |= was_flattened and masses[k] > 0.02
            centres[k] = weights @ points
            gaps = points - centres[k]
            covariance = gaps.T @ (gaps * weights[:, None])
            roots[k] = np.linalg.cholesky(0.8 * covariance + 0.001 * np.diag(covariance.diagonal()))
        proposal = Proposal(proposal.weight, centres, roots)
        settled = 0 if flattened else settled + 1
        if settled == 2:
            break
    kept = masses > _LEAST_SHARE
    weight = masses[kept] + 0.05
    return Proposal(weight / weight.sum(), centres[kept], roots[kept])


def tempered(log_weights: np.ndarray, enough: float) -> tuple[np.ndarray, bool]:
    """Normalised weights, flattened until they are worth `enough` points, and whether they were."""
    log_weights, flattened = log_weights - log_weights.max(), False
    while (weights := np.exp(log_weights)).sum() ** 2 < enough * weights @ weights:
        log_weights, flattened = log_weights / 1.5, True
    return weights / weights.sum(), flattened
