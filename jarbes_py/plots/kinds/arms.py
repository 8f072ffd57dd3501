"""The true mean of each arm, from its own study alone and from this model, with 95% intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.spec import Draws, Role, Spec, joined
from jarbes_py.studies import Measure
from jarbes_py.summary.tables import estimate

_MEAN = Measure(None, "mean outcome", "mean outcome")


def applies(spec: Spec) -> bool:
    return len(spec.with_role(Role.ARM_MEAN)) == 2 and bool(spec.name_of(Role.PATIENT_SD))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    data, sigma = spec.studies.table, spec.pick(draws, Role.PATIENT_SD)
    parts, rng = {}, np.random.default_rng(0)
    for arm, mean in zip(("treat", "control"), spec.with_role(Role.ARM_MEAN), strict=True):
        alone = rng.normal(
            data[f"mean_{arm}"].to_numpy(), sigma / data[f"n_{arm}"].to_numpy() ** 0.5
        )
        for how, values in (("alone", alone), ("model", joined(draws[mean.name]))):
            limits = pd.DataFrame(estimate(values).T, data.index, ["median", "lower", "upper"])
            parts[mean.description, how] = limits
    return pd.concat(parts, names=["arm", "estimate"])


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    groups = table(spec, draws).groupby(["arm", "estimate"], sort=False)
    looks = [(style.SKY, "s"), (style.BLUE, "o"), (style.YELLOW, "s"), (style.ORANGE, "o")]
    series = [
        rows.Series(", ".join(key), part.to_numpy(), *look)
        for (key, part), look in zip(groups, looks, strict=True)
    ]
    return rows.forest(spec.labels("study"), series, _MEAN, ax=ax, no_effect=False)
