"""The bias-corrected model with one Dirichlet process for each class of study."""

import numpy as np

from jarbes_py.models.parts import clusters, options
from jarbes_py.models.parts.bias import LEAST_STUDIES, B, add_bias, mean_bias_prior
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU, MU_NEW, TAU, THETA, VERDE_2021
from jarbes_py.probability.conditionals import (
    draw_categories,
    draw_classes,
    mixture_log_density,
    normal_log_density,
)
from jarbes_py.spec import Definition, Draws
from jarbes_py.studies import Studies

_CLASSES = ("unbiased", "biased")


def bcdpmeta(
    studies: Studies,
    *,
    direction: options.Direction = "auto",
    anchors: options.Anchors = "quartile",
    unit: options.Unit = None,
    K: options.Truncation = None,
    prior_mu: options.PriorMu = None,
    prior_tau: options.PriorTau = None,
    prior_p_bias: options.PriorPBias = None,
    prior_B: options.PriorB = None,
    prior_alpha: options.PriorAlpha = None,
) -> Definition:
    """Bias-corrected meta-analysis, in which both unbiased and biased effects cluster.

    Studies in a cluster share one effect. Clusters are N(mu, tau^2) if unbiased, and
    N(mu + B, tau^2) if biased. Needs 5 studies. `anchors="extremes"` reproduces R's jarbes.
    """
    title = "Bias-corrected Dirichlet process meta-analysis"
    draft = Draft.of_effects("bcdpmeta", title, studies, unit, LEAST_STUDIES, mixture=True)
    y, variance = draft.y, draft.se**2
    draft.location("mu", prior_mu)
    draft.scale("tau", prior_tau)
    draft.parameters += [MU, TAU, MU_NEW, THETA]
    prior_b = mean_bias_prior(draft, prior_B)
    bias = add_bias(draft, y, direction, anchors, prior_p_bias, prior_b)
    draft.priors["B"] = prior_b
    draft.parameters.append(B)
    draft.coords["class"] = _CLASSES
    size = clusters.add_process(draft, prior_alpha, K, dims=("class",))
    points = clusters.plan_sharp_clusters(draft, "tau")
    draft.context["centred"] //= 4  # The unbiased class holds only some of the clusters.
    allowed = draft.data["allowed"] = np.repeat(bias.allowed, size, axis=1)

    def start(rng: np.random.Generator) -> Start:
        level, values = bias.start(draft, rng)
        mu, tau = draft.inside("mu", level), draft.inside("tau", values["tau"])
        for name, centre in zip(_CLASSES, (mu, mu + values["B"]), strict=True):
            atoms = clusters.atoms_start(draft, points[abs(points - centre).argsort()], rng)
            values |= clusters.base_start(draft, f"a_{name}", atoms, centre, tau)
            values |= clusters.process_start(draft, rng, f"_{name}")
            values[f"g_{name}"] = clusters.nearest_atoms(draft, atoms)
        return values | {"mu": mu, "alpha": np.full(2, values["alpha"]), "g_new": 1}

    def mixture(draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The atoms of both classes, and each study's weight and log density for each."""
        p = draws["p_bias"][:, None]
        atoms = np.hstack([draws["a_unbiased"], draws["a_biased"]])
        weights = np.hstack([(1 - p) * draws["w_unbiased"], p * draws["w_biased"]])
        densities = normal_log_density(y[:, None] - atoms[:, None], variance[:, None])
        return atoms, weights[:, None] * allowed, densities

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        atoms, weights, densities = mixture(draws)
        classes = draw_classes(weights, densities, rng)
        effects = np.take_along_axis(atoms, classes, axis=1)
        return {
            "I": classes >= size,
            "g_biased": classes % size + 1,
            "theta_bias": effects,
            "theta": effects - (classes >= size) * draws["B"][:, None],
            "mu_new": atoms[np.arange(len(atoms)), draw_categories(draws["w_unbiased"], rng)],
        }

    def derive(draws: Draws, rng: np.random.Generator) -> Draws:
        classes = (draws["I"] * draws["g_biased"]).astype(int)
        return clusters.ranked_clusters(classes, draws["a_biased"])

    return draft.finish(
        start,
        citations=(VERDE_2021,),
        monitors=("a_unbiased", "a_biased", "w_unbiased", "w_biased", "g_biased"),
        redraw=redraw,
        derive=derive,
        log_likelihood=lambda draws: mixture_log_density(*mixture(draws)[1:]),
        terms=2 * size,
    )
