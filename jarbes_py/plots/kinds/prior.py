"""Each parameter's prior beside its posterior. Where they are alike, the data said little."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jarbes_py.plots import style
from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Spec
from jarbes_py.summary.convergence import scalars

_MOST = 12


def _chosen(spec: Spec) -> list[Any]:
    free = [name for name, prior in spec.priors.items() if not isinstance(prior, Fixed)]
    return [parameter for parameter in spec.parameters if parameter.name in free]


def applies(spec: Spec) -> bool:
    return bool(_chosen(spec))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    parts = []
    for name, parameter, values in scalars(spec, draws, _chosen(spec)):
        prior = spec.priors[parameter.name]
        grid, height = style.density(values.ravel(), 0.003)
        reach = np.ptp(grid) / 4
        low, high = prior.quantile([0.001, 0.999])
        x = np.linspace(
            max(grid[0] - reach, min(low, grid[0])), min(grid[-1] + reach, max(high, grid[-1])), 200
        )
        posterior = np.interp(x, grid, height, left=np.nan, right=np.nan)
        columns = {"value": x, "prior": prior.density(x), "posterior": posterior}
        parts.append(pd.DataFrame(columns, index=pd.Index([name] * len(x), name="parameter")))
    return pd.concat(parts)


def draw(spec: Spec, draws: Draws) -> Figure:
    groups = list(table(spec, draws).groupby("parameter", sort=False))[:_MOST]
    across = 2 if len(groups) == 4 else min(len(groups), 3)
    down = -(-len(groups) // across)
    width = 2.1 if across > 1 else 4
    grid = style.panels([width] * across, [1.25] * down, 0.3, 0.3, 0.35, gaps=(0.4, 0.6))
    figure = style.figure_of(grid[0, 0])
    for spare in grid.flat[len(groups) :]:
        spare.remove()
    for ax, (name, part) in zip(grid.flat, groups, strict=False):
        x = part["value"]
        ax.fill_between(x, part["posterior"], color=style.BLUE, alpha=0.45, lw=0, label="Posterior")
        ax.plot(x, part["prior"], color=style.ORANGE, linestyle="--", label="Prior", clip_on=True)
        tallest = part["posterior"].max()
        ax.set(ylim=(-0.02 * tallest, 1.25 * tallest), xlabel=style.plain(name, 30))
        ax.locator_params(axis="x", nbins=3)
        style.hide(ax.yaxis)
        ax.spines["left"].set_visible(False)
    entries = ax.get_legend_handles_labels()
    figure.legend(*entries, loc="upper center", ncols=2, frameon=False, fontsize=style.SIZE)
    return figure
