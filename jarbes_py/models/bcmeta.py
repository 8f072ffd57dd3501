"""The parametric bias-corrected model."""

from typing import Annotated

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.parts import options
from jarbes_py.models.parts.bias import LEAST_STUDIES, B, add_bias, mean_bias_prior
from jarbes_py.models.parts.draft import Draft, Start, positive_number
from jarbes_py.models.parts.effects import MU_NEW, TAU, THETA, VERDE_2021
from jarbes_py.models.parts.regions import add_regions
from jarbes_py.models.parts.regression import add_regression
from jarbes_py.probability.conditionals import (
    draw_classes,
    draw_effects,
    mixture_log_density,
    normal_log_density,
)
from jarbes_py.probability.priors import Fixed, Gamma
from jarbes_py.spec import Definition, Draws, Parameter, Role
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates

# The likelihood is smooth in logit(quality), so an even grid there integrates it well.
_STEP = 1.2
_QUALITY_GRID = 1 / (1 + np.exp(-np.arange(-26, 12, _STEP)))


def bcmeta(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
    anchors: options.Anchors = "quartile",
    formula: options.Formula = None,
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
) -> Definition:
    """Bias-corrected meta-analysis, with one heavy-tailed class of biased studies (Verde 2021).

    A share p_bias of the studies is shifted by a mean bias B, and varies more than the rest.
    mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"` reproduces
    R's jarbes and the paper's figures; the default does not assume that any study is biased.
    """
    studies = with_covariates(studies, formula)
    title = "Bias-corrected meta-analysis"
    draft = Draft.of_effects("bcmeta", title, studies, unit, LEAST_STUDIES, mixture=True)
    y, variance = draft.y, draft.se**2
    regression = add_regression(draft, formula, prior_mu, prior_gamma)
    draft.scale("tau", prior_tau)
    draft.parameters += [TAU, MU_NEW, THETA]
    prior_b = mean_bias_prior(draft, prior_B)
    bias = add_bias(draft, regression.adjusted, direction, anchors, prior_p_bias, prior_b)
    draft.priors["B"] = prior_b
    draft.parameters.append(B)
    _add_nu(draft, nu, nu_estimate, prior_nu)
    # Five qualities stand for all: the regions need only be rough.
    roots, weights = np.polynomial.legendre.leggauss(5)
    roots = (roots + 1) / 2
    widening = 2 * roots ** (-2 / draft.priors["nu"].quantile(0.5))
    regions = add_regions(draft, regression, bias, roots * weights, widening, 0)

    def start(rng: np.random.Generator) -> Start:
        level, values = bias.start(draft, rng)
        values |= regression.start(draft, level, rng)
        mu = values[regression.pooled]
        return (
            values
            | regions.start(draft, mu, mu + values["B"], values)
            | {
                "mu_biased": mu + values["B"],
                "beta": np.full(len(y), values["B"]),
                "v": rng.uniform(0.4, 0.9, len(y)),
                "nu": rng.uniform(0.4, 1),
                "mu_new": level,
            }
        )

    def classes(draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights of the two classes, the gaps from the unbiased mean, and tau^2."""
        shares = np.stack([1 - draws["p_bias"], draws["p_bias"]], axis=-1)
        return (
            shares[:, None] * bias.allowed,
            y - regression.means(draws),
            draws["tau"][:, None] ** 2,
        )

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        weight, gap, tau2 = classes(draws)
        wide = tau2 / np.maximum(draws["v"] ** (1 / draws["nu"][:, None]), 1e-100)
        densities = [
            normal_log_density(gap, variance + tau2),
            normal_log_density(gap - draws["B"][:, None], variance + 2 * wide),
        ]
        biased = draw_classes(weight, np.stack(densities, axis=-1), rng)
        shift = biased * draws["B"][:, None]
        mean = y - gap
        total = draw_effects(y, variance, mean + shift, np.where(biased, 2 * wide, tau2), rng)
        # Effect and bias have equal variances, so they share the surplus equally.
        own = rng.normal(mean + (total - mean - shift) / 2, np.sqrt(wide / 2))
        return {
            "I": biased,
            "theta_bias": total,
            "theta": np.where(biased, own, total),
            "mu_new": rng.normal(draws[regression.pooled], draws["tau"]),
        }

    def log_likelihood(draws: Draws) -> np.ndarray:
        weight, gap, tau2 = classes(draws)
        spread = variance[:, None] + 2 * tau2[..., None] / _QUALITY_GRID
        on_grid = normal_log_density((gap - draws["B"][:, None])[..., None], spread)
        densities = [
            normal_log_density(gap, variance + tau2),
            mixture_log_density(_quality_weights(draws["nu"])[:, None], on_grid),
        ]
        return mixture_log_density(weight, np.stack(densities, axis=-1))

    return draft.finish(
        start,
        citations=(VERDE_2021,),
        monitors=("v", "nu"),
        redraw=redraw,
        log_likelihood=log_likelihood,
        terms=4,
    )


def _quality_weights(nu: np.ndarray) -> np.ndarray:
    """The mass of Beta(nu, 1) at each point of the grid. The lowest takes what lies below it."""
    weights = _STEP * nu[:, None] * _QUALITY_GRID ** nu[:, None] * (1 - _QUALITY_GRID)
    weights[:, 0] += np.maximum(1 - weights.sum(axis=1), 0)
    return weights


def _add_nu(draft: Draft, nu: float | None, estimate: bool, prior: options.AnyPrior) -> None:
    if not (estimate or prior is not None):
        draft.priors["nu"] = Fixed(positive_number("nu", 0.5 if nu is None else nu))
    elif nu is None:
        draft.priors["nu"] = draft.choose("nu", prior, Gamma(1, 2), (Gamma,))
        draft.parameters.append(Parameter("nu", Role.OTHER, "Shape of the studies' quality"))
    else:
        raise InputError("nu is either fixed (nu=) or estimated (nu_estimate, prior_nu), not both.")
    draft.context["nu_is_half"] = draft.priors["nu"] == Fixed(0.5)
