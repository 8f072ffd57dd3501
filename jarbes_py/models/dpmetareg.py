"""The Dirichlet process mixture of regressions."""

from typing import Annotated

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.parts import clustered_effects, options
from jarbes_py.models.parts.clustered_effects import LEAST_STUDIES, add_base
from jarbes_py.models.parts.draft import Draft
from jarbes_py.spec import Definition, Parameter, Role
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def dpmetareg(
    studies: Studies,
    *,
    formula: options.Formula = None,
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu_base: options.PriorMuBase = None,
    prior_tau_base: options.PriorTauBase = None,
    prior_sigma: options.PriorSigma = None,
    prior_tau_gamma: Annotated[
        options.AnyPrior,
        "Prior for the SD of the slopes, per SD of a covariate. Default: HalfCauchy(0.5 u).",
    ] = None,
    prior_alpha: options.PriorAlpha = None,
) -> Definition:
    """Meta-regression in which each cluster of studies has its own intercept and slopes.

    mu and gamma are their averages over the clusters. Needs a formula and 3 studies.
    """
    studies = with_covariates(studies, formula)
    title = "Dirichlet process mixture meta-regression"
    draft = Draft.of_effects("dpmetareg", title, studies, unit, LEAST_STUDIES, mixture=True)
    regression = add_base(draft, formula, prior_mu_base, prior_tau_base, prior_alpha, K)
    if not regression.names:
        raise InputError("dpmetareg needs covariates, such as formula='~ year'. Or use dpmmeta.")
    draft.scale("sigma", prior_sigma)
    draft.scale("tau_gamma", prior_tau_gamma)
    draft.data["tau_gamma_zero"] = np.zeros(len(regression.names))
    draft.parameters += [
        Parameter("tau_gamma", Role.OTHER, "SD of the clusters' slopes", ("covariate",)),
        Parameter("gamma_new", Role.NEW_COEFFICIENT, "Slope in a new study", ("covariate",)),
    ]
    return clustered_effects.finish(draft, regression)
