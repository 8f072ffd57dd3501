"""The parameters of the models in which true effects vary around a mean."""

import numpy as np

from jarbes_py.models.parts.draft import Draft
from jarbes_py.spec import Parameter, Role

MU = Parameter("mu", Role.POOLED, "Pooled effect", is_effect=True, headline=True)
TAU = Parameter("tau", Role.HETEROGENEITY, "Between-study SD", headline=True)
MU_NEW = Parameter("mu_new", Role.PREDICTION, "True effect in a new study", is_effect=True)
THETA = Parameter("theta", Role.STUDY_EFFECT, "True effect of a study", ("study",), is_effect=True)

VERDE_2021 = (
    "Verde PE (2021). A bias-corrected meta-analysis model for combining studies of different "
    "types and quality. Biometrical Journal 63:406-422."
)
VERDE_ROSNER_2025 = (
    "Verde PE, Rosner GL (2025). A bias-corrected Bayesian nonparametric model for combining "
    "studies with varying quality in meta-analysis. Biometrical Journal 67:e70034."
)


def spread_of(draft: Draft, effects: np.ndarray) -> float:
    """A size for the between-study SD, large enough that no study starts out impossible."""
    return max(effects.std(), np.median(draft.se) / 2, np.ptp(effects) / 10)
