"""The parametric bias-corrected model."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.biases.labels import LEAST_STUDIES, bias_labels, mean_bias_prior
from jarbes_py.models.biases.parametric import parametric_bias
from jarbes_py.models.composition import Composition
from jarbes_py.models.presets._shared import random_effects
from jarbes_py.models.structure import require
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def bcmeta(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
    anchors: options.Anchors = "quartile",
    ratings: options.Ratings = None,
    formula: options.Formula = None,
    subgroups: options.Subgroups = None,
    likelihood: options.Likelihood = "auto",
    cluster: options.Cluster = None,
    sampling_correlation: options.SamplingCorrelation = 0.0,
    unit: options.Unit = None,
    nu: Annotated[float | None, "Biased studies have quality Beta(nu, 1). Default: 0.5."] = None,
    nu_estimate: Annotated[bool, "Estimate nu from the data."] = False,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_p_bias: options.PriorPBias = None,
    prior_B: options.PriorB = None,
    prior_nu: Annotated[
        options.AnyPrior, "Prior for an estimated nu. Default: Gamma(1, 2)."
    ] = None,
    prior_gamma: options.PriorGamma = None,
) -> Composition:
    """Bias-corrected meta-analysis, with one heavy-tailed class of biased studies (Verde 2021).

    A share p_bias of the studies is shifted by a mean bias B, and varies more than the rest.
    mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"` reproduces
    R's jarbes and the paper's figures; the default does not assume that any study is biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcmeta("covid_hypertension", seed=1)
    """
    studies = with_covariates(studies, formula)
    require("bcmeta", studies, LEAST_STUDIES)
    base = random_effects(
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
    prior_b = mean_bias_prior(base.outline, base.defaults, prior_B)
    labels = bias_labels(base.outline, direction, anchors, ratings, prior_p_bias, prior_b)
    bias = parametric_bias(labels, prior_b, nu, nu_estimate, prior_nu)
    return base.with_bias(bias, "Bias-corrected meta-analysis")
