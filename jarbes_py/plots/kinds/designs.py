"""The mean effect of each design, and the pooled effect over the designs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.tables import estimate


def applies(spec: Spec) -> bool:
    return all(map(spec.name_of, (Role.GROUP_MEAN, Role.POOLED)))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    (dim,) = spec.with_role(Role.GROUP_MEAN)[0].dims
    limits = estimate(spec.pick(draws, Role.GROUP_MEAN)).T
    found = pd.DataFrame(limits, pd.Index(spec.labels(dim), name=dim), ["median", "lower", "upper"])
    return found.assign(studies=spec.studies.table[dim].value_counts())


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found = table(spec, draws)
    limits = found[["median", "lower", "upper"]].to_numpy()
    pooled = rows.Total("Pooled", estimate(spec.pick(draws, Role.POOLED)))
    columns = {
        "Studies": list(map(str, found["studies"])),
        "Mean [95% interval]": rows.as_text(spec.measure, np.vstack([limits, pooled.limits])),
    }
    series = [rows.Series("Design", limits)]
    return rows.forest(list(found.index), series, spec.measure, [pooled], columns, "Design", ax=ax)
