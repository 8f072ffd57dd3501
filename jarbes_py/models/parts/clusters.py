"""The Dirichlet process: its concentration, its truncation, and its clusters."""

from numbers import Integral
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.priors import Beta, Fixed, Uniform
from jarbes_py.spec import Draws, Parameter, Role

MOST_CLUSTERS = 100


def add_process(draft: Draft, prior_alpha: Any, truncation: Any) -> int:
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
        Parameter("alpha", Role.OTHER, "Concentration of the Dirichlet process"),
        Parameter("K_hat", Role.OTHER, f"Number of clusters of {of_what}"),
        Parameter("cluster", Role.CLUSTER, "Rank of the study's cluster", ("study",)),
    ]
    return int(truncation)


def process_start(draft: Draft, rng: np.random.Generator, side: str = "") -> Start:
    return {
        "alpha": draft.priors["alpha"].quantile(rng.uniform(0.3, 0.7)),
        f"stick{side}": rng.uniform(0.3, 0.7, draft.data["K"] - 1),
    }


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
