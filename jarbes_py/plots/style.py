"""The look that all figures share."""

import io
import textwrap
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from jarbes_py.errors import InputError
from jarbes_py.spec import Spec
from jarbes_py.studies import Measure
from jarbes_py.support.files import PathLike, replacing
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
NOT_CONVERGED = "NOT CONVERGED: do not rely on this figure."
_FALLBACKS = (
    "Noto Sans CJK",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "Arial Unicode",
    "PingFang",
)
_LEGIBLE_RATIO = 1e30


class Picture(Figure):
    """A figure that pyplot does not hold, so nothing leaks, and that a notebook shows once."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def figure(width: float, height: float) -> Figure:
    return Picture(figsize=(width, height), layout="constrained", facecolor="white")


def tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SIZE)
    for text in (ax.xaxis.label, ax.yaxis.label):
        text.set_fontsize(SIZE + 1)
    return ax


def panel(ax: Axes | None, width: float = 7, height: float = 4.4) -> Axes:
    return tidy(ax or figure(width, height).subplots())


def figure_of(ax: Axes) -> Any:
    return ax.get_figure(root=True)


def legend(ax: Axes, columns: int = 3) -> None:
    """Above the panel, where it covers nothing."""
    place: dict[str, Any] = {
        "loc": "lower center",
        "bbox_to_anchor": (0.5, 1),
        "borderaxespad": 0.2,
    }
    ax.legend(ncols=columns, frameon=False, fontsize=SIZE, columnspacing=1.2, **place)


def plain(text: Any, most: int = 48) -> str:
    """A user's text on one line, cut in the middle if long, and never taken for mathematics."""
    line = "".join(c if c.isprintable() else " " for c in str(text))
    if len(line) > most:
        line = f"{line[: most - 13]}…{line[-12:]}"
    line = line.replace("$", r"\$")
    return f" {line}" if line.startswith("_") else line  # A legend would skip it.


def inches(texts: Sequence[str], size: float = SIZE) -> float:
    """Roughly the width of the longest text."""
    widths = (sum(0.6 if ord(c) < 0x2E80 else 1.05 for c in text) for text in texts)
    return max(widths, default=0) * size / 72


def effect_axis(
    ax: Axes, measure: Measure, values: Any, which: str = "x", no_effect: bool = True
) -> None:
    """Fit an axis to values on the analysis scale. What is drawn on it is on the natural scale."""
    no_effect = no_effect and measure.has_no_effect
    values = np.append(values, [0] * no_effect)
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or 1
    limits = np.array([low - margin, high + margin])
    axis = getattr(ax, f"{which}axis")
    if measure.is_ratio:
        limits = limits.clip(-np.log(_LEGIBLE_RATIO), np.log(_LEGIBLE_RATIO))
        ax.set(**{f"{which}scale": "log"})
        axis.set_major_locator(ticker.FixedLocator(_ratio_ticks(*np.exp(limits))))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axis.set_minor_locator(ticker.NullLocator())
    label = measure.name.capitalize() + " (log scale)" * measure.is_ratio
    ax.set(**{f"{which}lim": tuple(measure.natural(limits)), f"{which}label": label})
    if no_effect:
        line = ax.axvline if which == "x" else ax.axhline
        line(measure.natural(0), color=GREY, linewidth=0.8, zorder=0)


def _ratio_ticks(low: float, high: float) -> list[float]:
    decades = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    if high / low < 7:
        return [x for x in ticker.MaxNLocator(5).tick_values(low, high) if low <= x <= high]
    steps = (1, 2, 5) if high / low < 200 else (1, 3) if high / low < 3000 else (1,)
    every = 1 + len(decades) // 8
    ticks = (step * 10.0**decade for decade in decades if decade % every == 0 for step in steps)
    return [tick for tick in ticks if low <= tick <= high]


def some(values: np.ndarray, most: int) -> np.ndarray:
    """At most this many draws, evenly spaced."""
    return values[:: -(-len(values) // most)]


def density(values: np.ndarray, tail: float = 0.002) -> tuple[np.ndarray, np.ndarray]:
    """A smooth density of draws, without the far tails that would flatten it."""
    from arviz_stats.base import array_stats

    low, high = np.quantile(values, [tail, 1 - tail])
    inside = values[(values >= low) & (values <= high)]
    grid, height, _ = array_stats.kde(inside, bw="silverman", bw_fct=1.3, grid_len=200)
    return grid, height * len(inside) / len(values)


def notes_on(spec: Spec) -> list[str]:
    notes = [f"Direction of bias: {spec.direction}."] if spec.direction else []
    for word, is_biased in (("unbiased", False), ("biased", True)):
        if names := [label[:60] for label in spec.anchors if spec.anchors[label] == is_biased]:
            notes.append(f"Assumed {word}: {listing(names, 3)}.")
    return notes + left_out(spec.studies.left_out)


def left_out(reasons: dict[str, str]) -> list[str]:
    return [f"Left out: {listing(label[:60] for label in reasons)}."] if reasons else []


@cache
def _fonts() -> list[str]:
    installed = sorted(font_manager.get_font_names())
    found = (next((name for name in installed if name.startswith(f)), None) for f in _FALLBACKS)
    return ["DejaVu Sans", *filter(None, found)]


def finish(picture: Figure, notes: Sequence[str] = (), ax: Axes | None = None) -> Figure:
    """Add the notes, unless the figure is the user's own, and find fonts for every script."""
    colour = ORANGE if NOT_CONVERGED in notes else "#555555"
    if ax is None and notes:
        lines = textwrap.wrap(" ".join(notes), int(picture.get_figwidth() * 14))
        text = "\n".join(plain(line, 500) for line in lines)
        picture.supxlabel(text, x=0.01, ha="left", fontsize=8, color=colour)
    elif ax is not None and NOT_CONVERGED in notes:
        ax.text(0.01, 0.01, NOT_CONVERGED, transform=ax.transAxes, color=colour, fontsize=SIZE)
    for text_artist in (ax or picture).findobj(Text):
        if any(ord(c) > 0x52F for c in text_artist.get_text()):
            text_artist.set_fontfamily(_fonts())
    return picture


def image_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in ("png", "svg", "pdf"):
        raise InputError(f"Cannot tell the format of {path}. End its name with .png, .svg or .pdf.")
    return suffix


def save(picture: Figure, path: PathLike) -> None:
    form = image_format(path)
    with replacing(path) as draft:
        picture.savefig(draft, format=form, dpi=min(200, 30_000 / picture.get_figheight()))
