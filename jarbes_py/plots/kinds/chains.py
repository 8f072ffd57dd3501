"""The path of each chain. Chains that have converged overlap, like fuzzy bands with no drift."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jarbes_py.plots import style
from jarbes_py.spec import Draws, Spec
from jarbes_py.summary.convergence import scalars

_MOST = 10


def applies(spec: Spec) -> bool:
    return True


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    chosen = [parameter for parameter in spec.parameters if parameter.headline]
    found = {name: x for name, _, x in scalars(spec, draws, chosen or spec.parameters[:1])}
    shape = next(iter(found.values())).shape
    index = pd.MultiIndex.from_product(list(map(range, shape)), names=["chain", "draw"])
    return pd.DataFrame({name: x.ravel() for name, x in found.items()}, index=index)


def draw(spec: Spec, draws: Draws) -> Figure:
    found = table(spec, draws).iloc[:, :_MOST]
    axes = style.panels([6.3], [0.8] * found.shape[1], top=0.25, gaps=(0, 0.28))[:, 0]
    for ax, (name, values) in zip(axes, found.items(), strict=True):
        paths = values.unstack("chain")
        paths = paths.iloc[style.some(np.arange(len(paths)), 400)]
        ax.set_prop_cycle(color=style.COLOURS)
        ax.plot(paths.index, paths.to_numpy(), linewidth=0.4, alpha=0.75, rasterized=True)
        ax.text(0.5, 1.04, style.plain(name), transform=ax.transAxes, ha="center", size=style.SIZE)
        ax.set_xlim(0, max(paths.index[-1], 1))
        ax.locator_params(axis="y", nbins=3)
    style.hide(*(ax.xaxis for ax in axes[:-1]))
    axes[-1].set_xlabel("Draw (one colour for each chain)")
    return style.figure_of(axes[-1])
