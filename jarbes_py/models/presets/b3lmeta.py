"""The three-level model: studies within designs."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.biases.none import Bias
from jarbes_py.models.composition import Composition, compose
from jarbes_py.models.effects.designs import design_effects, with_design
from jarbes_py.models.likelihoods import likelihood_of
from jarbes_py.models.means import regression
from jarbes_py.studies import Studies


def b3lmeta(
    studies: Studies,
    *,
    design: Annotated[str, "The column that holds each study's design or type."] = "design",
    likelihood: options.Likelihood = "auto",
    unit: options.Unit = None,
    prior_mu: options.PriorMu = None,
    prior_tau_between: Annotated[
        options.AnyPrior, "Prior for the SD between designs. Default: HalfCauchy(0.5 u)."
    ] = None,
    prior_tau_within: Annotated[
        options.AnyPrior, "Prior for the SD within each design. Default: HalfCauchy(0.5 u)."
    ] = None,
) -> Composition:
    """Three-level meta-analysis of studies of different designs.

    True effects vary around the mean of their design, and those means vary around mu.
    Needs a column `design` with at least two designs.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.b3lmeta("bcg", design="allocation", seed=1)
    """
    data = likelihood_of(with_design(studies, design), likelihood)
    defaults = data.defaults(unit)
    mean = regression(data.studies, defaults, prior_mu=prior_mu)
    effects = design_effects(data.studies, defaults, design, prior_tau_between, prior_tau_within)
    title = "Three-level meta-analysis"
    return compose(data, mean, effects, Bias(), defaults=defaults, title=title)
