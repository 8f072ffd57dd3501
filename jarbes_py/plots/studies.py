"""The studies as they were reported, in other figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jarbes_py.plots import axis, rows, style, text
from jarbes_py.plots.picture import Picture
from jarbes_py.studies import Measure, Studies, get_measure
from jarbes_py.studies.effects import Z_95 as Z


def observed(table: pd.DataFrame, name: str = "Reported", colour: str = style.INK) -> rows.Series:
    """Each effect with its 95% confidence interval, and a square that grows with its precision."""
    y, se = table["TE"].to_numpy(), table["seTE"].to_numpy()
    return rows.Series(name, np.column_stack([y, y - Z * se, y + Z * se]), colour, "s", se**-2)


def bubbles(ax: Axes, x: Any, table: pd.DataFrame, measure: Measure) -> None:
    """The reported effects against x, larger where they are more precise."""
    sizes = 8 + (220 if len(table) < 100 else 40) * table["seTE"].min() / table["seTE"]
    look: dict[str, Any] = {"alpha": 0.5, "edgecolors": style.INK, "linewidths": 0.5}
    ax.scatter(x, measure.natural(table["TE"]), sizes, style.GREY, rasterized=len(x) > 500, **look)


def categories(ax: Axes, levels: pd.Index, values: pd.Series) -> np.ndarray:
    """Name the levels along the axis, and give each value a place near its level's."""
    room = style.points_across(ax) / len(levels) - 4
    shown = style.some(np.arange(len(levels)), max(int(len(levels) * room // 36), 1))
    room *= len(levels) // len(shown)
    names = ["\n".join(text.wrap(str(levels[i]), room, style.SIZE, most=2)) for i in shown]
    ax.set_xticks(shown, names, parse_math=False)
    ax.set_xlim(-0.5, len(levels) - 0.5)
    return levels.get_indexer(values) + np.random.default_rng(0).uniform(-0.2, 0.2, len(values))


def against(studies: Studies, names: list[str], own: Axes | None) -> Picture:
    """A panel of bubbles for each covariate."""
    table, measure = studies.table, get_measure(studies.measure)
    heights = [2.6] * len(names)
    axes = [own] if own else style.panels([5.9], heights, bottom=0.7, gaps=(0, 0.75))[:, 0]
    for ax, name in zip(map(style.tidy, axes), names, strict=True):
        x = table[name]
        if x.dtype.kind not in "if":
            x = categories(ax, pd.Index(x.drop_duplicates().sort_values()), x)
        bubbles(ax, x, table, measure)
        axis.effect_axis(ax, measure, table["TE"], "y")
        ax.set_xlabel(style.plain(name))
    return style.finish(style.figure_of(ax), style.left_out(studies.left_out), own)
