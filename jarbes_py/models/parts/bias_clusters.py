"""Studies that are either unbiased or in one of several clusters of bias."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.models.parts.bias import Bias
from jarbes_py.models.parts.clusters import process_start, ranked_clusters
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.regression import Regression, tidy
from jarbes_py.probability.conditionals import (
    draw_classes,
    draw_effects,
    mixture_log_density,
    normal_log_density,
)
from jarbes_py.spec import Definition, Draws, Parameter, Role
from jarbes_py.studies.covariates import design


@dataclass(frozen=True)
class BiasClusters:
    """Class 0 is unbiased. Then come K clusters for each side, left first."""

    draft: Draft
    regression: Regression
    sides: tuple[str, ...]  # The suffixes of each side's nodes.
    size: int  # K
    allowed: np.ndarray  # By study and class: 0 where an anchor rules it out.
    pinned: np.ndarray  # Whether a study is set in the first cluster of its side.
    risk_design: np.ndarray | None  # The centred covariates of logit P(biased).

    @property
    def monitors(self) -> tuple[str, ...]:
        return (
            *(f"{node}{side}" for node in "wbg" for side in self.sides),
            "is_left",
            "sigma_bias",
        )

    def biases(self, draws: Draws) -> np.ndarray:
        """Each class's mean bias, shaped (draw, class)."""
        return np.hstack(
            [np.zeros((len(draws["p_bias"]), 1)), *(draws[f"b{s}"] for s in self.sides)]
        )

    def weights(self, draws: Draws) -> np.ndarray:
        """The prior weights of the classes, shaped (draw, study, class)."""
        p = draws["p_bias"][:, None]
        if self.risk_design is not None:
            odds = p * np.exp(draws["gamma_bias"] @ self.risk_design.T)
            p = odds / (1 - p + odds)
        if len(self.sides) == 1:
            within = draws["w"]
        else:
            rho = draws["rho"][:, None]
            within = np.hstack([rho * draws["w_left"], (1 - rho) * draws["w_right"]])
        shares = np.concatenate([1 - p[..., None], p[..., None] * within[:, None]], axis=-1)
        return shares * self.allowed

    def spreads(self, draws: Draws) -> np.ndarray:
        """The variance of the bias within each class, where it varies."""
        if "sigma_bias" not in draws:
            return np.zeros((len(draws["p_bias"]), 1))
        return np.pad(draws["sigma_bias"] ** 2, ((0, 0), (1, 0)))

    def log_densities(self, draws: Draws) -> np.ndarray:
        gap = (self.draft.y - self.regression.means(draws))[..., None] - self.biases(draws)[:, None]
        between = draws["tau"][:, None] ** 2 + self.spreads(draws)
        return normal_log_density(gap, self.draft.se[:, None] ** 2 + between[:, None])

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        return mixture_log_density(self.weights(draws), self.log_densities(draws))

    def redraw(self, draws: Draws, rng: np.random.Generator) -> Draws:
        y, noise, tau = self.draft.y, self.draft.se**2, draws["tau"]
        classes = draw_classes(self.weights(draws), self.log_densities(draws), rng)
        biases = self.biases(draws)
        shift = np.take_along_axis(biases, classes, axis=1)
        spread = np.take_along_axis(np.broadcast_to(self.spreads(draws), biases.shape), classes, 1)
        means = self.regression.means(draws)
        theta = draw_effects(y - shift, noise + spread, means, tau[:, None] ** 2, rng)
        return {
            "I": classes > 0,
            "is_left": classes <= self.size,
            **{f"g{side}": (classes - 1) % self.size + 1 for side in self.sides},
            "theta": theta,
            "theta_bias": draw_effects(y, noise, theta + shift, spread, rng),
            "mu_new": rng.normal(draws[self.regression.pooled], tau),
        }

    def derive(self, draws: Draws, rng: np.random.Generator) -> Draws:
        first, last = (np.where(self.pinned, 1, draws[f"g{self.sides[i]}"]) for i in (0, -1))
        counts = {}
        if len(self.sides) == 2:
            first = np.where(draws["is_left"], first, self.size + last)
            counts["n_left"] = np.sum(draws["I"] * draws["is_left"], axis=1)
            counts["n_right"] = np.sum(draws["I"], axis=1) - counts["n_left"]
        classes = (draws["I"] * first).astype(int)
        return counts | ranked_clusters(classes, self.biases(draws)[:, 1:])

    def finish(self, start: Callable[[np.random.Generator], Start], *citations: str) -> Definition:
        """The model's definition, given the starts of all but the clusters."""
        return self.draft.finish(
            lambda rng: start(rng) | self._start(rng),
            citations,
            monitors=self.monitors,
            redraw=self.redraw,
            derive=self.derive,
            log_likelihood=self.log_likelihood,
            terms=self.allowed.shape[1],
        )

    def _start(self, rng: np.random.Generator) -> Start:
        draft, n = self.draft, len(self.pinned)
        values: Start = {"rho": rng.uniform(0.3, 0.7)}
        values["is_left"] = np.ma.array(draft.y < np.median(draft.y), int, mask=self.pinned)
        if self.risk_design is not None:
            values["risk"] = rng.normal(0, 0.3, self.risk_design.shape[1])
        for side in self.sides:
            values |= process_start(draft, rng, side) | {f"g{side}": rng.integers(1, 3, n)}
        return values


def add_bias_clusters(
    draft: Draft, regression: Regression, bias: Bias, by_rule: bool, bias_formula: Any
) -> BiasClusters:
    """`by_rule` says that a rule chose the anchors, so that each biased one has a known side."""
    size, two_sided = draft.data["K"], bias.direction == "both"
    sides = ("_left", "_right") if two_sided else ("",)
    pins = bias.biased_anchors[:1]
    if two_sided:
        pins = sorted(bias.biased_anchors, key=lambda row: bias.effects[row]) if by_rule else []
    allowed = np.repeat(bias.allowed, [1, size * len(sides)], axis=1)
    is_left = np.ma.array(np.zeros(len(allowed), int), mask=True)
    for side, row in enumerate(pins):
        allowed[row] = np.arange(allowed.shape[1]) == 1 + side * size
        is_left[row] = side == 0
    pinned = ~np.ma.getmaskarray(is_left)
    draft.data |= {"allowed": allowed, "C": allowed.shape[1], "pinned": pinned * 1}
    if pins:
        draft.data["is_left"] = is_left
    draft.context |= {"sides": sides, "pins": bool(pins)}
    return BiasClusters(
        draft, regression, sides, size, allowed, pinned, _add_risk(draft, bias_formula)
    )


def _add_risk(draft: Draft, formula: Any) -> np.ndarray | None:
    found = None if formula is None else design(draft.studies.table, formula)
    if not (found and found.names):
        draft.context |= {"risk_names": (), "risk_sds": ()}
        return None
    centred = found.matrix - found.matrix.mean(axis=0)
    sds = tidy(centred.std(axis=0, ddof=1))
    draft.data["W"] = centred / sds
    draft.context |= {"risk_names": found.names, "risk_sds": sds}
    draft.coords["bias_covariate"] = found.names
    draft.parameters.append(
        Parameter(
            "gamma_bias",
            Role.OTHER,
            "Change in the log odds of being biased",
            ("bias_covariate",),
            headline=True,
        )
    )
    draft.assumptions.append(
        f"The chance of being biased depends on {found.formula}; p_bias is that chance at the "
        "average covariates."
    )
    return centred
