"""The steps that most presets begin with."""

from collections.abc import Callable
from typing import Any

from jarbes_py.models.biases.none import no_bias
from jarbes_py.models.composition import Composition, compose
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.effects.nested import study_effects
from jarbes_py.models.likelihoods import Likelihood, likelihood_of
from jarbes_py.models.means import regression
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def random_effects(
    studies: Studies,
    *,
    formula: Any,
    subgroups: Any,
    likelihood: str,
    cluster: Any,
    sampling_correlation: Any,
    unit: Any,
    prior_mu: Any,
    prior_tau: Any,
    prior_gamma: Any,
    defaults_of: Callable[[Likelihood, Any], Defaults] = lambda data, unit: data.defaults(unit),
) -> Composition:
    """Normal true effects around a mean, with no bias."""
    data = likelihood_of(with_covariates(studies, formula), likelihood)
    defaults = defaults_of(data, unit)
    mean = regression(data.studies, defaults, formula, subgroups, prior_mu, prior_gamma)
    effects = study_effects(data, defaults, prior_tau, cluster, sampling_correlation)
    title = "Random-effects meta-analysis"
    return compose(data, mean, effects, no_bias(), defaults=defaults, title=title)
