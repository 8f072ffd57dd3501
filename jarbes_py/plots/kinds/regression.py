"""The effects against a covariate, with the others held at typical values. Larger bubbles are more
precise studies.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.errors import InputError
from jarbes_py.plots import axis, studies, style
from jarbes_py.plots.kinds.subgroups import has_covariates
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies.covariates import formula_columns
from jarbes_py.summary.prediction import predict


def applies(spec: Spec) -> bool:
    return has_covariates(spec) and all(map(spec.name_of, (Role.INTERCEPT, Role.PREDICTION)))


def table(spec: Spec, draws: Draws, covariate: str | None = None) -> pd.DataFrame:
    assert spec.design
    data = spec.studies.table
    names = formula_columns(spec.design.formula, data)
    covariate = covariate or names[0]
    if covariate not in names:
        raise InputError(f"{covariate!r} is not in the formula. Choose from {', '.join(names)}.")
    typical = {name: data[name].sort_values().iloc[len(data) // 2] for name in names}
    typical |= {name: data[name].mode()[0] for name in names if data[name].dtype.kind not in "if"}
    values = data[covariate].drop_duplicates().sort_values()
    # Only values that occur, since a number may stand for a category in the formula.
    values = pd.concat([style.some(values, 60), values.iloc[-1:]]).drop_duplicates()
    grid = pd.DataFrame(typical, index=pd.Index(values, name=covariate))
    return predict(spec, draws, grid.assign(**{covariate: values.to_numpy()}))


def draw(spec: Spec, draws: Draws, covariate: str | None = None, ax: Axes | None = None) -> Figure:
    found, data, natural = table(spec, draws, covariate), spec.studies.table, spec.measure.natural
    at, x = found.index, data[found.index.name]
    ax = style.panel(ax, bottom=0.7)
    bands = [("prediction_", "New study (95%)", 0.12), ("", "Mean (95%)", 0.3)]
    if x.dtype.kind in "if" and at.name != spec.facts.get("subgroup_column"):
        for prefix, name, shade in bands:
            ends = natural(found[[f"{prefix}lower", f"{prefix}upper"]].to_numpy().T)
            ax.fill_between(at, *ends, color=style.BLUE, alpha=shade, linewidth=0, label=name)
        ax.plot(at, natural(found["median"]), color=style.BLUE)
    else:
        places = np.arange(len(at))
        for prefix, name, shade in bands:
            ends = natural(found[[f"{prefix}lower", f"{prefix}upper"]].to_numpy().T)
            ax.vlines(places, ends[0], ends[1], style.BLUE, alpha=shade, linewidth=14, label=name)
        ax.scatter(places, natural(found["median"]), 200, style.BLUE, marker="_")
        x = studies.categories(ax, at, x)
    studies.bubbles(ax, x, data, spec.measure)
    covered = [*data["TE"], *found["prediction_lower"], *found["prediction_upper"]]
    axis.effect_axis(ax, spec.measure, covered, "y")
    ax.set_xlabel(style.plain(at.name))
    style.legend(ax)
    return style.figure_of(ax)
