"""The normal random-effects model."""

from jarbes_py.models import options
from jarbes_py.models.composition import Composition
from jarbes_py.models.presets._shared import random_effects
from jarbes_py.studies import Studies


def metarandom(
    studies: Studies,
    *,
    formula: options.Formula = None,
    subgroups: options.Subgroups = None,
    likelihood: options.Likelihood = "auto",
    cluster: options.Cluster = None,
    sampling_correlation: options.SamplingCorrelation = 0.0,
    unit: options.Unit = None,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_gamma: options.PriorGamma = None,
) -> Composition:
    """Random-effects meta-analysis, with no correction for bias.

    Each study estimates its own true effect theta, and the true effects are normal with mean mu
    and SD tau. Works from one study.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.metarandom("bcg", formula="~ latitude", seed=1)
    """
    return random_effects(
        studies,
        formula=formula,
        subgroups=subgroups,
        likelihood=likelihood,
        cluster=cluster,
        sampling_correlation=sampling_correlation,
        unit=unit,
        prior_mu=prior_mu,
        prior_tau=prior_tau,
        prior_gamma=prior_gamma,
    )
