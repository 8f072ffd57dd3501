"""The bivariate model of baseline risk and effect."""

from typing import Annotated

from jarbes_py.models.parts import baseline_risk, options
from jarbes_py.models.parts.tails import add_tails
from jarbes_py.spec import Definition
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
) -> Definition:
    """Meta-analysis of 2x2 counts in which the effect depends on the risk of the controls.

    The effect at baseline x is intercept + slope x, on the scale of the link. mu is the log odds
    ratio at the mean baseline. Needs 3 studies.
    """
    priors = {
        "mu_1": prior_mu_1,
        "mu_2": prior_mu_2,
        "sigma_1": prior_sigma_1,
        "sigma_2": prior_sigma_2,
        "z": prior_z,
    }
    title = "Meta-analysis adjusted for baseline risk"
    draft = baseline_risk.begin("metarisk", title, studies, link, 3, **priors)
    tails = add_tails(draft, re, split_w, df, df_estimate, df_lower, df_upper)
    return baseline_risk.finish(draft, tails)
