"""How often each pair of studies falls in the same cluster. Dark blocks are groups of studies that
agree with each other.
"""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from jarbes_py.plots import style, text
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary import tables

_MOST_LABELLED = 100


def applies(spec: Spec) -> bool:
    has_clusters = spec.name_of(Role.CLUSTER) or spec.name_of(Role.IS_BIASED)
    # Most of an average's explanations have no clusters, and would join every pair.
    return bool(has_clusters) and not spec.name_of(Role.MECHANISM)


def _first_rows(spec: Spec) -> pd.Series:
    """The place of each study's first row. Its other rows share that one's cluster."""
    names = pd.Index(map(spec.study_of, spec.labels("study")), name="study")
    return pd.Series(range(len(names)), names)[~names.duplicated()]


def _clustered(spec: Spec, draws: Draws) -> tuple[pd.DataFrame, np.ndarray]:
    first = _first_rows(spec)
    together = tables.coclustering(spec, draws).iloc[first, first]
    together = together.set_axis(first.index).set_axis(first.index, axis=1)
    tree = hierarchy.linkage(squareform(1 - together.to_numpy(), checks=False), "complete")
    order = hierarchy.leaves_list(tree)
    return together.iloc[order, order], tree


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    return _clustered(spec, draws)[0]


def _branches(tree: np.ndarray) -> list[list[tuple[float, float]]]:
    """The dendrogram's lines. SciPy's own recurses too deeply for a thousand studies."""
    places = [(float(x), 0.0) for x in hierarchy.leaves_list(tree).argsort()]
    lines = []
    for left, right, height, _ in tree:
        a, b = places[int(left)], places[int(right)]
        lines.append([a, (a[0], height), (b[0], height), b])
        places.append(((a[0] + b[0]) / 2, height))
    return lines


def draw(spec: Spec, draws: Draws) -> Figure:
    together, tree = _clustered(spec, draws)
    n = len(together)
    labels = [
        style.plain(label, 40) + " (assumed)" * (label in spec.anchors) for label in together.index
    ]
    labelled = n <= _MOST_LABELLED
    side = max(0.14 * n, 3.6) if labelled else 6.5
    left = max(0.2 + labelled * text.widest(labels, 8) / 72, 0.75)
    top, ax, below = style.panels([side], [0.8, side, 0.6], left, 0.85, bottom=0.35)[:, 0]
    top.add_collection(LineCollection(_branches(tree), colors=style.INK, linewidths=0.7))
    top.set_ylim(0, 1.02 * tree[:, 2].max() or 1)
    top.set_frame_on(False)
    image = ax.imshow(together, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    style.colour_bar(ax, image, "Probability of sharing a cluster")
    ax.spines[["top", "right"]].set_visible(True)
    style.hide(top.xaxis, top.yaxis, ax.xaxis, ax.yaxis)
    beside = offset_copy(ax.get_yaxis_transform(), style.figure_of(ax), -0.05)
    for row, label in enumerate(labels if labelled else ()):
        ax.text(0, row, label, transform=beside, ha="right", va="center_baseline", fontsize=8)
    rows_shown = _first_rows(spec)[together.index].to_numpy()
    if spec.name_of(Role.IS_BIASED):
        chances = spec.pick(draws, Role.IS_BIASED).mean(axis=0)[rows_shown]
        below.stairs(chances, np.arange(n + 1) - 0.5, fill=True, color=style.ORANGE)
        below.set(ylim=(0, 1), yticks=[0, 1], ylabel="P(bias)")
    else:
        below.scatter(range(n), spec.studies.table["TE"].iloc[rows_shown], 10, style.INK)
        below.set(ylabel="TE")
    top.set_xlim(below.set_xlim(-0.5, n - 0.5))
    below.set(xticks=[], xlabel=f"The {n:,} studies, in the order of the rows")
    return style.figure_of(ax)
