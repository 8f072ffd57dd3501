"""Likelihoods of any shape as sums of normal kernels, which normal effects integrate out exactly.

L(theta) = peak * sum over g of weight[g] * exp(-(theta - centre[g])^2 / (2 width[g]^2)).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

REACH = 30  # A likelihood that levels off, as with a zero cell, is followed this far.
_WIDTH = 0.6  # Of a kernel, as a share of the likelihood's own SD at that place.
_SPACING = 1.2  # In widths.
_GROWTH = 0.16  # Of the width, with the distance from where a narrow one is needed.
_MOST_FALL = 2.5  # Of the log-likelihood, across a kernel's width.
_EASING = 0.05  # Of the width, with each unit of log-likelihood below the peak.
_NEARLY_NORMAL = 1  # The most that one kernel may miss a log-likelihood by, at its full depth.
_SHARP, _MOST_HALVINGS = 0.15, 30  # The first is a second difference of log-likelihoods.
_PROBES = np.linspace(-1, 1, 121)


@dataclass(frozen=True)
class Curve:
    """A log-likelihood, roughly where it lies, and how far below its peak it must be followed."""

    log_likelihood: Callable[[np.ndarray], np.ndarray]
    centre: float
    sd: float
    depth: float

    @cached_property
    def probed(self) -> tuple[np.ndarray, np.ndarray]:
        return _probed(self)

    @cached_property
    def needs(self) -> tuple[np.ndarray, np.ndarray, float]:
        return _needs(self)


@dataclass(frozen=True)
class Kernels:
    """Several likelihoods on one set of kernels."""

    centre: np.ndarray
    width: np.ndarray
    weight: np.ndarray  # By likelihood and kernel.
    log_peak: np.ndarray
    error: float  # The largest difference from a true likelihood, as a share of its peak.


def one_kernel(curve: Curve) -> Kernels | None:
    """With the likelihood's area, mean and variance, if that is close enough."""
    x, values = curve.probed
    peak = values.max()
    mass = np.exp(values - peak) * np.gradient(x)
    centre = np.average(x, weights=mass)
    width = np.sqrt(np.average((x - centre) ** 2, weights=mass))
    shape = -0.5 * ((x - centre) / width) ** 2
    height = mass.sum() / (np.exp(shape) @ np.gradient(x))
    matters = np.maximum(values - peak, shape) > -curve.depth
    if abs(values - peak - shape)[matters].max() > _NEARLY_NORMAL:
        return None
    error = abs(height * np.exp(shape) - np.exp(values - peak)).max()
    return Kernels(
        np.r_[centre], np.r_[width], np.ones((1, 1)), np.r_[peak + np.log(height)], error
    )


def approximate(curves: Sequence[Curve]) -> Kernels:
    from scipy.optimize import nnls

    places, _, peaks = zip(*(curve.needs for curve in curves), strict=True)
    centre, width = lattice(curves)
    points = np.interp(np.arange(0, len(centre) - 0.9, 0.5), np.arange(len(centre)), centre)
    basis = np.exp(-0.5 * ((points[:, None] - centre) / width) ** 2)
    weight, error = np.zeros((len(curves), len(centre))), 0.0
    for row, (curve, own, peak) in enumerate(zip(curves, places, peaks, strict=True)):
        used = (centre > own[0] - 2 * width) & (centre < own[-1] + 2 * width)
        near = basis[:, used].max(axis=1) > np.exp(-curve.depth)
        target = np.exp(curve.log_likelihood(points[near]) - peak)
        # Errors count almost in proportion, so that the tails are nearly as right as the peak.
        scale = (target + np.exp(3 - curve.depth)) ** -0.75
        scale[abs(points[near] - curve.centre) > 0.8 * REACH] *= 0.01
        matrix = basis[near][:, used] * scale[:, None]
        lengths = matrix.max(axis=0)
        weight[row, used] = nnls(matrix / lengths, target * scale, maxiter=10**4)[0] / lengths
        gaps = abs(basis[near] @ weight[row] - target)
        error = max(error, gaps[abs(points[near] - curve.centre) < REACH / 2].max())
    return Kernels(centre, width, weight, np.array(peaks), float(error))


def _needs(curve: Curve) -> tuple[np.ndarray, np.ndarray, float]:
    """The places where a likelihood matters, the width that each needs, and its peak."""
    x, values = curve.probed
    slopes = np.diff(values) / np.diff(x)
    bend = 2 * abs(np.diff(slopes)) / (x[2:] - x[:-2])
    fall = values.max() - values[1:-1]
    matters = fall < curve.depth
    places, slopes = x[1:-1][matters], abs(slopes[1:] + slopes[:-1])[matters] / 2
    widths = _WIDTH / np.sqrt(bend[matters] + 1e-300)
    widths = np.maximum(np.minimum(widths, _MOST_FALL / (slopes + 1e-300)), widths.min())
    widths = np.minimum(widths * np.minimum(1 + _EASING * fall[matters], 1.7), REACH)
    # A kernel at the peak must have died away where the likelihood has.
    return places, _gentle(places, widths, 0.85 / np.sqrt(2 * curve.depth)), float(values.max())


def _probed(curve: Curve) -> tuple[np.ndarray, np.ndarray]:
    """Places and log-likelihoods, close enough together to show any corner near the peak.

    A risk ratio has one where everyone in both arms had the event.
    """
    x = curve.centre + curve.sd * np.sinh(np.arcsinh(REACH / curve.sd) * _PROBES)
    values = curve.log_likelihood(x)
    for _ in range(_MOST_HALVINGS):
        turn = abs(np.diff(np.diff(values) / np.diff(x))) * (x[2:] - x[:-2])
        sharp = np.flatnonzero((turn > _SHARP) & (values[1:-1] > values.max() - 1))
        if not len(sharp):
            break
        after = np.union1d(sharp, sharp + 1)
        middles = (x[after] + x[after + 1]) / 2
        x = np.insert(x, after + 1, middles)
        values = np.insert(values, after + 1, curve.log_likelihood(middles))
    return x, values


def _gentle(x: np.ndarray, widths: np.ndarray, growth: float) -> np.ndarray:
    """The largest widths within those given that change by at most `growth` with x."""
    rise = growth * (x - x[0])
    from_left = np.minimum.accumulate(widths - rise) + rise
    return np.minimum(from_left, np.minimum.accumulate((widths + rise)[::-1])[::-1] - rise)


def lattice(curves: Sequence[Curve]) -> tuple[np.ndarray, np.ndarray]:
    """Centres and widths: as narrow as any likelihood needs, and widening gently in between."""
    places, needed = np.hstack([curve.needs[:2] for curve in curves])
    order = places.argsort()
    x, needed = places[order], needed[order]
    # Gaps between likelihoods that do not overlap get points too, dense at both ends.
    wide = np.flatnonzero(np.diff(x) > 2 * np.minimum(needed[1:], needed[:-1]))
    fill = x[wide, None] + np.diff(x)[wide, None] * (1 + np.tanh(5 * _PROBES[::3])) / 2
    x, needed = np.r_[x, fill.ravel()], np.r_[needed, np.full(fill.size, np.inf)]
    order = x.argsort()
    x, needed = x[order], needed[order]
    width = _gentle(x, needed, _GROWTH)
    count = np.r_[0, np.cumsum(2 * np.diff(x) / (width[1:] + width[:-1]))] / _SPACING
    centre = np.interp(np.linspace(0, count[-1], int(count[-1]) + 2), count, x)
    return centre, np.interp(centre, x, width)
