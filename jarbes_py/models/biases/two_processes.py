"""One Dirichlet process for the unbiased studies' effects, and one for the biased studies'."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.biases.labels import VERDE_2021, Labels, Mixture
from jarbes_py.models.biases.none import B
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.effects.nested import unnested
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.part import Classes, Guess, Part, merged
from jarbes_py.models.process import Process, dirichlet_process, nearest_atoms, ranked_clusters
from jarbes_py.models.structure import MU_NEW, TAU, THETA
from jarbes_py.probability.conditionals import draw_categories
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws
from jarbes_py.studies import Studies

CLASSES = ("unbiased", "biased")


@dataclass(frozen=True, kw_only=True, eq=False)
class ClusterEffects(Effects):
    """The effects that go with `TwoProcesses`: tau is the SD of its clusters, not of studies."""

    template = "bugs/effects/of_clusters.j2"

    def redraw(
        self, draws: Draws, level: np.ndarray, picked: np.ndarray, rng: np.random.Generator
    ) -> Draws:
        new = np.arange(len(level)), draw_categories(draws["w_unbiased"].T.copy(), rng)
        return {"mu_new": draws["a_unbiased"][new]}


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoProcesses(Mixture):
    """The first K classes are unbiased, and the next K biased."""

    template = "bugs/biases/two_processes.j2"

    process: Process

    @property
    def allowed(self) -> np.ndarray:
        return np.repeat(self.labels.allowed, self.process.size, axis=1)

    @property
    def terms(self) -> int:
        return 2 * self.process.size

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        guess, bias, values = self.labels.start(prior_mu, self.priors["B"], rng)
        y, se = self.labels.outline.rough
        points = self.process.covering(y, se)
        for name, centre in zip(CLASSES, (guess.level, guess.level + bias), strict=True):
            atoms = self.process.atoms_start(points[abs(points - centre).argsort()], y, se, rng)
            values |= {f"a_{name}": atoms, f"g_{name}": nearest_atoms(y, atoms)}
            values[f"stick_{name}"] = self.process.sticks_start(rng)
        alpha = np.full(2, self.process.alpha_start(rng))
        return guess, values | {"B": bias, "alpha": alpha, "g_new": 1}

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        p = draws["p_bias"][:, None]
        atoms = np.hstack([draws["a_unbiased"], draws["a_biased"]])[:, None]
        weights = np.hstack([(1 - p) * draws["w_unbiased"], p * draws["w_biased"]])
        shift = np.repeat([0, 1], self.process.size) * draws["B"][:, None, None]
        return Classes(weights[:, None] * self.allowed, atoms - shift, np.zeros((1, 1, 1)), shift)

    def redraw(self, draws: Draws, picked: np.ndarray, rng: np.random.Generator) -> Draws:
        return {"I": picked >= self.process.size, "g_biased": picked % self.process.size + 1}

    def derive(self, draws: Draws) -> Draws:
        return ranked_clusters((draws["I"] * draws["g_biased"]).astype(int), draws["a_biased"])


def cluster_effects(studies: Studies, defaults: Defaults, prior_tau: Any) -> ClusterEffects:
    own = Part(priors={"tau": defaults.scale("tau", prior_tau)}, parameters=(TAU, MU_NEW, THETA))
    return ClusterEffects(**merged(own, unnested(studies)))


def two_processes(labels: Labels, prior_b: Prior, prior_alpha: Any, size: Any) -> TwoProcesses:
    process = dirichlet_process(labels.expected, "biased studies", prior_alpha, size, ("class",))
    own = Part(
        priors={"B": prior_b},
        parameters=(B,),
        coords={"class": CLASSES},
        monitors=("a_unbiased", "a_biased", "w_unbiased", "w_biased"),
        hidden=("g_biased",),
        citations=(VERDE_2021,),
    )
    return TwoProcesses(**labels.with_parts(own, process), process=process)
