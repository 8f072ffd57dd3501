"""What a meta-regression expects at new values of its covariates."""

from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies.covariates import design_rows
from jarbes_py.summary.tables import estimate, natural_scale


def predict(
    spec: Spec, draws: Draws, new_rows: Any, level: float = 0.95, back_transform: bool = False
) -> pd.DataFrame:
    if spec.design is None or not spec.name_of(Role.INTERCEPT):
        raise InputError("predict() needs a fit with covariates, such as formula='~ year'.")
    natural = natural_scale(spec, back_transform)
    results = []
    for x in design_rows(spec.studies.table, spec.design.formula, new_rows):
        mean = natural(spec.pick(draws, Role.INTERCEPT) + spec.pick(draws, Role.COEFFICIENT) @ x)
        new = natural(new_effects(spec, draws, x[None])[:, 0])
        results.append([mean.mean(), mean.std(), *estimate(mean, level), *estimate(new, level)[1:]])
    index = new_rows.index if isinstance(new_rows, pd.DataFrame) else None
    columns = ["mean", "sd", "median", "lower", "upper", "prediction_lower", "prediction_upper"]
    return pd.DataFrame(results, index=index, columns=columns)


def new_effects(spec: Spec, draws: Draws, x: np.ndarray | None) -> np.ndarray:
    """The true effects of new studies with these rows of the design, shaped (draw, row)."""
    at_average = spec.pick(draws, Role.PREDICTION)[:, None]
    if spec.design is None or x is None:
        return at_average
    role = Role.NEW_COEFFICIENT if spec.name_of(Role.NEW_COEFFICIENT) else Role.COEFFICIENT
    return at_average + spec.pick(draws, role) @ (x - spec.design.matrix.mean(axis=0)).T
