"""Figures of the studies as they were reported."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.studies import Measure, Source, get_measure, load_studies

Z = 1.959963984540054


def observed(table: pd.DataFrame, name: str = "Reported", colour: str = style.INK) -> rows.Series:
    """Each effect with its 95% confidence interval, and a square that grows with its precision."""
    y, se = table["TE"].to_numpy(), table["seTE"].to_numpy()
    limits = np.column_stack([y, y - Z * se, y + Z * se])
    return rows.Series(name, limits, colour, "s", 6 + 34 * se.min() / se)


def plot_data(data: Source, *, ax: Axes | None = None, **reading: Any) -> Figure:
    """A forest plot of the studies as reported. Takes the options of `read_studies`."""
    studies = load_studies(data, **reading)
    measure, series = get_measure(studies.measure), observed(studies.table)
    columns = {"Reported [95% CI]": rows.as_text(measure, series.limits)}
    figure = rows.forest(list(studies.table.index), [series], measure, columns=columns, ax=ax)
    return style.finish(figure, style.left_out(studies.left_out), ax)


def bubbles(ax: Axes, x: Any, table: pd.DataFrame, measure: Measure) -> None:
    """The reported effects against x, larger where they are more precise."""
    sizes = 8 + (220 if len(table) < 100 else 40) * table["seTE"].min() / table["seTE"]
    look: dict[str, Any] = {"alpha": 0.5, "edgecolors": style.INK, "linewidths": 0.5}
    ax.scatter(x, measure.natural(table["TE"]), sizes, style.GREY, rasterized=len(x) > 500, **look)


def funnel(table: pd.DataFrame, measure: Measure, centre: float, ax: Axes | None) -> Figure:
    """Effects against standard errors, coloured by the column `p_biased` if there is one."""
    ax = style.panel(ax)
    y, se = table["TE"].to_numpy(), table["seTE"].to_numpy()
    depth = 1.08 * min(se.max(), 20 * np.median(se))
    down = np.linspace(0, depth, 50)
    edges = measure.natural(centre - Z * down), measure.natural(centre + Z * down)
    ax.fill_betweenx(down, *edges, color="#EFEFEF", zorder=-1, label="95% of studies if tau = 0")
    ax.axvline(measure.natural(centre), color=style.BLUE, linestyle=":", label="Pooled effect")
    look: dict[str, Any] = {"s": 38 if len(y) < 100 else 12, "rasterized": len(y) > 500}
    points = measure.natural(y), np.minimum(se, depth)
    if "p_biased" in table:
        look |= {"c": table["p_biased"], "cmap": "viridis_r", "vmin": 0, "vmax": 1}
        dots = ax.scatter(*points, edgecolors=style.INK, linewidths=0.4, **look)
        style.figure_of(ax).colorbar(dots, ax=ax, label="Probability of bias", shrink=0.8)
    else:
        ax.scatter(*points, color=style.BLUE, alpha=0.8, linewidths=0, **look)
    style.effect_axis(ax, measure, [*y, centre - Z * depth, centre + Z * depth])
    ax.set(ylim=(depth, 0), ylabel=f"Standard error of the {measure.scale_name}")
    style.legend(ax)
    return style.figure_of(ax)
