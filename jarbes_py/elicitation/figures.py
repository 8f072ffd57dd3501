"""The figures of an adjustment for judged biases."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jarbes_py.elicitation.sheets import FORMS
from jarbes_py.errors import InputError
from jarbes_py.plots import rows, studies, style
from jarbes_py.studies import Measure, Studies
from jarbes_py.support.wording import listing

_COLOURS = {"unadjusted": style.GREY, "internal": style.ORANGE, "adjusted": style.BLUE}
_LIMITS = ["mean", "lower", "upper"]


def _totals(pooled: pd.DataFrame, titles: dict[str, str]) -> list[rows.Total]:
    return [rows.Total(titles[x], pooled.loc[x, _LIMITS].to_numpy(), _COLOURS[x]) for x in titles]


def forest(
    stages: dict[str, Studies], pooled: pd.DataFrame, titles: dict[str, str], measure: Measure
) -> Figure:
    series = [studies.observed(stages[x].table, titles[x], _COLOURS[x]) for x in titles]
    texts = rows.as_text(measure, np.vstack([series[-1].limits, pooled[_LIMITS]]))
    last = stages["adjusted"]
    columns = {"Adjusted [95% CI]": texts}
    figure = rows.forest(list(last.table.index), series, measure, _totals(pooled, titles), columns)
    return style.finish(figure, style.left_out(last.left_out))


def assessors(
    each: pd.DataFrame, pooled: pd.DataFrame, titles: dict[str, str], measure: Measure
) -> Figure:
    labels = [f"{name} ({scope})" for scope, name in each.index]
    series = [rows.Series("Pooled", each[_LIMITS].to_numpy(), style.INK)]
    columns = {
        "Pooled [95% CI]": rows.as_text(measure, np.vstack([each[_LIMITS], pooled[_LIMITS]]))
    }
    return style.finish(
        rows.forest(labels, series, measure, _totals(pooled, titles), columns, "Assessor")
    )


def biases(judgements: pd.DataFrame, measure: Measure, study: str | None) -> Figure:
    own = judgements[
        judgements["study"] == (judgements["study"].iloc[0] if study is None else study)
    ]
    if own.empty:
        known = listing(judgements["study"].unique(), 20)
        raise InputError(f"No bias was judged for {study!r}. Choose from {known}.")
    names = list(own["assessor"].unique())
    looks = {x: (style.COLOURS[i % 6], "os^Dv"[i // 6 % 5]) for i, x in enumerate(names)}
    panels = [part for form in FORMS if len(part := own[own["form"] == form])]
    heights = [
        0.8 + 0.075 * len(part) + 0.25 * len(part.groupby(["scope", "bias"])) for part in panels
    ]
    figure = style.figure(8, 0.6 + sum(heights))
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for ax, part in zip(map(style.tidy, axes), panels, strict=True):
        y, ticks = 0, {}
        for (scope, bias), group in part.groupby(["scope", "bias"], sort=False):
            ticks[y + (len(group) - 1) / 2] = style.plain(f"{bias} ({scope})", 36)
            for row in group.itertuples():
                colour, marker = looks[row.assessor]
                ax.plot([row.lower, row.upper], [y, y], color=colour, marker=marker, markersize=3)
                y += 1
            y += 3
        additive = part["form"].iloc[0] == "additive"
        ax.axvline(measure.natural(0) if additive else 1, color=style.GREY, linewidth=0.8, zorder=0)
        ax.set_yticks(list(ticks), list(ticks.values()))
        what = (
            f"Additive bias, as {measure.name}"
            if additive
            else "Proportional bias, as a multiplier"
        )
        ax.set(ylim=(y - 2, -2), xlabel=f"{what} (67% intervals)")
    lines = [Line2D([], [], color=colour, marker=marker) for colour, marker in looks.values()]
    labels = [style.plain(name, 24) for name in names]
    figure.legend(lines, labels, loc="outside right center", frameon=False, title="Assessor")
    axes[0].set_title(style.plain(own["study"].iloc[0], 70), loc="left", fontsize=style.SIZE + 2)
    return style.finish(figure)
