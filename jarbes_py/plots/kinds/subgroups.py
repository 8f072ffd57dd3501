"""The pooled effect in each subgroup of studies, and over them all."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.subgroups import LIMITS, subgroups
from jarbes_py.summary.tables import estimate


def grouped_by(spec: Spec) -> str | None:
    """Either "subgroup" or "design", if the model has a mean for each."""
    means = spec.with_role(Role.GROUP_MEAN)
    return means[0].dims[0] if means and spec.name_of(Role.POOLED) else None


def has_covariates(spec: Spec) -> bool:
    """Besides the subgroups."""
    dummies = len(spec.labels("subgroup")) - 1 if grouped_by(spec) == "subgroup" else 0
    return spec.design is not None and len(spec.design.names) > dummies


def applies(spec: Spec) -> bool:
    return grouped_by(spec) not in (None, "design")


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    return subgroups(spec, draws)[[*LIMITS, "studies"]].rename_axis(grouped_by(spec))


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found = table(spec, draws)
    limits, heading = found[LIMITS].to_numpy(), str(found.index.name).capitalize()
    pooled = rows.Total("Pooled", estimate(spec.pick(draws, Role.POOLED)))
    columns = {
        "Studies": [f"{count:.0f}" for count in found["studies"].fillna(0)],
        "Mean [95% CrI]": rows.as_text(spec.measure, np.vstack([limits, pooled.limits])),
    }
    series = [rows.Series(heading, limits)]
    return rows.forest(list(found.index), series, spec.measure, [pooled], columns, heading, ax=ax)
