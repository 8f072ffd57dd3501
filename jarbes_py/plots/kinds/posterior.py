"""What is believed about the pooled effect, and about the true effect in a new study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import densities, style
from jarbes_py.spec import Draws, Role, Spec


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.POOLED))


def _curves(spec: Spec, draws: Draws) -> dict[str, np.ndarray]:
    names = {Role.POOLED: "Pooled effect", Role.PREDICTION: "New study"}
    return {name: spec.pick(draws, role) for role, name in names.items() if spec.name_of(role)}


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    curves = (
        pd.DataFrame(np.transpose(style.density(x)), columns=["effect", "density"]).assign(
            curve=name
        )
        for name, x in _curves(spec, draws).items()
    )
    return pd.concat(curves).set_index("curve")


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    effects = spec.studies.table["TE"].to_numpy()
    return densities.overlay(_curves(spec, draws), effects, spec.measure, ax)
