"""The Dirichlet process model."""

from jarbes_py.models.parts import clustered_effects, options
from jarbes_py.models.parts.clustered_effects import LEAST_STUDIES, add_base
from jarbes_py.models.parts.draft import Draft
from jarbes_py.spec import Definition
from jarbes_py.studies import Studies


def dpmeta(
    studies: Studies,
    *,
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu_base: options.PriorMuBase = None,
    prior_tau_base: options.PriorTauBase = None,
    prior_alpha: options.PriorAlpha = None,
) -> Definition:
    """Meta-analysis in which studies fall into clusters that share one effect.

    The clusters' effects are N(mu_base, tau_base^2). mu and tau are the mean and SD of the
    resulting distribution of effects. Needs 3 studies.
    """
    title = "Dirichlet process meta-analysis"
    draft = Draft.of_effects("dpmeta", title, studies, unit, LEAST_STUDIES, mixture=True)
    regression = add_base(draft, None, prior_mu_base, prior_tau_base, prior_alpha, K)
    return clustered_effects.finish(draft, regression)
