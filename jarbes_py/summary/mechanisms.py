"""The explanations that an average weighs."""

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.tables import estimate, natural_scale


def mechanisms(
    spec: Spec, draws: Draws, level: float = 0.95, back_transform: bool = False
) -> pd.DataFrame:
    """Each kind's prior, probability, the error of that, and the pooled effect under it."""
    if not spec.name_of(Role.MECHANISM_EFFECT):
        raise InputError("Only an average over kinds of bias has mechanisms. Fit with jb.meta.")
    table = pd.DataFrame.from_dict(spec.facts["mechanisms"], "index").rename_axis("mechanism")
    effects = natural_scale(spec, back_transform)(spec.pick(draws, Role.MECHANISM_EFFECT))
    table[["median", "lower", "upper"]] = estimate(effects, level).T
    return table
