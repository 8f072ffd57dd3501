"""The Dirichlet process mixture model."""

from jarbes_py.models.parts import clustered_effects, options
from jarbes_py.models.parts.clustered_effects import LEAST_STUDIES, add_base
from jarbes_py.models.parts.draft import Draft
from jarbes_py.spec import Definition
from jarbes_py.studies import Studies


def dpmmeta(
    studies: Studies,
    *,
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu_base: options.PriorMuBase = None,
    prior_tau_base: options.PriorTauBase = None,
    prior_sigma: options.PriorSigma = None,
    prior_alpha: options.PriorAlpha = None,
) -> Definition:
    """Meta-analysis in which true effects follow a mixture of normals, of any shape.

    As dpmeta, but effects also vary within a cluster, each with its own SD. Needs 3 studies.
    """
    title = "Dirichlet process mixture meta-analysis"
    draft = Draft.of_effects("dpmmeta", title, studies, unit, LEAST_STUDIES, mixture=True)
    regression = add_base(draft, None, prior_mu_base, prior_tau_base, prior_alpha, K)
    draft.scale("sigma", prior_sigma)
    return clustered_effects.finish(draft, regression)
