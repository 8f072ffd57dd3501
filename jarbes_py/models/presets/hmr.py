"""Hierarchical meta-regression."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.families.baseline_risk import BaselineRisk, binomial_trials
from jarbes_py.models.families.cohort import untreated_cohort
from jarbes_py.models.families.tails import random_effect_tails
from jarbes_py.studies import Studies


def hmr(
    studies: Annotated[Studies, "counts"],
    *,
    data_ipd: options.DataIpd = None,
    formula: options.IpdFormula = None,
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
    prior_mu_phi: options.PriorMuPhi = None,
    prior_sigma_beta: options.PriorSigmaBeta = None,
) -> BaselineRisk:
    """Trials and an untreated cohort together, to estimate the effect in subgroups of patients.

    The trials link effect to baseline risk, as in metarisk. The cohort links baseline risk to
    risk factors. `fit.effect(subgroup)` joins the two.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> import pandas as pd
    >>> cohort = {"ill": [0, 0, 1, 0, 1, 1] * 20, "male": [0, 0, 0, 1, 1, 1] * 20}
    >>> fit = jb.hmr("bcg", data_ipd=pd.DataFrame(cohort), formula="ill ~ male", seed=1)
    """
    trials = binomial_trials(
        "hmr",
        studies,
        link,
        5,
        mu_1=prior_mu_1,
        mu_2=prior_mu_2,
        sigma_1=prior_sigma_1,
        sigma_2=prior_sigma_2,
        z=prior_z,
    )
    tails = random_effect_tails(re, split_w, df, df_estimate, df_lower, df_upper)
    cohort = untreated_cohort(trials.defaults, data_ipd, formula, prior_mu_phi, prior_sigma_beta)
    title = "Hierarchical meta-regression"
    return BaselineRisk(title=title, trials=trials, tails=tails, cohort=cohort)
