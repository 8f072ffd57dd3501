"""The factor by which each study's variance is inflated. A study well above 1 is an outlier."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.spec import Draws, Role, Spec, joined
from jarbes_py.studies import Measure
from jarbes_py.summary.tables import estimate

_FACTOR = Measure(None, "variance weight", "log weight", "log")


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.WEIGHT))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    found = spec.studies.table[[]].copy()
    for name in (parameter.name for parameter in spec.with_role(Role.WEIGHT)):
        values = joined(draws[name])
        found[[name, f"{name}_lower", f"{name}_upper"]] = estimate(values).T
        found[f"{name}_p_above_1"] = (values > 1).mean(axis=0)
    return found


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found, series, columns = table(spec, draws), [], {}
    for weight, colour in zip(spec.with_role(Role.WEIGHT), style.COLOURS, strict=False):
        limits = found[[weight.name + end for end in ("", "_lower", "_upper")]].to_numpy()
        series.append(rows.Series(weight.description, np.log(limits), colour))
        chances = found[f"{weight.name}_p_above_1"]
        columns[f"P({weight.description.lower()} > 1)"] = [f"{p:.2f}" for p in chances]
    return rows.forest(list(found.index), series, _FACTOR, columns=columns, ax=ax)
