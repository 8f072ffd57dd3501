"""Baseline risk and odds ratio in subgroups of patients. Each contour holds 50% or 90% of the
probability.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from jarbes_py.plots import axis, densities, style
from jarbes_py.probability.links import LINKS
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary import cohort


def applies(spec: Spec) -> bool:
    needed = (Role.RISK_FACTOR, Role.COHORT_BIAS, Role.BASELINE_SLOPE, Role.MEAN_BASELINE)
    return all(map(spec.name_of, needed)) and "cohort_formula" in spec.facts


def table(
    spec: Spec, draws: Draws, subgroup: Any = None, bias_correction: Any = cohort.BIAS_CORRECTION
) -> pd.DataFrame:
    return cohort.effect(spec, draws, subgroup, bias_correction)


def draw(
    spec: Spec,
    draws: Draws,
    subgroup: Any = None,
    bias_correction: Any = cohort.BIAS_CORRECTION,
    ax: Axes | None = None,
) -> Figure:
    groups = cohort.baselines(spec, draws, subgroup, bias_correction)
    if subgroup is None:  # The reference, and the two subgroups that differ most from it.
        first = next(iter(groups.values()))
        ranked = sorted(groups, key=lambda name: -abs(np.median(groups[name] - first)))
        groups = {name: groups[name] for name in dict.fromkeys([ranked[-1], *ranked[:2]])}
    ax, link, covered = style.panel(ax, 4), LINKS[spec.facts["link"]], []
    for index, (name, baseline) in enumerate(groups.items()):
        effects, colour = cohort.effect_at(spec, draws, baseline), style.COLOURS[index % 6]
        x, y, height, levels = densities.joint(baseline, effects, (0.9, 0.5))
        ax.contour(
            link.probability(x), np.exp(y), height, levels, colors=colour, linewidths=[0.8, 1.8]
        )
        middle = link.probability(np.median(baseline)), np.exp(np.median(effects))
        ax.scatter(*middle, color=colour, label=style.plain(name, 36))
        covered.append(np.quantile(effects, [0.005, 0.995]))
    axis.effect_axis(ax, spec.measure, covered, "y")
    ax.set(xlim=(0, 1), xlabel="Risk without treatment")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax)
    return style.figure_of(ax)
