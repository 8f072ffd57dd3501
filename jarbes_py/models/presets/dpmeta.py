"""The Dirichlet process model."""

from jarbes_py.models import options
from jarbes_py.models.biases.none import no_bias
from jarbes_py.models.composition import Composition, compose
from jarbes_py.models.effects.dirichlet import dirichlet_effects
from jarbes_py.models.likelihoods import likelihood_of
from jarbes_py.models.means import covariates
from jarbes_py.models.structure import require
from jarbes_py.studies import Studies


def dpmeta(
    studies: Studies,
    *,
    likelihood: options.Likelihood = "auto",
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu_base: options.PriorMuBase = None,
    prior_tau_base: options.PriorTauBase = None,
    prior_alpha: options.PriorAlpha = None,
) -> Composition:
    """Meta-analysis in which studies fall into clusters that share one effect.

    The clusters' effects are N(mu_base, tau_base^2). mu and tau are the mean and SD of the
    resulting distribution of effects. Needs 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.dpmeta("bcg", seed=1)
    """
    require("dpmeta", studies, 3)
    data = likelihood_of(studies, likelihood)
    defaults, mean = data.defaults(unit), covariates(data.studies, None)
    effects = dirichlet_effects(data, mean, defaults, K, prior_mu_base, prior_tau_base, prior_alpha)
    title = "Dirichlet process meta-analysis"
    return compose(data, mean, effects, no_bias(), defaults=defaults, title=title)
