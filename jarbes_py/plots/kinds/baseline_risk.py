"""The odds ratio against the risk of the controls. The bubbles are the studies as reported; chance
alone tilts them downwards, and the line allows for that.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from jarbes_py.plots import axis, studies, style
from jarbes_py.probability.links import LINKS
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary import cohort
from jarbes_py.summary.tables import estimate


def applies(spec: Spec) -> bool:
    return all(map(spec.name_of, (Role.BASELINE_SLOPE, Role.MEAN_BASELINE, Role.MEAN_LINK_EFFECT)))


def _control_risks(spec: Spec) -> pd.Series:
    data = spec.studies.table
    return (data["events_control"] + 0.5) / (data["n_control"] + 1)


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    link, seen = LINKS[spec.facts["link"]], _control_risks(spec)
    grid = np.linspace(link.forward(seen.min()) - 0.1, link.forward(seen.max()) + 0.1, 50)
    limits = [estimate(cohort.effect_at(spec, draws, baseline)) for baseline in grid]
    index = pd.Index(link.probability(grid), name="control_risk")
    return pd.DataFrame(limits, index, ["median", "lower", "upper"])


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found, data = table(spec, draws), spec.studies.table
    ax = style.panel(ax)
    median, lower, upper = np.exp(found.to_numpy().T)
    ax.fill_between(
        found.index, lower, upper, color=style.BLUE, alpha=0.2, lw=0, label="95% interval"
    )
    ax.plot(found.index, median, color=style.BLUE, label="Mean effect")
    studies.bubbles(ax, _control_risks(spec), data, spec.measure)
    axis.effect_axis(ax, spec.measure, np.append(found, data["TE"]), "y")
    ax.set_xlabel("Risk among the controls")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax)
    return style.figure_of(ax)
