"""The bias-corrected nonparametric model, BC-BNP."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.biases.clustered import around_a_mean_bias, clustered_bias
from jarbes_py.models.biases.labels import LEAST_STUDIES, bias_labels, mean_bias_prior
from jarbes_py.models.composition import Composition
from jarbes_py.models.presets._shared import random_effects
from jarbes_py.models.structure import require
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def bcmixmeta(
    studies: Studies,
    *,
    direction: Annotated[
        str,
        "Which way bias moves an effect: 'positive', 'negative', 'both', or 'auto', away from 0.",
    ] = "auto",
    anchors: options.Anchors = "quartile",
    ratings: options.Ratings = None,
    formula: options.Formula = None,
    bias_formula: options.BiasFormula = None,
    subgroups: options.Subgroups = None,
    likelihood: options.Likelihood = "auto",
    cluster: options.Cluster = None,
    sampling_correlation: options.SamplingCorrelation = 0.0,
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_p_bias: options.PriorPBias = None,
    prior_B: options.PriorB = None,
    prior_tau_beta: Annotated[
        options.AnyPrior, "Prior for the SD of the clusters' biases. Default: HalfCauchy(0.5 u)."
    ] = None,
    prior_alpha: options.PriorAlpha = None,
    prior_gamma: options.PriorGamma = None,
) -> Composition:
    """Bias-corrected meta-analysis, with biases that cluster (Verde and Rosner 2025).

    A share p_bias of the studies is biased, and their biases follow a Dirichlet process around a
    mean bias B. mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"`
    reproduces R's jarbes and the paper's figures; the default does not assume that any study is
    biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcmixmeta("covid_hypertension", anchors="extremes", seed=1)
    """
    studies = with_covariates(studies, formula, bias_formula)
    require("bcmixmeta", studies, LEAST_STUDIES)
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
    labels = bias_labels(
        base.outline, direction, anchors, ratings, prior_p_bias, prior_b, two_sided=True
    )
    tau_beta = base.defaults.scale("tau_beta", prior_tau_beta)
    clusters = around_a_mean_bias(prior_b, tau_beta, labels.direction)
    bias = clustered_bias(labels, clusters, prior_alpha, K, bias_formula)
    return base.with_bias(bias, "Bias-corrected nonparametric meta-analysis")
