"""The Dirichlet process mixture of regressions."""

from typing import Annotated

from jarbes_py.errors import InputError
from jarbes_py.models import options
from jarbes_py.models.biases.none import no_bias
from jarbes_py.models.composition import Composition, compose
from jarbes_py.models.effects.dirichlet import dirichlet_effects
from jarbes_py.models.likelihoods import likelihood_of
from jarbes_py.models.means import covariates
from jarbes_py.models.structure import require
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def dpmetareg(
    studies: Studies,
    *,
    formula: options.Formula = None,
    likelihood: options.Likelihood = "auto",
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
) -> Composition:
    """Meta-regression in which each cluster of studies has its own intercept and slopes.

    mu and gamma are their averages over the clusters. Needs a formula and 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.dpmetareg("bcg", formula="~ latitude", seed=1)
    """
    studies = with_covariates(studies, formula)
    require("dpmetareg", studies, 3)
    data = likelihood_of(studies, likelihood)
    defaults, mean = data.defaults(unit), covariates(data.studies, formula)
    if not mean.names:
        raise InputError("dpmetareg needs covariates, such as formula='~ year'. Or use dpmmeta.")
    sigma = defaults.scale("sigma", prior_sigma)
    effects = dirichlet_effects(
        data, mean, defaults, K, prior_mu_base, prior_tau_base, prior_alpha, sigma, prior_tau_gamma
    )
    title = "Dirichlet process mixture meta-regression"
    return compose(data, mean, effects, no_bias(), defaults=defaults, title=title)
