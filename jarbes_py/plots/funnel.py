"""The funnel plot of a review, with contours of significance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import ndtri

from jarbes_py.plots import axis, style
from jarbes_py.plots.picture import Picture
from jarbes_py.plots.review import Review
from jarbes_py.studies.effects import Z_95

# By the two-sided p-value at the outer edge of each band, the widest first.
_CONTOURS = {
    0.01: ("p 0.01 to 0.05", "#E4E4E4"),
    0.05: ("p 0.05 to 0.10", "#C4C4C4"),
    0.10: ("p above 0.10", "white"),
}
_BEYOND = "#F5F5F5"


def table(review: Review) -> pd.DataFrame:
    found = review.effects.dropna()
    if review.modelled is not None and "p_biased" in review.modelled:
        found = found.join(review.modelled["p_biased"])
    if review.filled is not None and len(review.filled):
        filled = review.filled[["TE", "seTE"]].assign(imputed=True)
        found = pd.concat([found.assign(imputed=False), filled]).rename_axis("study")
    return found


def draw(review: Review, ax: Axes | None = None) -> Picture:
    found, measure, own = table(review), review.measure, ax
    ax = style.panel(ax, right=0.9 if "p_biased" in found else 0.25)
    y, se = found["TE"].to_numpy(), found["seTE"].to_numpy()
    depth = 1.08 * min(se.max(), 20 * np.median(se))
    down, covered = np.linspace(0, depth, 50), list(y)
    if measure.has_no_effect:
        _contours(ax, review, down)
        covered += [-Z_95 * depth, Z_95 * depth]
    if review.pooled is not None:
        centre = review.pooled[0]
        sides = measure.natural(centre + Z_95 * np.r_[-down[::-1], down])
        look: dict[str, Any] = {"color": style.BLUE, "linewidth": 0.9}
        ax.axvline(measure.natural(centre), linestyle=":", label="Pooled effect", **look)
        ax.plot(sides, np.r_[down[::-1], down], "--", label="95% of studies if τ = 0", **look)
        covered += [centre - Z_95 * depth, centre + Z_95 * depth]
    _points(ax, found.assign(TE=measure.natural(y), seTE=np.minimum(se, depth)))
    axis.effect_axis(ax, measure, covered)
    if not measure.has_no_effect:
        axis.as_log_odds(ax)
    ax.set_ylim(depth, 0)
    ax.set_ylabel(f"Standard error of the {measure.scale_name}")
    style.legend(ax)
    notes = [*review.notes, *style.left_out(review.studies.left_out)]
    if hidden := int(np.sum(se > depth)):
        notes.append(f"Standard errors beyond the axis are drawn at its foot: {hidden}.")
    return style.finish(style.figure_of(ax), notes, own)


def _contours(ax: Axes, review: Review, down: np.ndarray) -> None:
    ax.set_facecolor(_BEYOND)
    ax.fill([], [], facecolor=_BEYOND, edgecolor="#BBBBBB", linewidth=0.4, label="p below 0.01")
    for p, (name, shade) in _CONTOURS.items():
        reach = ndtri(1 - p / 2) * down
        edges = review.measure.natural(-reach), review.measure.natural(reach)
        look: dict[str, Any] = {"facecolor": shade, "edgecolor": "#BBBBBB", "linewidth": 0.4}
        ax.fill_betweenx(down, *edges, zorder=-1, label=name, **look)


def _points(ax: Axes, found: pd.DataFrame) -> None:
    look: dict[str, Any] = {"s": 34 if len(found) < 100 else 12, "rasterized": len(found) > 500}
    look |= {"edgecolors": style.INK, "linewidths": 0.5, "zorder": 3, "clip_on": False}
    if "imputed" in found:
        filled, found = found[found["imputed"]], found[~found["imputed"]]
        ax.scatter(filled["TE"], filled["seTE"], c="white", label="Imputed study", **look)
    if "p_biased" not in found:
        ax.scatter(found["TE"], found["seTE"], c=style.BLUE, label="_studies", **look)
        return
    look |= {"c": found["p_biased"], "cmap": "viridis_r", "vmin": 0, "vmax": 1}
    dots = ax.scatter(found["TE"], found["seTE"], label="_studies", **look)
    style.colour_bar(ax, dots, "Probability of bias")
