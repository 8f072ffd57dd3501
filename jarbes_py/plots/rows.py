"""The forest layout: a row of intervals for each label, with columns of text beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from jarbes_py.plots import style
from jarbes_py.studies import Measure
from jarbes_py.support.wording import number

MOST_LABELLED = 400
_PLOT_INCHES, _GAP = 3.9, 0.18


@dataclass(frozen=True)
class Series:
    name: str
    limits: np.ndarray  # Shaped (row, 3): estimate, lower and upper, on the analysis scale.
    colour: str = style.BLUE
    marker: str = "o"
    sizes: Any = 16


@dataclass(frozen=True)
class Total:
    """A row below the studies: a diamond, or a bar for a prediction."""

    name: str
    limits: np.ndarray
    colour: str = style.BLUE
    is_prediction: bool = False


def as_text(measure: Measure, limits: np.ndarray) -> list[str]:
    """Estimates with their intervals, all with the same decimals where that reads well."""
    values = measure.natural(np.atleast_2d(limits))
    typical = np.nanmedian(values[:, 2] - values[:, 1]) if np.isfinite(values).any() else 1
    decimals = int(np.clip(1 - np.floor(np.log10(typical or 1)), 0, 12))
    decimals = max(decimals, 2 * measure.is_transformed)

    def written(x: float) -> str:
        return f"{x:z.{decimals}f}" if abs(x) < 1e6 and decimals < 7 else number(x)

    return [
        "" if np.isnan(row[0]) else "{} [{}, {}]".format(*map(written, row)).replace("-", "−")
        for row in values
    ]


def forest(
    labels: Sequence[str],
    series: Sequence[Series],
    measure: Measure,
    totals: Sequence[Total] = (),
    columns: Mapping[str, Sequence[str]] | None = None,
    heading: str = "Study",
    reference: float | None = None,
    ax: Axes | None = None,
    stacked: bool = True,
    no_effect: bool = True,
) -> Figure:
    """`columns` stand on the right; entries beyond the labels' are for the totals."""
    n = len(labels)
    labelled = n <= MOST_LABELLED
    step = 1 if labelled else n / 28
    y = np.arange(n) if labelled else series[0].limits[:, 0].argsort().argsort()
    total_y = n - 1 + step * (1.5 + np.arange(len(totals)))
    texts = {heading: [*map(style.plain, labels), *(style.plain(t.name) for t in totals)]}
    texts |= {title: list(cells) for title, cells in (columns or {}).items()}
    places = [*y, *total_y]
    if not labelled:
        texts = {title: cells[n:] for title, cells in texts.items() if cells[n:]}
        texts = {f"{n:,} studies, by size of effect": texts.pop(heading, [])} | texts
        places = list(total_y)
    widths = [style.inches([title + " ", *cells]) + _GAP for title, cells in texts.items()]
    pitch = 0.14 + 0.06 * (len(series) if stacked else 1)
    height = 1.7 + pitch * (n / step + len(totals) + 2)
    ax = style.panel(ax, sum(widths) + _PLOT_INCHES, height)
    top, bottom = -1.7 * step, (total_y[-1] if totals else n - 1) + 0.8 * step

    offsets = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.72 / len(series) * stacked
    for one, offset in zip(series, offsets, strict=True):
        middle, lower, upper = measure.natural(one.limits.T)
        thin: dict[str, Any] = {"rasterized": not labelled, "color": one.colour}
        ax.hlines(y + offset, lower, upper, linewidth=1.1 if labelled else 0.2, **thin)
        sizes = one.sizes if labelled else 2
        ax.scatter(middle, y + offset, sizes, marker=one.marker, label=one.name, zorder=3, **thin)
    for total, row in zip(totals, total_y, strict=True):
        middle, lower, upper = measure.natural(total.limits)
        if total.is_prediction:
            ax.plot([lower, upper], [row, row], color=total.colour, linewidth=3, alpha=0.55)
        else:
            corners = row + step * np.array([0, 0.33, 0, -0.33])
            ax.fill([lower, middle, upper, middle], corners, color=total.colour, linewidth=0)
    if reference is not None:
        ax.vlines(measure.natural(reference), -0.7 * step, bottom, style.BLUE, ":", linewidth=0.9)

    _write_columns(ax, texts, widths, places, top + 0.5 * step)
    style.effect_axis(ax, measure, _range(series, totals), no_effect=no_effect)
    ax.set(ylim=(bottom, top), yticks=[])
    ax.spines["left"].set_visible(False)
    if len(series) > 1:
        style.legend(ax, 3 if style.inches([s.name for s in series]) < 0.9 else 2)
    return style.figure_of(ax)


def _range(series: Sequence[Series], totals: Sequence[Total]) -> np.ndarray:
    """What the axis must cover. An interval far wider than the rest runs off it."""
    limits = np.vstack([*(one.limits for one in series), *(total.limits for total in totals)])
    limits = limits[~np.isnan(limits[:, 0])]
    widths = limits[:, 2] - limits[:, 1]
    usual = np.median(widths[widths > 0]) if widths.any() else 0
    return np.append(limits[:, 0], limits[widths <= 8 * usual + np.ptp(limits[:, 0])])


def _write_columns(
    ax: Axes, texts: dict[str, list[str]], widths: list[float], places: list[float], top: float
) -> None:
    edges = [(0, -widths[0], "left"), *((1, x, "right") for x in np.cumsum(widths[1:]))]
    for (title, cells), (side, shift, align) in zip(texts.items(), edges, strict=True):
        where = offset_copy(ax.get_yaxis_transform(), style.figure_of(ax), shift)
        look: dict[str, Any] = {"transform": where, "ha": align, "va": "center"}
        ax.text(side, top, title, fontweight="bold", fontsize=style.SIZE, **look)
        for place, cell in zip(places, cells, strict=False):
            # The heading marks the column's outer edge, so the layout need not measure the rest.
            ax.text(side, place, cell, fontsize=style.SIZE, in_layout=False, **look)
