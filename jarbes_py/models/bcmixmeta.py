"""The bias-corrected nonparametric model, BC-BNP."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.parts import options
from jarbes_py.models.parts.bias import LEAST_STUDIES, B, add_bias, mean_bias_prior
from jarbes_py.models.parts.bias_clusters import add_bias_clusters
from jarbes_py.models.parts.clusters import add_process, base_start
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU_NEW, TAU, THETA, VERDE_2021, VERDE_ROSNER_2025
from jarbes_py.models.parts.regions import add_regions
from jarbes_py.models.parts.regression import add_regression
from jarbes_py.probability.priors import Beta, Prior, Uniform
from jarbes_py.spec import Definition, Parameter, Role
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates

_CROWD, _CENTRED = 25, 4  # So many biased studies pin down about so many clusters.


def bcmixmeta(
    studies: Studies,
    *,
    direction: Annotated[
        str,
        "Which way bias moves an effect: 'positive', 'negative', 'both', or 'auto', away from 0.",
    ] = "auto",
    anchors: options.Anchors = "quartile",
    formula: options.Formula = None,
    bias_formula: options.BiasFormula = None,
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
) -> Definition:
    """Bias-corrected meta-analysis, with biases that cluster (Verde and Rosner 2025).

    A share p_bias of the studies is biased, and their biases follow a Dirichlet process around a
    mean bias B. mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"`
    reproduces R's jarbes and the paper's figures; the default does not assume that any study is
    biased.
    """
    studies = with_covariates(studies, formula, bias_formula)
    title = "Bias-corrected nonparametric meta-analysis"
    draft = Draft.of_effects("bcmixmeta", title, studies, unit, LEAST_STUDIES, mixture=True)
    regression = add_regression(draft, formula, prior_mu, prior_gamma)
    draft.scale("tau", prior_tau)
    draft.parameters += [TAU, MU_NEW, THETA]
    prior_b = mean_bias_prior(draft, prior_B)
    bias = add_bias(
        draft, regression.adjusted, direction, anchors, prior_p_bias, prior_b, two_sided=True
    )
    _add_mean_bias(draft, prior_b, bias.direction)
    draft.scale("tau_beta", prior_tau_beta)
    draft.parameters.append(Parameter("tau_beta", Role.OTHER, "SD of the clusters' biases"))
    size = add_process(draft, prior_alpha, K)
    clusters = add_bias_clusters(draft, regression, bias, isinstance(anchors, str), bias_formula)
    # About half the biased studies are in the first cluster, and the rest scatter around it.
    scatter = 2 * draft.priors["tau_beta"].quantile([0.3, 0.8]) ** 2
    regions = add_regions(
        draft, regression, bias, [0.5, 0.3, 0.2], 1, np.r_[0, scatter], at_any_size=True
    )
    crowded = len(draft.y) * regions.least_share > _CROWD and not draft.context["jumps"]
    free = not draft.priors["tau_beta"].is_zero
    draft.context["centred"] = min(_CENTRED, size - 1) if crowded and free else 0

    def start(rng: np.random.Generator) -> Start:
        level, values = bias.start(draft, rng)
        values |= regression.start(draft, level, rng)
        sd = values["tau_beta"] = draft.inside("tau_beta", values["tau"] * rng.uniform(0.2, 0.8))
        for side in clusters.sides:
            mean = draft.inside(f"B{side}", -values["B"] if side == "_left" else values["B"])
            b = rng.normal(mean, 0.7 * sd, size)
            mu = values[regression.pooled]
            values |= base_start(draft, f"m{side}", mu + b, mu + mean, sd)
            values |= {f"B{side}": mean, f"b{side}": b}
        first = values[f"m{side}_first"]
        return values | regions.start(draft, mu, first, values) | {"mu_new": level}

    return clusters.finish(start, VERDE_ROSNER_2025, VERDE_2021)


def _add_mean_bias(draft: Draft, prior: Prior, direction: str) -> None:
    if direction != "both":
        draft.priors["B"] = prior
        draft.parameters.append(B)
        return
    if not isinstance(prior, Uniform):
        raise InputError("With direction='both', prior_B must be a Uniform that spans 0.")
    draft.priors |= {"B_left": Uniform(prior.lower, 0), "B_right": Uniform(0, prior.upper)}
    draft.priors["rho"] = Beta(1, 1)
    for side in ("left", "right"):
        draft.parameters += [
            replace(B, name=f"B_{side}", description=f"Mean bias to the {side}"),
            Parameter(f"n_{side}", Role.BIASED_COUNT, f"Number of studies biased to the {side}"),
        ]
    draft.parameters.append(Parameter("rho", Role.OTHER, "Share of biased studies to the left"))
