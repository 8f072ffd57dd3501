"""The bivariate model of baseline risk and effect."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.families.baseline_risk import BaselineRisk, binomial_trials
from jarbes_py.models.families.tails import random_effect_tails
from jarbes_py.studies import Studies


def metarisk(
    studies: Annotated[Studies, "counts"],
    *,
    link: options.LinkName = "logit",
    re: options.RandomEffects = "normal",
    split_w: options.SplitWeights = False,
    df: options.Df = None,
    df_estimate: options.DfEstimate = False,
    df_lower: options.DfLower = None,
    df_upper: options.DfUpper = None,
    prior_mu_1: options.PriorMu1 = None,
    prior_mu_2: options.PriorMu2 = None,
    prior_sigma_1: options.PriorSigma1 = None,
    prior_sigma_2: options.PriorSigma2 = None,
    prior_z: options.PriorZ = None,
) -> BaselineRisk:
    """Meta-analysis of 2x2 counts in which the effect depends on the risk of the controls.

    The effect at baseline x is intercept + slope x, on the scale of the link. mu is the log odds
    ratio at the mean baseline. Needs 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.metarisk("bcg", seed=1)
    """
    trials = binomial_trials(
        "metarisk",
        studies,
        link,
        3,
        mu_1=prior_mu_1,
        mu_2=prior_mu_2,
        sigma_1=prior_sigma_1,
        sigma_2=prior_sigma_2,
        z=prior_z,
    )
    tails = random_effect_tails(re, split_w, df, df_estimate, df_lower, df_upper)
    return BaselineRisk(
        title="Meta-analysis adjusted for baseline risk", trials=trials, tails=tails
    )
