"""Posterior densities, of one quantity or two."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from jarbes_py.plots import axis, style
from jarbes_py.studies import Measure


def overlay(
    draws: Mapping[str, np.ndarray], effects: np.ndarray, measure: Measure, ax: Axes | None
) -> Figure:
    ax = style.panel(ax)
    looks = zip(cycle(style.COLOURS), cycle(["-", "--", ":", "-."]))
    for (name, values), (colour, dashes) in zip(draws.items(), looks, strict=False):
        grid, height = style.density(values)
        x = measure.natural(grid)
        ax.plot(x, height, color=colour, linestyle=dashes, linewidth=1.8, label=style.plain(name))
        ax.fill_between(x, height, color=colour, alpha=0.08, linewidth=0)
    rug = measure.natural(style.some(np.sort(effects), 1000))
    where = ax.get_xaxis_transform()
    ax.vlines(rug, 0, 0.035, style.INK, linewidth=0.8, transform=where, label="Studies")
    covered = [np.quantile(values, [0.005, 0.995]) for values in draws.values()]
    axis.effect_axis(ax, measure, np.append(covered, np.quantile(effects, [0.01, 0.99])))
    ax.set(ylim=(0, None), yticks=[], ylabel="Posterior density")
    style.legend(ax)
    return style.figure_of(ax)


def joint(x: np.ndarray, y: np.ndarray, shares: Sequence[float]) -> tuple[np.ndarray, ...]:
    """The arguments of `contour` for the smallest regions that hold these shares of the draws."""
    ranges = [np.quantile(values, [0.0005, 0.9995]) for values in (x, y)]
    counts, *edges = np.histogram2d(x, y, 200, ranges)
    spreads = [np.ptp(np.quantile(values, [0.25, 0.75])) for values in (x, y)]
    widths = [max(0.25 * s / (e[1] - e[0]), 1) for s, e in zip(spreads, edges, strict=True)]
    smooth = gaussian_filter(counts, widths) / len(x)
    ordered = np.sort(smooth.ravel())[::-1]
    levels = ordered[np.searchsorted(ordered.cumsum(), shares).clip(0, smooth.size - 1)]
    return *((e[1:] + e[:-1]) / 2 for e in edges), smooth.T, np.unique(levels)
