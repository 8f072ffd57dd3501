"""The Dirichlet process: its concentration, its truncation, and its clusters."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import ndtr

from jarbes_py.errors import InputError
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.probability.priors import Beta, Fixed, Uniform
from jarbes_py.spec import Draws, Parameter, Role

MOST_CLUSTERS = 100


def add_process(draft: Draft, prior_alpha: Any, truncation: Any, dims: tuple[str, ...] = ()) -> int:
    """Give a draft alpha and the clusters' parameters. Returns the truncation K."""
    share = draft.priors.get("p_bias")
    expected = len(draft.y) * (share.a / (share.a + share.b) if isinstance(share, Beta) else 1)
    default = Uniform(0.5, np.clip((expected - 1) / 5, 1, 5))
    prior = draft.priors["alpha"] = draft.choose("alpha", prior_alpha, default, (Uniform, Fixed))
    lowest, highest = prior.quantile([0, 1])
    if lowest < 0 or highest <= 0:
        raise InputError(f"prior_alpha={prior} must keep alpha above 0.")
    if truncation is None:
        truncation = int(np.clip(round(1 + 5 * highest), 2, MOST_CLUSTERS))
    if not isinstance(truncation, Integral) or not 2 <= int(truncation) <= MOST_CLUSTERS:
        raise InputError(f"K must be a whole number from 2 to {MOST_CLUSTERS}, not {truncation!r}.")
    of_what = "biased studies" if share else "studies"
    draft.data["K"] = int(truncation)
    draft.described["facts"] = {"K": int(truncation)}
    draft.assumptions.append(f"The {of_what} form at most K = {truncation} clusters.")
    draft.parameters += [
        Parameter("alpha", Role.OTHER, "Concentration of the Dirichlet process", dims),
        Parameter("K_hat", Role.OTHER, f"Number of clusters of {of_what}"),
        Parameter("cluster", Role.CLUSTER, "Rank of the study's cluster", ("study",)),
    ]
    return int(truncation)


def process_start(draft: Draft, rng: np.random.Generator, side: str = "") -> Start:
    return {
        "alpha": draft.priors["alpha"].quantile(rng.uniform(0.3, 0.7)),
        f"stick{side}": rng.uniform(0.3, 0.7, draft.data["K"] - 1),
    }


def base_start(draft: Draft, name: str, atoms: np.ndarray, centre: Any, sd: Any) -> Start:
    """These atoms, from a base distribution N(centre, sd^2), as each script samples them."""
    u = (atoms - centre) / sd if sd > 0 else np.zeros(len(atoms))
    u = np.clip(u, -5, 5)
    return {
        name: atoms,
        f"{name}_centre": centre,
        f"{name}_first": centre + sd * u[0],
        f"{name}_rank": ndtr(u),
        f"{name}_scaled": atoms[: draft.context["centred"]] / draft.step,
    }


def covering_points(y: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The fewest points that put one within `reach` of every study, the most used first."""
    points: list[float] = []
    for row in np.argsort(y + reach):
        if not points or points[-1] < y[row] - reach[row]:
            points.append(y[row] + reach[row])
    nearest = abs(y[:, None] - points).argmin(axis=1)
    return np.array(points)[np.argsort(-np.bincount(nearest, minlength=len(points)), kind="stable")]


def plan_sharp_clusters(draft: Draft, base_sd: str) -> np.ndarray:
    """Choose the fast script for clusters with no spread of their own. Returns atoms to start at.

    Precise studies that disagree need many clusters. Their densities then underflow when summed,
    so the labels stay in the script.
    """
    size = draft.data["K"]
    points = covering_points(draft.y, 2 * draft.se)
    free = not draft.priors[base_sd].is_zero
    draft.has_fast = free and len(covering_points(draft.y, 5 * draft.se)) <= size // 2
    # Which atoms are in use varies, so more are sampled directly than the data need.
    draft.context["centred"] = min(2 * len(points) - 1, size - 1) if len(points) > 1 else 0
    if len(points) > size:
        points = covering_points(draft.y, 5 * draft.se)
    return points if len(points) <= size else np.quantile(draft.y, np.linspace(0, 1, size))


def atoms_start(draft: Draft, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """K atoms: near the given points, and then near studies picked at random."""
    rows = rng.integers(len(draft.y), size=draft.data["K"] - len(points))
    near = points + rng.normal(0, draft.se.min() / 4, len(points))
    return np.concatenate([near, rng.normal(draft.y[rows], draft.se[rows])])


def nearest_atoms(draft: Draft, atoms: np.ndarray) -> np.ndarray:
    return 1 + abs(draft.y[:, None] - atoms).argmin(axis=1)


def ranked_clusters(classes: np.ndarray, locations: np.ndarray) -> Draws:
    """K_hat, and labels that mean the same in every draw: 1 for the lowest cluster in use.

    `classes` is shaped (draw, study) and counts from 1; 0 is in no cluster, and stays 0.
    """
    rows = np.arange(len(classes))[:, None]
    used = np.zeros((len(classes), 1 + locations.shape[1]), bool)
    used[rows, classes] = True
    ranks = np.zeros(used.shape, np.uint8)
    ranks[:, 1:] = 1 + np.where(used[:, 1:], locations, np.inf).argsort(axis=1).argsort(axis=1)
    return {"cluster": ranks[rows, classes], "K_hat": used[:, 1:].sum(axis=1)}
