"""The bias-corrected model whose biases follow a Dirichlet process mixture of normals."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.biases.clustered import clustered_bias
from jarbes_py.models.biases.labels import LEAST_STUDIES, bias_labels
from jarbes_py.models.composition import Composition
from jarbes_py.models.defaults import tidy
from jarbes_py.models.part import Part
from jarbes_py.models.presets._shared import random_effects
from jarbes_py.models.structure import require
from jarbes_py.probability.priors import GammaPrecision, Normal
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def bcbnp(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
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
    prior_b: Annotated[
        options.AnyPrior, "Prior for a cluster's mean bias. Default: Normal(0, 10 u)."
    ] = None,
    prior_sigma_bias: Annotated[
        options.AnyPrior,
        "Prior for the SD of bias within a cluster. Default: GammaPrecision(0.5, 0.5 u^2).",
    ] = None,
    prior_alpha: options.PriorAlpha = None,
    prior_gamma: options.PriorGamma = None,
) -> Composition:
    """Bias-corrected meta-regression, with biases that vary within clusters.

    As bcmixmeta, but each cluster of biased studies has its own mean and SD of bias, with no
    common mean B. Needs 5 studies. `anchors="extremes"` assumes the most extreme study biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcbnp("covid_hypertension", bias_formula="~ log(n)", seed=1)
    """
    studies = with_covariates(studies, formula, bias_formula)
    require("bcbnp", studies, LEAST_STUDIES)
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
    defaults = base.defaults
    within = GammaPrecision(0.5, tidy(0.5 * defaults.unit**2, 6))
    priors = {
        "b": defaults.location("b", prior_b, Normal(0, defaults.times(10))),
        "sigma_bias": defaults.scale("sigma_bias", prior_sigma_bias, within),
    }
    labels = bias_labels(base.outline, direction, anchors, ratings, prior_p_bias, priors["b"])
    bias = clustered_bias(labels, Part(priors=priors), prior_alpha, K, bias_formula)
    return base.with_bias(bias, "Bias-corrected meta-analysis with a mixture of biases")
