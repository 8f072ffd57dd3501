"""Hierarchical meta-regression with the logit link and normal effects."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.families.baseline_risk import BaselineRisk, binomial_trials
from jarbes_py.models.families.cohort import untreated_cohort
from jarbes_py.models.families.tails import Tails
from jarbes_py.studies import Studies


def bchmr(
    studies: Annotated[Studies, "counts"],
    *,
    data_ipd: options.DataIpd = None,
    formula: options.IpdFormula = None,
    prior_mu_1: options.PriorMu1 = None,
    prior_mu_2: options.PriorMu2 = None,
    prior_sigma_1: options.PriorSigma1 = None,
    prior_sigma_2: options.PriorSigma2 = None,
    prior_z: options.PriorZ = None,
    prior_mu_phi: options.PriorMuPhi = None,
    prior_sigma_beta: options.PriorSigmaBeta = None,
) -> BaselineRisk:
    """hmr with the logit link and normal random effects.

    `fit.effect(subgroup)` gives the effect in a subgroup, corrected for the cohort's bias mu_phi.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> import pandas as pd
    >>> cohort = {"ill": [0, 0, 1, 0, 1, 1] * 20, "male": [0, 0, 0, 1, 1, 1] * 20}
    >>> fit = jb.bchmr("bcg", data_ipd=pd.DataFrame(cohort), formula="ill ~ male", seed=1)
    """
    trials = binomial_trials(
        "bchmr",
        studies,
        "logit",
        5,
        mu_1=prior_mu_1,
        mu_2=prior_mu_2,
        sigma_1=prior_sigma_1,
        sigma_2=prior_sigma_2,
        z=prior_z,
    )
    cohort = untreated_cohort(trials.defaults, data_ipd, formula, prior_mu_phi, prior_sigma_beta)
    title = "Bias-corrected hierarchical meta-regression"
    return BaselineRisk(title=title, trials=trials, tails=Tails(), cohort=cohort)
