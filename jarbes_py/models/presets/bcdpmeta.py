"""The bias-corrected model with one Dirichlet process for each class of study."""

from jarbes_py.models import options
from jarbes_py.models.biases.labels import LEAST_STUDIES, bias_labels, mean_bias_prior
from jarbes_py.models.biases.two_processes import cluster_effects, two_processes
from jarbes_py.models.composition import Composition, compose
from jarbes_py.models.likelihoods import likelihood_of
from jarbes_py.models.means import regression
from jarbes_py.models.outline import outline_of
from jarbes_py.models.structure import require
from jarbes_py.studies import Studies


def bcdpmeta(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
    anchors: options.Anchors = "quartile",
    ratings: options.Ratings = None,
    likelihood: options.Likelihood = "auto",
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_p_bias: options.PriorPBias = None,
    prior_B: options.PriorB = None,
    prior_alpha: options.PriorAlpha = None,
) -> Composition:
    """Bias-corrected meta-analysis, in which both unbiased and biased effects cluster.

    Studies in a cluster share one effect. Clusters are N(mu, tau^2) if unbiased, and
    N(mu + B, tau^2) if biased. Needs 5 studies. `anchors="extremes"` reproduces R's jarbes.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcdpmeta("covid_hypertension", seed=1)
    """
    require("bcdpmeta", studies, LEAST_STUDIES)
    data = likelihood_of(studies, likelihood)
    defaults = data.defaults(unit)
    mean = regression(data.studies, defaults, prior_mu=prior_mu)
    effects = cluster_effects(data.studies, defaults, prior_tau)
    outline = outline_of(data, mean, effects)
    prior_b = mean_bias_prior(outline, defaults, prior_B)
    labels = bias_labels(outline, direction, anchors, ratings, prior_p_bias, prior_b)
    bias = two_processes(labels, prior_b, prior_alpha, K)
    title = "Bias-corrected Dirichlet process meta-analysis"
    return compose(data, mean, effects, bias, defaults=defaults, title=title)
