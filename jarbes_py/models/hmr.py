"""Hierarchical meta-regression."""

from typing import Annotated

from jarbes_py.models.parts import baseline_risk, options
from jarbes_py.models.parts.cohort import add_cohort
from jarbes_py.models.parts.tails import add_tails
from jarbes_py.spec import Definition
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
) -> Definition:
    """Trials and an untreated cohort together, to estimate the effect in subgroups of patients.

    The trials link effect to baseline risk, as in metarisk. The cohort links baseline risk to
    risk factors. `fit.effect(subgroup)` joins the two.
    """
    priors = {
        "mu_1": prior_mu_1,
        "mu_2": prior_mu_2,
        "sigma_1": prior_sigma_1,
        "sigma_2": prior_sigma_2,
        "z": prior_z,
    }
    title = "Hierarchical meta-regression"
    draft = baseline_risk.begin("hmr", title, studies, link, 5, **priors)
    tails = add_tails(draft, re, split_w, df, df_estimate, df_lower, df_upper)
    cohort = add_cohort(draft, data_ipd, formula, prior_mu_phi, prior_sigma_beta)
    return baseline_risk.finish(draft, tails, cohort)
