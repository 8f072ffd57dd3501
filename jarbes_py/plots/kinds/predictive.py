"""Each reported effect against the range that the model expects of a new, unbiased study of the
same size. About one in twenty falls outside by chance.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.prediction import new_effects
from jarbes_py.summary.tables import estimate


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.PREDICTION))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    found = spec.studies.table[["TE", "seTE"]].copy()
    rng = np.random.default_rng(0)
    limits = []
    for batch in np.array_split(np.arange(len(found)), -(-len(found) // 200)):
        effects = new_effects(spec, draws, spec.design.matrix[batch] if spec.design else None)
        effects = style.some(effects, 4000 if len(found) < 1000 else 1000)
        limits.append(estimate(rng.normal(effects, found["seTE"].to_numpy()[batch])))
    found[["median", "lower", "upper"]] = np.hstack(limits).T
    return found.assign(outside=~found["TE"].between(found["lower"], found["upper"]))


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found = table(spec, draws)
    points = np.repeat(found[["TE"]].to_numpy(), 3, axis=1)
    outside = found[["outside"]].to_numpy()
    series = [
        rows.Series("Expected", found[["median", "lower", "upper"]].to_numpy(), style.SKY, "|"),
        rows.Series("Reported", np.where(outside, np.nan, points), style.INK),
        rows.Series("Outside", np.where(outside, points, np.nan), style.ORANGE, "D", 24),
    ]
    return rows.forest(list(found.index), series, spec.measure, ax=ax, stacked=False)
