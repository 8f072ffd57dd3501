"""The normal random-effects model."""

import numpy as np

from jarbes_py.models.parts import options
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU_NEW, TAU, THETA, spread_of
from jarbes_py.models.parts.regression import add_regression
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.spec import Definition, Draws
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import with_covariates


def metarandom(
    studies: Studies,
    *,
    formula: options.Formula = None,
    unit: options.Unit = None,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_gamma: options.PriorGamma = None,
) -> Definition:
    """Random-effects meta-analysis, with no correction for bias.

    Each study estimates its own true effect theta, and the true effects are normal with mean mu
    and SD tau. Works from one study.
    """
    studies = with_covariates(studies, formula)
    draft = Draft.of_effects("metarandom", "Random-effects meta-analysis", studies, unit, least=1)
    y, variance = draft.y, draft.se**2
    regression = add_regression(draft, formula, prior_mu, prior_gamma)
    draft.scale("tau", prior_tau)
    draft.parameters += [TAU, MU_NEW, THETA]
    draft.assumptions.append(
        "No study is biased, and all share one true effect."
        if draft.priors["tau"].is_zero
        else "No study is biased, and the true effects follow a normal distribution."
    )

    def start(rng: np.random.Generator) -> Start:
        spread = spread_of(draft, regression.adjusted)
        level = np.median(regression.adjusted) + rng.normal(0, spread / 2)
        tau = spread * rng.uniform(0.3, 1.5)
        return regression.start(draft, level, rng) | {"tau": tau, "theta": y, "mu_new": level}

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        tau = draws["tau"]
        return {
            "theta": draw_effects(y, variance, regression.means(draws), tau[:, None] ** 2, rng),
            "mu_new": rng.normal(draws[regression.pooled], tau),
        }

    def log_likelihood(draws: Draws) -> np.ndarray:
        total = variance + draws["tau"][:, None] ** 2
        return normal_log_density(y - regression.means(draws), total)

    return draft.finish(start, monitors=(), redraw=redraw, log_likelihood=log_likelihood)
