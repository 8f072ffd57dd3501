"""Likelihoods of any shape as sums of normal kernels, which normal effects integrate out exactly.

L(theta) = peak * sum over g of weight[g] * exp(-(theta - centre[g])^2 / (2 width[g]^2)).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_WIDTH = 0.6  # Of a kernel, as a share of the likelihood's own SD at that place.
_SPACING = 1.2  # In widths.
_GROWTH = 0.16  # Of the width, with the distance from where a narrow one is needed.
_PROBES = np.linspace(-1, 1, 121)


class Curve(NamedTuple):
    """A log-likelihood, roughly where it lies, and how far below its peak it must be followed."""

    log_likelihood: Callable[[np.ndarray], np.ndarray]
    centre: float
    sd: float
    depth: float


@dataclass(frozen=True)
class Kernels:
    """Several likelihoods on one set of kernels."""

    centre: np.ndarray
    width: np.ndarray
    weight: np.ndarray  # By likelihood and kernel.
    log_peak: np.ndarray
    error: float  # The largest difference from a true likelihood, as a share of its peak.


def approximate(curves: Sequence[Curve], reach: float) -> Kernels:
    """A likelihood that levels off, as with a zero cell, is followed for the distance `reach`."""
    from scipy.optimize import nnls

    places, needed, peaks = zip(*(_needs(curve, reach) for curve in curves), strict=True)
    centre, width = _lattice(np.concatenate(places), np.concatenate(needed))
    points = np.interp(np.arange(0, len(centre) - 0.9, 0.5), np.arange(len(centre)), centre)
    basis = np.exp(-0.5 * ((points[:, None] - centre) / width) ** 2)
    weight, error = np.zeros((len(curves), len(centre))), 0.0
    for row, (curve, own, peak) in enumerate(zip(curves, places, peaks, strict=True)):
        used = (centre > own[0] - 2 * width) & (centre < own[-1] + 2 * width)
        near = basis[:, used].max(axis=1) > np.exp(-curve.depth)
        target = np.exp(curve.log_likelihood(points[near]) - peak)
        # Errors count in proportion, so that the tails are as right as the peak.
        scale = 1 / (target + np.exp(3 - curve.depth))
        scale[abs(points[near] - curve.centre) > 0.8 * reach] *= 0.01
        matrix = basis[near][:, used] * scale[:, None]
        lengths = matrix.max(axis=0)
        weight[row, used] = nnls(matrix / lengths, target * scale, maxiter=10**4)[0] / lengths
        gaps = abs(basis[near] @ weight[row] - target)
        error = max(error, gaps[abs(points[near] - curve.centre) < reach / 2].max())
    return Kernels(centre, width, weight, np.array(peaks), float(error))


def _needs(curve: Curve, reach: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The places where a likelihood matters, the width that each needs, and its peak."""
    x = curve.centre + curve.sd * np.sinh(np.arcsinh(reach / curve.sd) * _PROBES)
    values = curve.log_likelihood(x)
    slopes = np.diff(values) / np.diff(x)
    bend = 2 * abs(np.diff(slopes)) / (x[2:] - x[:-2])
    matters = values[1:-1] > values.max() - curve.depth
    widths = _WIDTH / np.sqrt(bend[matters] + 1e-300)
    steep = 1.5 / (abs(slopes[1:] + slopes[:-1])[matters] / 2 + 1e-300)
    widths = np.maximum(np.minimum(widths, steep), max(widths.min(), curve.sd / 20))
    return x[1:-1][matters], np.minimum(widths, reach), float(values.max())


def _lattice(places: np.ndarray, needed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and widths: as narrow as any likelihood needs, and widening gently in between."""
    order = places.argsort()
    x, needed = places[order], needed[order]
    # Gaps between likelihoods that do not overlap get points too, dense at both ends.
    wide = np.flatnonzero(np.diff(x) > 2 * np.minimum(needed[1:], needed[:-1]))
    fill = x[wide, None] + np.diff(x)[wide, None] * (1 + np.tanh(5 * _PROBES[::3])) / 2
    x, needed = np.r_[x, fill.ravel()], np.r_[needed, np.full(fill.size, np.inf)]
    order = x.argsort()
    x, needed = x[order], needed[order]
    rise = _GROWTH * (x - x[0])
    from_left = np.minimum.accumulate(needed - rise) + rise
    from_right = np.minimum.accumulate((needed + rise)[::-1])[::-1] - rise
    width = np.minimum(from_left, from_right)
    count = np.r_[0, np.cumsum(2 * np.diff(x) / (width[1:] + width[:-1]))] / _SPACING
    centre = np.interp(np.linspace(0, count[-1], int(count[-1]) + 2), count, x)
    return centre, np.interp(centre, x, width)
