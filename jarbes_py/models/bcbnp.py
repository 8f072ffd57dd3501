"""The bias-corrected model whose biases follow a Dirichlet process mixture of normals."""

from typing import Annotated

import numpy as np

from jarbes_py.models.parts import options
from jarbes_py.models.parts.bias import LEAST_STUDIES, add_bias
from jarbes_py.models.parts.bias_clusters import add_bias_clusters
from jarbes_py.models.parts.clusters import add_process
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU_NEW, TAU, THETA, VERDE_ROSNER_2025
from jarbes_py.models.parts.regression import add_regression
from jarbes_py.probability.priors import GammaPrecision, Normal
from jarbes_py.spec import Definition
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def bcbnp(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
    anchors: options.Anchors = "quartile",
    formula: options.Formula = None,
    bias_formula: options.BiasFormula = None,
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
) -> Definition:
    """Bias-corrected meta-regression, with biases that vary within clusters.

    As bcmixmeta, but each cluster of biased studies has its own mean and SD of bias, with no
    common mean B. Needs 5 studies. `anchors="extremes"` assumes the most extreme study biased.
    """
    studies = with_covariates(studies, formula, bias_formula)
    title = "Bias-corrected meta-analysis with a mixture of biases"
    draft = Draft.of_effects("bcbnp", title, studies, unit, LEAST_STUDIES, mixture=True)
    regression = add_regression(draft, formula, prior_mu, prior_gamma)
    draft.scale("tau", prior_tau)
    draft.parameters += [TAU, MU_NEW, THETA]
    draft.location("b", prior_b, Normal(0, 10 * draft.unit))
    draft.scale("sigma_bias", prior_sigma_bias, GammaPrecision(0.5, 0.5 * draft.unit**2))
    bias = add_bias(draft, regression.adjusted, direction, anchors, prior_p_bias, draft.priors["b"])
    size = add_process(draft, prior_alpha, K)
    draft.data["sigma_bias_zero"] = np.zeros(size)
    clusters = add_bias_clusters(draft, regression, bias, isinstance(anchors, str), bias_formula)

    def start(rng: np.random.Generator) -> Start:
        level, values = bias.start(draft, rng)
        values |= regression.start(draft, level, rng)
        b = draft.inside("b", rng.normal(values["B"], values["tau"], size))
        return values | {
            "b": b,
            "m": values[regression.pooled] + b,
            "sigma_bias": values["tau"] * rng.uniform(0.5, 2, size),
            "beta": np.full(len(draft.y), b[0]),
            "mu_new": level,
        }

    return clusters.finish(start, VERDE_ROSNER_2025)
