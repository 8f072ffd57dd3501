"""Each study's effect against its standard error. A lopsided funnel suggests that small studies
differ from large ones.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import studies
from jarbes_py.spec import Draws, Role, Spec


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.POOLED))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    found = spec.studies.table[["TE", "seTE"]]
    if spec.name_of(Role.IS_BIASED):
        return found.assign(p_biased=spec.pick(draws, Role.IS_BIASED).mean(axis=0))
    return found.copy()


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    centre = float(np.median(spec.pick(draws, Role.POOLED)))
    return studies.funnel(table(spec, draws), spec.measure, centre, ax)
