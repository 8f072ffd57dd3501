"""A prior from evidence outside the meta-analysis."""

from typing import Annotated, Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.frequentist import classical
from jarbes_py.probability.priors import Normal
from jarbes_py.studies import Source


def prior_from_studies(
    data: Source,
    *,
    method: Annotated[str, "How to pool them: REML, DL, PM or EE."] = "REML",
    weight: Annotated[float, "The share of their information to count, from 0 to 1."] = 1.0,
    predictive: Annotated[bool, "Add their between-study variance."] = False,
    **reading: Any,
) -> Normal:
    """A normal prior for the pooled effect, from a classical meta-analysis of other studies.

    Its mean and SD are their estimate and its standard error. `predictive=True` adds their
    between-study variance, and a `weight` below 1 widens the prior further.
    """
    if not 0 < weight <= 1:
        raise InputError(f"weight must be above 0 and at most 1, not {weight}.")
    fit = classical(data, method, **reading)
    mean, sd = fit.summary().loc["mu", ["mean", "sd"]]
    return Normal(mean, np.sqrt((sd**2 + predictive * fit.tau2) / weight))
