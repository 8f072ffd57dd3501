"""The share of biased studies against their mean bias. The contours hold 50%, 75% and 95% of the
probability. Bias beyond the dashed line is large beside the spread of unbiased studies.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from jarbes_py.plots import densities, style, text
from jarbes_py.spec import Draws, Role, Spec, joined
from jarbes_py.summary.account import analysis_scale
from jarbes_py.summary.bias import VERDICTS
from jarbes_py.summary.evidence import bias_evidence
from jarbes_py.support.wording import percent

_SHARES = (0.95, 0.75, 0.5)


def applies(spec: Spec) -> bool:
    needed = (Role.BIAS_MEAN, Role.BIAS_SHARE, Role.IS_BIASED, Role.HETEROGENEITY)
    return all(map(spec.name_of, needed))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    chosen = spec.with_role(Role.BIAS_SHARE) + spec.with_role(Role.BIAS_MEAN)
    return pd.DataFrame({p.name: joined(draws[p.name]) for p in chosen}).rename_axis("draw")


def draw(spec: Spec, draws: Draws) -> Figure:
    found, evidence = table(spec, draws), bias_evidence(spec, draws)
    share = found.iloc[:, 0].to_numpy()
    (above, corner), (ax, beside) = style.panels([5.2, 0.8], [0.7, 3.6], top=0.5, gaps=(0.05, 0.05))
    corner.remove()
    figure = style.figure_of(ax)
    sizes = found.iloc[:, 1:].to_numpy()
    line = evidence.threshold
    sides = {"positive": [1], "negative": [-1]}.get(spec.direction or "", [1, -1])
    low, high = np.quantile(sizes, [0.003, 0.997])
    ends = np.array([low, high, 0, *(line * side for side in sides)])
    limits = ends.min() - 0.06 * np.ptp(ends), ends.max() + 0.06 * np.ptp(ends)
    for size, colour in zip(sizes.T, style.COLOURS, strict=False):
        points = style.some(share, 1000), style.some(size, 1000)
        ax.scatter(*points, 4, colour, alpha=0.25, linewidths=0, rasterized=True)
        contours = densities.joint(share, size, _SHARES)
        ax.contour(*contours, colors=colour, linewidths=[0.7, 1.1, 1.6])
        beside.fill_betweenx(*style.density(size), color=colour, alpha=0.4, linewidth=0)
    above.fill_between(*style.density(share), color=style.BLUE, alpha=0.4, linewidth=0)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    levels = [line * side for side in sides]
    ax.hlines(levels, 0, 1, style.ORANGE, "--", label="Twice the between-study SD")
    ax.legend(loc="upper right", fontsize=style.SIZE, framealpha=0.9, edgecolor="none")
    ax.set(xlim=(0, 1), ylim=limits, xlabel="Share of biased studies (p_bias)")
    ax.set_ylabel(f"Mean bias (B){analysis_scale(spec.measure)}")
    above.set_xlim(0, 1)
    beside.set_ylim(limits)
    for margin in (above, beside):
        style.hide(margin.xaxis, margin.yaxis)
        margin.set_frame_on(False)
    words = VERDICTS[evidence.grade]
    if not evidence.present_sizes:
        words += " B mostly repeats its prior."
    elif not evidence.assumed:
        words += f" P(some study is biased) is {percent(evidence.p_any)}."
    figure.suptitle(
        "\n".join(text.wrap(words, 490, style.SIZE)), x=0.01, ha="left", fontsize=style.SIZE
    )
    return figure
