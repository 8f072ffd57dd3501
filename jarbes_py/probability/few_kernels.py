"""A likelihood that shares no kernels needs only a few, if their centres and widths are free."""

from collections.abc import Sequence

import numpy as np

from jarbes_py.probability.kernels import REACH, Curve, Kernels, lattice

_COUNTS = (4, 6, 9)  # Of kernels, tried in turn.
_POINTS, _STEPS = 40, 20
_MOST_MISS = 0.01  # Of a log-likelihood at its peak. Far down, a hundred times that is allowed.
_FOLLOWED = 0.75 * REACH


def few_kernels(curves: Sequence[Curve]) -> dict[int, Kernels]:
    """For each curve that a few kernels suit, by its place in the list."""
    found: dict[int, Kernels] = {}
    left = {j: lattice([curve]) for j, curve in enumerate(curves)}
    for count in _COUNTS:
        if not left:
            break
        starts = np.array([_start(curves[j], *own, count) for j, own in left.items()])
        for j, fit in zip(list(left), _fitted([curves[j] for j in left], starts), strict=True):
            if kernels := _checked(curves[j], fit):
                found[j] = kernels
                del left[j]
    return found


def _start(curve: Curve, centre: np.ndarray, width: np.ndarray, count: int) -> np.ndarray:
    """Log weights, centres and log widths: a lattice, thinned."""
    numbers, (x, values) = np.arange(len(centre)), curve.probed
    picked = np.linspace(0, numbers[-1], count + 2)[1:-1]
    centre = np.interp(picked, numbers, centre)
    width = np.interp(picked, numbers, width) * max(1.4, 0.7 * len(numbers) / (count + 1))
    return np.array([np.interp(centre, x, values) - values.max() - 0.5, centre, np.log(width)])


def _goal(curve: Curve) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At the probes: the log-likelihood, levelled off at its depth, and how much a miss counts."""
    x, values = curve.probed
    target = np.logaddexp(values - values.max(), -curve.depth)
    return x, target, np.maximum(np.exp(0.35 * target), 0.01)


def _at_points(curve: Curve) -> np.ndarray:
    x, values = curve.probed
    matter = np.flatnonzero(
        (values > values.max() - curve.depth - 2) & (abs(x - curve.centre) < _FOLLOWED)
    )
    picked = np.linspace(matter[0] - 1, matter[-1] + 1, _POINTS).clip(0, len(x) - 1)
    return np.array(_goal(curve))[:, picked.round().astype(int)]


def _fitted(curves: Sequence[Curve], fit: np.ndarray) -> np.ndarray:
    """By Levenberg-Marquardt, on all curves at once: singly, it costs more than it saves."""
    x, target, importance = np.array([_at_points(curve) for curve in curves]).swapaxes(0, 1)
    floor = np.exp([[-curve.depth] for curve in curves])

    def misses_and_slopes(fit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z, terms = _terms(fit, x)
        total = terms.sum(axis=1) + floor
        terms *= (importance / total)[:, None]
        return (target - np.log(total)) * importance, np.hstack([terms, terms * z, terms * z * z])

    (misses, slopes), damping = misses_and_slopes(fit), np.full((len(curves), 1, 1), 0.01)
    for _ in range(_STEPS):
        bend = slopes @ slopes.swapaxes(1, 2) + damping * np.eye(slopes.shape[1])
        step = np.linalg.solve(bend, slopes @ misses[..., None]).reshape(fit.shape).clip(-3, 3)
        step[:, 1] *= np.exp(fit[:, 2])  # A centre moves in widths.
        tried = misses_and_slopes(fit + step)
        better = np.sum(tried[0] ** 2, axis=1) < np.sum(misses**2, axis=1)
        fit[better] += step[better]
        misses[better], slopes[better] = tried[0][better], tried[1][better]
        damping *= np.where(better, 0.25, 6)[:, None, None]
        damping += 1e-9
    return fit


def _terms(fit: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances in widths, and weighted kernels: by any curves, kernel and place."""
    log_weight, centre, log_width = np.moveaxis(fit, -2, 0)[..., None]
    z = (x[..., None, :] - centre) * np.exp(-log_width)
    return z, np.exp(log_weight - 0.5 * z * z)


def _checked(curve: Curve, fit: np.ndarray) -> Kernels | None:
    x, target, importance = _goal(curve)
    total = _terms(fit, x)[1].sum(axis=0) + np.exp(-curve.depth)
    misses, followed = (np.log(total) - target) * importance, abs(x - curve.centre) < _FOLLOWED
    hidden = (
        fit[0] > np.interp(fit[1], x, target) + 0.5
    )  # A spike between the probes, or past them.
    # A plateau may end beyond the part that is followed, but must not rise there.
    if hidden.any() or max(misses.max(), -misses[followed].min()) > _MOST_MISS:
        return None
    error = abs(total - np.exp(target))[followed].max()
    return Kernels(fit[1], np.exp(fit[2]), np.exp(fit[:1]), np.r_[curve.probed[1].max()], error)
