"""The pooled effect under each explanation of the data, with the probability of each. The diamond
is their average, weighted by those probabilities.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.kinds import NAMES
from jarbes_py.summary.mechanisms import mechanisms
from jarbes_py.summary.tables import estimate
from jarbes_py.support.wording import percent

_LIMITS = ["median", "lower", "upper"]


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.MECHANISM_EFFECT))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    found = mechanisms(spec, draws)[["prior", "probability", *_LIMITS]]
    found.loc["average"] = [1, 1, *estimate(spec.pick(draws, Role.POOLED))]
    return found


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found = table(spec, draws)
    kinds, limits = found.iloc[:-1], found[_LIMITS].to_numpy(float)
    columns = {
        f"Pooled {spec.measure.name}\n[95% CrI]": rows.as_text(spec.measure, limits),
        "Prior\nprobability": list(map(percent, kinds["prior"])),
        "Posterior\nprobability": list(map(percent, kinds["probability"])),
    }
    weights = np.asarray(kinds["probability"], float)
    return rows.forest(
        [NAMES[kind] for kind in kinds.index],
        [rows.Series("Pooled", limits[:-1], style.INK, "s", weights)],
        spec.measure,
        [rows.Total("Average", limits[-1])],
        columns,
        "Explanation",
        limits[-1, 0],
        ax,
    )
