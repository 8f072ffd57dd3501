"""Biases that fall into clusters, by a Dirichlet process (Verde and Rosner 2025)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.biases.labels import VERDE_2021, Labels, Mixture
from jarbes_py.models.biases.none import B
from jarbes_py.models.defaults import inside, tidy
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.models.process import Process, dirichlet_process, ranked_clusters
from jarbes_py.probability.priors import Beta, Normal, Prior, Uniform
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies.covariates import design

VERDE_ROSNER_2025 = (
    "Verde PE, Rosner GL (2025). A bias-corrected Bayesian nonparametric model for combining "
    "studies with varying quality in meta-analysis. Biometrical Journal 67:e70034."
)
_PROPENSITY_SLOPE = Normal(0, 2.5)  # Per SD of a covariate.
_GAMMA_BIAS = Parameter(
    "gamma_bias",
    Role.OTHER,
    "Change in the log odds of being biased",
    ("bias_covariate",),
    headline=True,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Propensity(Part):
    """Covariates of logit P(biased). There may be none."""

    names: tuple[str, ...] = ()
    centred: np.ndarray | None = None
    sds: tuple[float, ...] = ()
    prior: Prior = _PROPENSITY_SLOPE


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustered(Mixture):
    """After the unbiased class come K clusters for each side, left first.

    A cluster's bias b[k] comes from N(B, tau_beta^2), unless `b` has a prior of its own. With a
    prior for `sigma_bias`, biases also vary within a cluster.
    """

    template = "bugs/biases/clustered.j2"

    process: Process
    propensity: Propensity
    sides: tuple[str, ...]  # How the names of each side's nodes end.
    allowed: np.ndarray  # By study and class: 0 where an anchor rules it out.
    pinned: np.ndarray  # Whether a study is set in the first cluster of its side.

    @property
    def terms(self) -> int:
        return self.allowed.shape[1]

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        priors, size, n = self.priors, self.process.size, len(self.pinned)
        guess, bias, values = self.labels.start(prior_mu, priors.get("B") or priors.get("b"), rng)
        values["alpha"] = self.process.alpha_start(rng)
        if "b" in priors:
            values["sigma_bias"] = guess.tau * rng.uniform(0.5, 2, size)
        else:
            values["tau_beta"] = inside(priors["tau_beta"], guess.tau * rng.uniform(0.2, 0.8))
        for side in self.sides:
            if "b" in priors:
                b = inside(priors["b"], rng.normal(bias, guess.tau, size))
            else:
                mean = inside(priors[f"B{side}"], -bias if side == "_left" else bias)
                values[f"B{side}"], b = mean, rng.normal(mean, 0.7 * values["tau_beta"], size)
            g = rng.integers(1, 3, n)
            values |= {f"b{side}": b, f"g{side}": g, f"stick{side}": self.process.sticks_start(rng)}
            values[f"beta{side}"] = b[np.where(self.pinned, 0, g - 1)]
        if len(self.sides) == 2:
            y = self.labels.outline.y
            left = np.where(self.pinned, self.allowed[:, 1], y < np.median(y)).astype(int)
            values |= {"rho": rng.uniform(0.3, 0.7), "is_left": np.ma.array(left, mask=self.pinned)}
            values["beta"] = np.where(left, values["beta_left"], values["beta_right"])
        if self.propensity.names:
            values["odds_slope"] = rng.normal(0, 0.3, len(self.propensity.names))
        return guess._replace(biases=np.not_equal(guess.biases, 0) * values["beta"]), values

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        p = draws["p_bias"][:, None]
        if self.propensity.centred is not None:
            odds = p * np.exp(draws["gamma_bias"] @ self.propensity.centred.T)
            p = odds / (1 - p + odds)
        if len(self.sides) == 1:
            within = draws["w"]
        else:
            rho = draws["rho"][:, None]
            within = np.hstack([rho * draws["w_left"], (1 - rho) * draws["w_right"]])
        shares = np.concatenate([1 - p[..., None], p[..., None] * within[:, None]], axis=-1)
        classes = unbiased._replace(
            weight=shares * self.allowed, shift=np.insert(self._biases(draws), 0, 0, 1)[:, None]
        )
        if "sigma_bias" not in self.priors:
            return classes
        return classes._replace(spread=np.insert(draws["sigma_bias"] ** 2, 0, 0, 1)[:, None])

    def redraw(self, draws: Draws, picked: np.ndarray, rng: np.random.Generator) -> Draws:
        size = self.process.size
        clusters = {f"g{side}": (picked - 1) % size + 1 for side in self.sides}
        return {"I": picked > 0, "is_left": picked <= size, **clusters}

    def derive(self, draws: Draws) -> Draws:
        first, last = (np.where(self.pinned, 1, draws[f"g{self.sides[i]}"]) for i in (0, -1))
        counts = {}
        if len(self.sides) == 2:
            first = np.where(draws["is_left"], first, self.process.size + last)
            counts["n_left"] = np.sum(draws["I"] * draws["is_left"], axis=1)
            counts["n_right"] = np.sum(draws["I"], axis=1) - counts["n_left"]
        return counts | ranked_clusters((draws["I"] * first).astype(int), self._biases(draws))

    def _biases(self, draws: Draws) -> np.ndarray:
        return np.hstack([draws[f"b{side}"] for side in self.sides])


def around_a_mean_bias(prior_b: Prior, tau_beta: Prior, direction: str) -> Part:
    """The base distribution N(B, tau_beta^2), or one such for each side."""
    spread = Parameter("tau_beta", Role.OTHER, "SD of the clusters' biases")
    if direction != "both":
        priors = {"B": prior_b, "tau_beta": tau_beta}
        return Part(priors=priors, parameters=(B, spread), citations=(VERDE_2021,))
    if not (isinstance(prior_b, Uniform) and prior_b.lower < 0 < prior_b.upper):
        raise InputError("With direction='both', prior_B must be a Uniform that spans 0.")
    parameters = []
    for side in ("left", "right"):
        parameters += [
            replace(B, name=f"B_{side}", description=f"Mean bias to the {side}"),
            Parameter(f"n_{side}", Role.BIASED_COUNT, f"Number of studies biased to the {side}"),
        ]
    rho = Parameter("rho", Role.OTHER, "Share of biased studies to the left")
    return Part(
        priors={
            "B_left": Uniform(prior_b.lower, 0),
            "B_right": Uniform(0, prior_b.upper),
            "rho": Beta(1, 1),
            "tau_beta": tau_beta,
        },
        parameters=(*parameters, rho, spread),
        citations=(VERDE_2021,),
    )


def clustered_bias(
    labels: Labels, base: Part, prior_alpha: Any, size: Any, bias_formula: Any
) -> Clustered:
    """`base` holds the priors of the clusters."""
    process = dirichlet_process(labels.expected, "biased studies", prior_alpha, size)
    names, two_sided = labels.outline.labels, labels.direction == "both"
    sides = ("_left", "_right") if two_sided else ("",)
    biased = [names.index(label) for label, is_biased in labels.anchors.items() if is_biased]
    pins = biased[:1]
    if two_sided:  # Only a rule gives each biased anchor a known side.
        y = labels.outline.rough[0]
        pins = sorted(biased, key=lambda row: y[row]) if labels.rule == "extremes" else []
    allowed = np.repeat(labels.allowed, [1, process.size * len(sides)], axis=1)
    is_left = np.ma.array(np.zeros(len(allowed), int), mask=True)
    for side, row in enumerate(pins):
        allowed[row] = np.arange(allowed.shape[1]) == 1 + side * process.size
        is_left[row] = side == 0
    pinned = ~np.ma.getmaskarray(is_left)
    propensity = _propensity(labels, bias_formula)
    own = Part(
        data={"pinned": pinned * 1} | ({"is_left": is_left} if pins else {}),
        monitors=(*(f"{node}{side}" for node in "wb" for side in sides), "sigma_bias"),
        hidden=(*(f"g{side}" for side in sides), "is_left"),
        citations=(VERDE_ROSNER_2025,),
    )
    return Clustered(
        **labels.with_parts(own, base, process, propensity),
        process=process,
        propensity=propensity,
        sides=sides,
        allowed=allowed,
        pinned=pinned,
    )


def _propensity(labels: Labels, formula: Any) -> Propensity:
    found = None if formula is None else design(labels.outline.studies.table, formula)
    if not (found and found.names):
        return Propensity()
    by_study = labels.outline.average(found.matrix)
    centred = by_study - by_study.mean(axis=0)
    sds = tuple(tidy(sd, 4) for sd in centred.std(axis=0, ddof=1))
    if min(sds) <= 1e-9 * abs(found.matrix).max():
        raise InputError("Bias belongs to whole studies, so bias_formula must differ between them.")
    return Propensity(
        names=found.names,
        centred=centred,
        sds=sds,
        data={"W": centred / sds},
        coords={"bias_covariate": found.names},
        parameters=(_GAMMA_BIAS,),
        assumptions=(
            f"The chance of being biased depends on {found.formula}; p_bias is that chance at the "
            "average covariates.",
        ),
    )
