"""True effects that follow a Dirichlet process, or a mixture over one."""

from typing import Any

import numpy as np

from jarbes_py.models.parts import clusters
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU_NEW, TAU, THETA, spread_of
from jarbes_py.models.parts.regression import Regression, add_regression
from jarbes_py.probability.conditionals import (
    draw_categories,
    draw_classes,
    draw_effects,
    mixture_log_density,
    normal_log_density,
)
from jarbes_py.spec import Definition, Draws, Parameter, Role

LEAST_STUDIES = 3
_OHLSSEN_2007 = (
    "Ohlssen DI, Sharples LD, Spiegelhalter DJ (2007). Flexible random-effects models using "
    "Bayesian semi-parametric models: applications to institutional comparisons. Statistics in "
    "Medicine 26:2088-2112."
)


def add_base(
    draft: Draft, formula: Any, prior_mu_base: Any, prior_tau_base: Any, prior_alpha: Any, size: Any
) -> Regression:
    """Give a draft the process and its base distribution."""
    regression = add_regression(draft, formula, prior_mu_base, None, suffix="_base")
    draft.scale("tau_base", prior_tau_base)
    draft.parameters += [
        TAU,
        MU_NEW,
        THETA,
        Parameter("mu_base", Role.OTHER, "Mean of the base distribution", is_effect=True),
        Parameter("tau_base", Role.OTHER, "SD of the base distribution"),
    ]
    draft.assumptions.append("No study is biased. The true effects need not be normal.")
    draft.data["sigma_zero"] = np.zeros(clusters.add_process(draft, prior_alpha, size))
    return regression


def finish(draft: Draft, regression: Regression) -> Definition:
    """The definition. Effects vary within a cluster if the draft has a prior for `sigma`."""
    y, noise, size = draft.y, draft.se**2, draft.data["K"]
    sds = draft.unit / regression.stretch
    x = draft.data["X"] = regression.centred / sds
    slopes = [f"slope_{j + 1}" for j in range(len(sds))]
    draft.context |= {"covariate_sds": sds, "centred": 0}
    sharp = "sigma" not in draft.priors or draft.priors["sigma"].is_zero
    points = clusters.plan_sharp_clusters(draft, "tau_base") if sharp else np.array([np.median(y)])

    def start(rng: np.random.Generator) -> Start:
        spread = spread_of(draft, y)
        centre = draft.inside("mu_base", rng.normal(np.median(y), spread / 2))
        sd = draft.inside("tau_base", spread * rng.uniform(0.5, 1.5))
        atoms = clusters.atoms_start(draft, points, rng)
        slope_sds = draft.inside("tau_gamma", spread * rng.uniform(0.05, 0.3, len(slopes)))
        values = clusters.process_start(draft, rng) | clusters.base_start(
            draft, "a", atoms, centre, sd
        )
        for j, name in enumerate(slopes):
            mean = rng.normal(regression.fitted[j] * sds[j], spread / 10)
            values |= clusters.base_start(draft, name, np.full(size, mean), mean, slope_sds[j])
            values[f"slope_base_{j + 1}"] = mean
        return values | {
            "mu_base": centre,
            "tau_base": sd,
            "tau_gamma": slope_sds,
            "sigma": spread * rng.uniform(0.3, 1, size),
            "g": clusters.nearest_atoms(draft, atoms),
            "theta": y,
            "g_new": 1,
            "mu_new": centre,
        }

    def mixture(draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Means, variances and log densities, to be indexed by draw, study and cluster."""
        means = draws["a"][:, None] + np.zeros((len(y), 1))
        for column, name in zip(x.T, slopes, strict=True):
            means += column[:, None] * draws[name][:, None]
        variances = draws.get("sigma", np.zeros_like(draws["a"])) ** 2
        total = noise[:, None] + variances[:, None]
        return means, variances, normal_log_density(y[:, None] - means, total)

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        means, variances, densities = mixture(draws)
        classes = draw_classes(draws["w"][:, None], densities, rng)
        mean = np.take_along_axis(means, classes[..., None], axis=2)[..., 0]
        new = np.arange(len(classes)), draw_categories(draws["w"], rng)
        return {
            "g": classes + 1,
            "theta": draw_effects(y, noise, mean, np.take_along_axis(variances, classes, 1), rng),
            "mu_new": rng.normal(draws["a"][new], np.sqrt(variances[new])),
            "gamma_new": np.transpose([draws[name][new] for name in slopes]) / sds,
        }

    return draft.finish(
        start,
        citations=(_OHLSSEN_2007,),
        templates="dp",
        monitors=("a", "w", "g", "sigma", *slopes),
        redraw=redraw,
        derive=lambda draws, rng: clusters.ranked_clusters(draws["g"].astype(int), draws["a"]),
        log_likelihood=lambda draws: mixture_log_density(draws["w"][:, None], mixture(draws)[2]),
        terms=size * (2 + len(slopes)),
    )
