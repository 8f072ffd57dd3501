"""The axis of an effect: on the scale that people report, with ticks that do not collide."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from scipy.special import expit, logit

from jarbes_py.plots import style, text
from jarbes_py.studies import Measure

_LEGIBLE_RATIO = 1e30


def ends(measure: Measure, values: Any, no_effect: bool = True) -> np.ndarray:
    """The ends of an axis, as reported, that covers these values of the analysis scale."""
    values = np.append(values, [0] * (no_effect and measure.has_no_effect))
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or 1
    limits = np.array([low - margin, high + margin])
    if measure.is_ratio:
        limits = limits.clip(-np.log(_LEGIBLE_RATIO), np.log(_LEGIBLE_RATIO))
    return measure.natural(limits)


def title(measure: Measure) -> str:
    return measure.name.capitalize() + " (log scale)" * measure.is_ratio


def fraction(measure: Measure, limits: Any, values: Any) -> Any:
    """How far along an axis reported values lie."""
    low, high, values = (np.log(x) if measure.is_ratio else x for x in (*limits, values))
    return (values - low) / (high - low)


def written(tick: float) -> str:
    if tick and not 1e-5 <= abs(tick) < 1e7:
        return f"{tick:.4g}".replace("-", "−")
    return np.format_float_positional(round(tick, 12) + 0.0, trim="-").replace("-", "−")


def _choices(measure: Measure, low: float, high: float) -> Iterator[np.ndarray]:
    """Sets of round ticks, from the finest to the coarsest."""
    if measure.is_ratio and high / low >= 10:
        decades = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        for steps in ((1, 2, 5), (1, 3)):
            yield np.outer(10**decades, steps).ravel()
        for every in (1, 2, 3, 5, 10, 20, 30):
            yield 10 ** decades[decades % every == 0]
    for most in (8, 6, 5, 4, 3, 2, 1):
        ticks = np.asarray(ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
        yield np.union1d(ticks, [1] * (measure.is_ratio and not np.isclose(ticks, 1).any()))


def ticks_for(measure: Measure, limits: Any, length: float, size: float) -> np.ndarray:
    """The finest ticks whose labels stand clear of each other on an axis of this many points."""
    for ticks in _choices(measure, *limits):
        slack = 1e-12 * np.abs(limits)
        ticks = ticks[(ticks >= limits[0] - slack[0]) & (ticks <= limits[1] + slack[1])]
        widths = np.array([text.width(written(tick), size) for tick in ticks])
        gaps = np.diff(fraction(measure, limits, ticks)) * length - (widths[1:] + widths[:-1]) / 2
        if len(ticks) <= 8 and (gaps > 0.9 * size).all():
            break
    return ticks


def uncrowded(measure: Measure, limits: Any, ticks: Any, length: float, size: float) -> list[str]:
    """Labels for these ticks. Working outwards from no effect, one with no room is left blank."""
    labels = [""] * len(ticks)
    taken: list[tuple[float, float]] = []
    places = fraction(measure, limits, ticks) * length
    for i in np.argsort(np.abs(ticks - measure.natural(0.0))):
        half = (text.width(written(ticks[i]), size) + 0.4 * size) / 2
        if all(abs(places[i] - place) > half + other for place, other in taken):
            labels[i] = written(ticks[i])
            taken.append((places[i], half))
    return labels


def set_scale(
    ax: Axes, measure: Measure, limits: Any, ticks: Sequence[float] | np.ndarray, which: str = "x"
) -> None:
    axis = getattr(ax, f"{which}axis")
    if measure.is_ratio:
        getattr(ax, f"set_{which}scale")("log")
        axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_locator(ticker.FixedLocator(list(ticks)))
    axis.set_major_formatter(ticker.FuncFormatter(_tick_label))
    getattr(ax, f"set_{which}lim")(*limits)


def _tick_label(tick: float, place: Any) -> str:
    return written(tick)


def effect_axis(ax: Axes, measure: Measure, values: Any, which: str = "x") -> None:
    """Fit an axis to values on the analysis scale. What is drawn on it is on the natural scale."""
    limits = ends(measure, values)
    ticks = ticks_for(measure, limits, style.points_across(ax), style.SIZE)
    set_scale(ax, measure, limits, ticks, which)
    getattr(ax, f"set_{which}label")(title(measure))
    if measure.has_no_effect:
        line = ax.axvline if which == "x" else ax.axhline
        line(measure.natural(0), color=style.GREY, linewidth=0.8, zorder=0)


def as_log_odds(ax: Axes) -> None:
    """Space an axis of proportions as they are analysed, so that a funnel is straight."""
    low, high = np.clip(ax.get_xlim(), 1e-12, 1 - 1e-12)
    even = expit(np.linspace(logit(low), logit(high), 13)[1::2])
    digits = 1 if even[-1] > 20 * even[0] else 2
    rounded = (float(f"{x:.{digits}g}") if x < 0.9 else 1 - float(f"{1 - x:.1g}") for x in even)
    ticks = sorted({x for x in rounded if low < x < high})
    ax.set_xscale("logit")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.set_xticks(ticks, list(map(written, ticks)))
    ax.set(xlim=(low, high), xlabel="Proportion (log odds scale)")
