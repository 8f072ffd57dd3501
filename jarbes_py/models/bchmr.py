"""Hierarchical meta-regression with the logit link and normal effects."""

from typing import Annotated

from jarbes_py.models.parts import baseline_risk, options
from jarbes_py.models.parts.cohort import add_cohort
from jarbes_py.models.parts.tails import Tails
from jarbes_py.spec import Definition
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
) -> Definition:
    """hmr with the logit link and normal random effects.

    `fit.effect(subgroup)` gives the effect in a subgroup, corrected for the cohort's bias mu_phi.
    """
    priors = {
        "mu_1": prior_mu_1,
        "mu_2": prior_mu_2,
        "sigma_1": prior_sigma_1,
        "sigma_2": prior_sigma_2,
        "z": prior_z,
    }
    title = "Bias-corrected hierarchical meta-regression"
    draft = baseline_risk.begin("bchmr", title, studies, "logit", 5, **priors)
    cohort = add_cohort(draft, data_ipd, formula, prior_mu_phi, prior_sigma_beta)
    return baseline_risk.finish(draft, Tails(), cohort)
