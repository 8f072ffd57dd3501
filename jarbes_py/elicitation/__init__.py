"""Adjustment for biases that assessors have judged (Thompson et al. 2011)."""

from jarbes_py.elicitation.adjustment import BiasAdjustment, adjust_for_bias
from jarbes_py.elicitation.correlations import correlation_from_p, slope_from_correlation
from jarbes_py.elicitation.sheets import elicitation_sheet

__all__ = [
    "BiasAdjustment",
    "adjust_for_bias",
    "correlation_from_p",
    "elicitation_sheet",
    "slope_from_correlation",
]
