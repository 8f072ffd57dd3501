"""The look that all figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import NullLocator

from jarbes_py.plots import text
from jarbes_py.plots.picture import Picture
from jarbes_py.plots.review import NOT_CONVERGED
from jarbes_py.spec import Spec
from jarbes_py.support.wording import listing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
)
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, YELLOW)
INK, GREY = "#222222", "#8A8A8A"
SIZE = 9
LEGEND: dict[str, Any] = {
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0.3,
    "columnspacing": 1.2,
    "handlelength": 1.8,
    "handletextpad": 0.6,
}


def figure(width: float, height: float) -> Picture:
    """A figure that matplotlib lays out, at several times the cost of `panels`."""
    return Picture(figsize=(width, height), layout="constrained", facecolor="white")


def panels(
    widths: Sequence[float],
    heights: Sequence[float],
    left: float = 0.8,
    right: float = 0.25,
    top: float = 0.12,
    bottom: float = 0.52,
    gaps: tuple[float, float] = (0.1, 0.1),
) -> np.ndarray:
    """A grid of panels in a new figure. Every length is in inches."""
    xs = left + np.cumsum([0, *np.add(widths, gaps[0])])
    ys = top + np.cumsum([0, *np.add(heights, gaps[1])])
    across, down = xs[-1] - gaps[0] + right, ys[-1] - gaps[1] + bottom
    picture = Picture(figsize=(across, down), facecolor="white")
    picture.set_layout_engine("none")
    grid = np.empty((len(heights), len(widths)), object)
    for row, column in np.ndindex(grid.shape):
        box = xs[column], down - ys[row] - heights[row], widths[column], heights[row]
        grid[row, column] = ax = tidy(picture.add_axes(tuple(np.divide(box, (across, down) * 2))))
        ax.locator_params(nbins=5)  # Ticks are most of what a simple figure costs.
    return grid


def panel(ax: Axes | None, height: float = 3.6, **margins: Any) -> Axes:
    return tidy(ax) if ax else panels([5.9], [height], **margins)[0, 0]


def tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SIZE)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set_fontsize(SIZE + 1)
    return ax


def hide(*axes: Axis) -> None:
    for axis in axes:
        axis.set_visible(False)
        axis.set_major_locator(NullLocator())  # Or its ticks would still be made.


def figure_of(ax: Axes) -> Any:
    return ax.get_figure(root=True)


def points_across(ax: Axes) -> float:
    return ax.bbox.width * 72 / figure_of(ax).dpi


def legend_shape(labels: Sequence[str], room: float, size: float) -> tuple[int, float]:
    """How many columns of a legend fit in this many points, and its height then."""
    entries = [text.width(label, size) + 3.6 * size for label in labels]
    columns = len(entries) if sum(entries) <= room else max(int(room // max(entries)), 1)
    return columns, -(-len(entries) // columns) * 1.65 * size


def legend(ax: Axes, handles: Sequence[Any] | None = None) -> None:
    """Above the panel, where it covers nothing."""
    handles = handles or ax.get_legend_handles_labels()[0]
    labels = [str(handle.get_label()) for handle in handles]
    columns, height = legend_shape(labels, points_across(ax), SIZE)
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": columns}
    ax.legend(handles, labels, fontsize=SIZE, **place, **LEGEND)
    if isinstance(picture := figure_of(ax), Picture):
        picture.grow(top=height)


def plain(words: Any, most: int = 48) -> str:
    """A user's text on one line, cut in the middle if long, and never taken for mathematics."""
    line = text.one_line(words)
    if len(line) > most:
        line = f"{line[: most - 13]}…{line[-12:]}"
    line = line.replace("$", r"\$")
    return f" {line}" if line.startswith("_") else line  # A legend would skip it.


def some(values: np.ndarray, most: int) -> np.ndarray:
    """At most this many draws, evenly spaced."""
    return values[:: -(-len(values) // most)]


def density(values: np.ndarray, tail: float = 0.002) -> tuple[np.ndarray, np.ndarray]:
    """A smooth density of draws, without the far tails that would flatten it."""
    from arviz_stats.base import array_stats

    low, first, last, high = np.quantile(values, [tail, 0.05, 0.95, 1 - tail])
    low, high = max(low, 2 * first - last), min(high, 2 * last - first)
    inside = values[(values >= low) & (values <= high)]
    grid, height, _ = array_stats.kde(inside, bw="silverman", bw_fct=1.3, grid_len=200)
    return grid, height * len(inside) / len(values)


def notes_on(spec: Spec) -> list[str]:
    return assumed(spec) + left_out(spec.studies.left_out)


def assumed(spec: Spec) -> list[str]:
    notes = [f"Direction of bias: {spec.direction}."] if spec.direction else []
    for word, is_biased in (("unbiased", False), ("biased", True)):
        if names := [label[:60] for label in spec.anchors if spec.anchors[label] == is_biased]:
            notes.append(f"Assumed {word}: {listing(names, 3)}.")
    return notes


def left_out(reasons: dict[str, str]) -> list[str]:
    return [f"Left out: {listing(label[:60] for label in reasons)}."] if reasons else []


def finish(picture: Any, notes: Sequence[str] = (), ax: Axes | None = None) -> Picture:
    """Add the notes, unless the figure is the user's own, and find fonts for every script."""
    colour = ORANGE if NOT_CONVERGED in notes else "#444444"
    if ax is None and notes:
        picture.footnote(notes, colour)
    elif ax is not None and NOT_CONVERGED in notes:
        ax.text(0.01, 0.01, NOT_CONVERGED, transform=ax.transAxes, color=colour, fontsize=SIZE)
    for artist in (ax or picture).findobj(Text):
        fonts = text.families(artist.get_text())
        if is_other := fonts != text.families():
            picture.has_other_scripts = True
        if ax is None or is_other:
            artist.set_fontfamily(fonts)
    return picture


def colour_bar(ax: Axes, coloured: Any, label: str) -> None:
    """For probabilities, to the panel's right."""
    width = 9 / points_across(ax)
    bar = ax.inset_axes((1 + width, 0.1, width, 0.8))
    shades = coloured.to_rgba(np.linspace(0, 1, 64))[:, None]
    bar.imshow(shades, extent=(0, 1, 0, 1), origin="lower", aspect="auto", interpolation="none")
    hide(bar.xaxis)
    bar.yaxis.set(ticks_position="right", label_position="right", ticks=[0, 0.5, 1])
    bar.set_ylabel(label, fontsize=SIZE)
    bar.tick_params(labelsize=SIZE)
