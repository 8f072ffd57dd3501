"""True effects that follow a Dirichlet process, or a mixture over one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.defaults import Defaults, inside, spread_of, tidy
from jarbes_py.models.effects.nested import unnested
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.means import Covariates
from jarbes_py.models.part import Classes, Guess, Part, merged
from jarbes_py.models.process import Process, dirichlet_process, nearest_atoms, ranked_clusters
from jarbes_py.models.structure import MU_NEW, TAU, THETA
from jarbes_py.probability.conditionals import draw_categories
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws, Parameter, Role

_OHLSSEN_2007 = (
    "Ohlssen DI, Sharples LD, Spiegelhalter DJ (2007). Flexible random-effects models using "
    "Bayesian semi-parametric models: applications to institutional comparisons. Statistics in "
    "Medicine 26:2088-2112."
)
_PARAMETERS = (
    TAU,
    MU_NEW,
    THETA,
    Parameter("mu_base", Role.OTHER, "Mean of the base distribution", is_effect=True),
    Parameter("tau_base", Role.OTHER, "SD of the base distribution"),
)
_OF_SLOPES = (
    Parameter("tau_gamma", Role.OTHER, "SD of the clusters' slopes", ("covariate",)),
    Parameter("gamma_new", Role.NEW_COEFFICIENT, "Slope in a new study", ("covariate",)),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class DirichletEffects(Effects):
    """Cluster k has the effect a[k], and may have an SD sigma[k] and slopes of its own."""

    template = "bugs/effects/dirichlet.j2"

    process: Process
    likelihood: Likelihood
    x: np.ndarray  # The covariates, centred and divided by their `sds`.
    sds: np.ndarray
    fitted: np.ndarray  # Rough slopes of x.

    @property
    def slopes(self) -> list[str]:
        return [f"slope_{j + 1}" for j in range(len(self.sds))]

    @property
    def is_sharp(self) -> bool:
        """Whether all studies of a cluster share one effect."""
        return "sigma" not in self.priors or self.priors["sigma"].is_zero

    @property
    def terms(self) -> int:
        return self.process.size * (2 + len(self.sds))

    def start(self, guess: Guess, theta: np.ndarray, rng: np.random.Generator) -> Point:
        y, se, process = self.likelihood.y, self.likelihood.se, self.process
        spread = spread_of(y, se)
        points = process.covering(y, se) if self.is_sharp else np.array([np.median(y)])
        atoms = process.atoms_start(points, y, se, rng)
        values = {
            "mu_base": guess.level,
            "tau_base": spread * rng.uniform(0.5, 1.5),
            "alpha": process.alpha_start(rng),
            "stick": process.sticks_start(rng),
            "a": atoms,
            "g": nearest_atoms(y, atoms),
            "theta": theta,
            "g_new": 1,
            "mu_new": guess.level,
        }
        if "sigma" in self.priors:
            values["sigma"] = spread * rng.uniform(0.3, 1, process.size)
        for j, name in enumerate(self.slopes):
            mean = inside(self.priors["gamma_base"], rng.normal(self.fitted[j], spread / 10))
            values |= {name: np.full(process.size, mean), f"slope_base_{j + 1}": mean}
            values["tau_gamma"] = spread * rng.uniform(0.05, 0.3, len(self.sds))
        return values

    def classes(self, draws: Draws, level: np.ndarray) -> Classes:
        means = draws["a"][:, None]
        for column, name in zip(self.x.T, self.slopes, strict=True):
            means = means + column[:, None] * draws[name][:, None]
        return Classes(draws["w"][:, None], means, self._sds(draws)[:, None] ** 2)

    def redraw(
        self, draws: Draws, level: np.ndarray, picked: np.ndarray, rng: np.random.Generator
    ) -> Draws:
        new = np.arange(len(picked)), draw_categories(draws["w"].T.copy(), rng)
        return {
            "g": picked + 1,
            "mu_new": rng.normal(draws["a"][new], self._sds(draws)[new]),
            "gamma_new": np.transpose([draws[name][new] for name in self.slopes]) / self.sds,
        }

    def derive(self, draws: Draws) -> Draws:
        return ranked_clusters(draws["g"].astype(int), draws["a"])

    def _sds(self, draws: Draws) -> np.ndarray:
        return draws.get("sigma", np.zeros_like(draws["a"]))


def dirichlet_effects(
    likelihood: Likelihood,
    covariates: Covariates,
    defaults: Defaults,
    size: Any,
    prior_mu_base: Any,
    prior_tau_base: Any,
    prior_alpha: Any,
    sigma: Prior | None = None,
    prior_tau_gamma: Any = None,
) -> DirichletEffects:
    """`sigma` is the prior of the SD within a cluster, if there is any."""
    process = dirichlet_process(len(likelihood.y), "studies", prior_alpha, size)
    sds = np.array([tidy(sd) for sd in covariates.centred.std(axis=0)])
    x = covariates.centred / sds
    priors = {
        "mu_base": defaults.location("mu_base", prior_mu_base),
        "tau_base": defaults.scale("tau_base", prior_tau_base),
    } | ({"sigma": sigma} if sigma else {})
    if covariates.names:
        priors["gamma_base"] = defaults.location("gamma_base", None, defaults.slope)
        priors["tau_gamma"] = defaults.scale("tau_gamma", prior_tau_gamma)
    own = Part(
        priors=priors,
        parameters=_PARAMETERS + (_OF_SLOPES if covariates.names else ()),
        data={"X": x},
        monitors=("a", "w", "sigma", *(f"slope_{j + 1}" for j in range(len(sds)))),
        hidden=("g",),
        assumptions=("The true effects need not be normal.",),
        citations=(_OHLSSEN_2007,),
    )
    return DirichletEffects(
        **merged(own, process, unnested(likelihood.studies)),
        process=process,
        likelihood=likelihood,
        features=x,
        x=x,
        sds=sds,
        fitted=covariates.slopes_of(likelihood.y, likelihood.se) * sds,
    )
