"""The Dirichlet process, which effects or biases may follow."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.defaults import chosen
from jarbes_py.models.part import Part
from jarbes_py.probability.priors import Fixed, Uniform
from jarbes_py.spec import Draws, Parameter, Role

MOST_CLUSTERS = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Process(Part):
    size: int  # K, the most clusters.

    def alpha_start(self, rng: np.random.Generator) -> float:
        return self.priors["alpha"].quantile(rng.uniform(0.3, 0.7))

    def sticks_start(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(0.3, 0.7, self.size - 1)

    def atoms_start(
        self, points: np.ndarray, y: np.ndarray, se: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """K atoms: near the given points, and then near studies picked at random."""
        rows = rng.integers(len(y), size=self.size - len(points))
        near = points + rng.normal(0, se.min() / 4, len(points))
        return np.concatenate([near, rng.normal(y[rows], se[rows])])

    def covering(self, y: np.ndarray, se: np.ndarray) -> np.ndarray:
        """At most K points at which to start clusters that have no spread of their own."""
        for reach in (2, 5):
            if len(points := covering_points(y, reach * se)) <= self.size:
                return points
        return np.quantile(y, np.linspace(0, 1, self.size))


def dirichlet_process(
    members: float, of_what: str, prior_alpha: Any, size: Any, dims: tuple[str, ...] = ()
) -> Process:
    """`members` is the number of studies that are expected to follow it."""
    default = Uniform(0.5, round(float(np.clip((members - 1) / 5, 1, 5)), 3))
    prior = chosen("alpha", prior_alpha, default, (Uniform, Fixed))
    lowest, highest = prior.quantile([0, 1])
    if lowest < 0 or highest <= 0:
        raise InputError(f"prior_alpha={prior} must keep alpha above 0.")
    if size is None:
        size = int(np.clip(round(1 + 5 * highest), 2, MOST_CLUSTERS))
    if not isinstance(size, Integral) or not 2 <= int(size) <= MOST_CLUSTERS:
        raise InputError(f"K must be a whole number from 2 to {MOST_CLUSTERS}, not {size!r}.")
    return Process(
        size=int(size),
        priors={"alpha": prior},
        data={"K": int(size)},
        facts={"K": int(size)},
        assumptions=(f"The {of_what} form at most K = {size} clusters.",),
        parameters=(
            Parameter("alpha", Role.OTHER, "Concentration of the Dirichlet process", dims),
            Parameter("K_hat", Role.OTHER, f"Number of clusters of {of_what}"),
            Parameter("cluster", Role.CLUSTER, "Rank of the study's cluster", ("study",)),
        ),
    )


def covering_points(y: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The fewest points that put one within `reach` of every study, the most used first."""
    points: list[float] = []
    for row in np.argsort(y + reach):
        if not points or points[-1] < y[row] - reach[row]:
            points.append(y[row] + reach[row])
    nearest = abs(y[:, None] - points).argmin(axis=1)
    return np.array(points)[np.argsort(-np.bincount(nearest, minlength=len(points)), kind="stable")]


def nearest_atoms(y: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    return 1 + abs(y[:, None] - atoms).argmin(axis=1)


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
