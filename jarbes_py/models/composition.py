"""A model made of a likelihood, a mean, true effects and a bias."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.biases.none import Bias
from jarbes_py.models.defaults import Defaults, inside, spread_of
from jarbes_py.models.effects.designs import DesignEffects
from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.marginals import Marginal, marginal_of
from jarbes_py.models.means import Covariates, Mean
from jarbes_py.models.outline import Outline, outline_of
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.models.structure import Structure
from jarbes_py.probability.conditionals import draw_classes, draw_effects, mixture_log_density
from jarbes_py.spec import Draws, Spec


@dataclass(frozen=True, kw_only=True, eq=False)
class Composition(Structure):
    template = "bugs/composed.j2"

    likelihood: Likelihood
    mean: Covariates
    effects: Effects
    bias: Bias
    defaults: Defaults

    def with_bias(self, bias: Bias, title: str) -> Composition:
        return replace(self, bias=bias, title=title)

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.likelihood, self.mean, self.effects, self.bias

    @property
    def is_nested(self) -> bool:
        return isinstance(self.effects, NestedEffects)

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.likelihood, self.mean, self.effects)

    @cached_property
    def marginal(self) -> Marginal:
        features = [x for x in (self.effects.features, self.bias.features) if x is not None]
        return marginal_of(self.likelihood, self.effects, self.mean.centred, features)

    @cached_property
    def rotation(self) -> np.ndarray:
        """gamma = this @ axis. Under a flat prior the axes can be made uncorrelated."""
        mean = self.mean
        if not isinstance(mean, Mean):
            return np.empty((mean.centred.shape[1], 0))
        if not mean.has_flat_slopes:
            return np.diag(mean.slope_sizes)
        triangle = np.linalg.qr(mean.data["X"], mode="r") / np.sqrt(len(mean.centred))
        return self.defaults.unit * mean.slope_sizes[:, None] * np.linalg.inv(triangle)

    @property
    def terms(self) -> int:
        return self.effects.terms * self.bias.terms * self.marginal.terms

    def spec(self, model: str, options: dict[str, Any]) -> Spec:
        likelihood, effects, bias = self.likelihood, self.effects, self.bias
        subgroups = self.mean.subgroups
        if isinstance(effects, DesignEffects):
            subgroups = likelihood.studies.table["design"].to_dict()
        return self._spec(
            model,
            likelihood.studies,
            options,
            unit=self.defaults.unit,
            likelihood=likelihood.name,
            observed=likelihood.observed,
            given=likelihood.given,
            design=self.mean.design,
            subgroups=subgroups,
            nesting=effects.nesting if isinstance(effects, NestedEffects) else {},
            biases=() if bias.kind == "none" else (bias.kind,),
            direction=bias.direction,
            anchors=bias.anchors,
            anchor_rule=bias.anchor_rule,
            ratings=bias.ratings,
        )

    def start(self, rng: np.random.Generator) -> Point:
        y, se, priors = self.likelihood.y, self.likelihood.se, self.declared.priors
        slopes = self.mean.slopes_of(y, se)
        adjusted = y - self.mean.centred @ slopes
        spread = spread_of(adjusted, se)
        guess = Guess(rng.normal(np.median(adjusted), spread / 2), spread * rng.uniform(0.3, 1.5))
        guess, values = self.bias.start(guess, priors.get("mu"), rng)
        wobble = rng.normal(0, 0.1, len(slopes)) * adjusted.std() / self.mean.centred.std(axis=0)
        # What a row estimates starts at its data, where even a huge trial's counts are possible.
        theta = y - np.broadcast_to(guess.biases, len(self.outline.labels))[self.outline.study]
        values |= self.likelihood.start() | self.effects.start(guess, theta, rng)
        values |= self.mean.start(guess.level, slopes + wobble)
        return {name: inside(priors.get(name), value) for name, value in values.items()}

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        unbiased = self._unbiased(draws)
        classes = self.bias.classes(draws, unbiased)
        evidence = self.marginal.given(draws, self.mean.explained(draws))
        densities = evidence.log_density(*_with_bias(classes))
        own = densities[..., 0]
        if densities.shape[-1] > 1:
            own = mixture_log_density(classes.weight, densities)
        return own + self.bias.log_publication(draws, unbiased)

    def redraw(self, draws: Draws, rng: np.random.Generator) -> Draws:
        restored = self.effects.restored(draws, self.marginal.likelihood, rng)
        draws = draws | restored
        classes = self.bias.classes_given(draws, self._unbiased(draws))
        explained = self.mean.explained(draws)
        evidence = self.marginal.given(draws, explained)
        picked = np.zeros((1, 1), int)
        if classes.weight.shape[-1] > 1:
            picked = draw_classes(classes.weight, evidence.log_density(*_with_bias(classes)), rng)
        own = Classes(*(_of_class(values, picked) for values in classes))
        total = evidence.draw(*_with_bias(own), rng)
        rows = self.marginal.rows(draws, total, explained, rng)
        bias = np.broadcast_to(own.shift, total.shape)
        if own.spread.any():
            bias = draw_effects(total - own.mean, own.variance, own.shift, own.spread, rng)
        by_row = bias[:, self.outline.study] if self.is_nested else bias
        return (
            restored
            | {"theta_bias": rows, "theta": rows - by_row}
            | ({"theta_study": total - bias} if self.is_nested else {})
            | self.effects.redraw(draws, draws[self.mean.pooled], picked, rng)
            | self.bias.redraw(draws, picked, rng)
        )

    def derive(self, draws: Draws, rng: np.random.Generator) -> Draws:
        found = self.mean.derive(draws) | self.effects.derive(draws) | self.bias.derive(draws)
        if not self.is_nested:
            return found
        # A study's labels are repeated on its rows, and its effect is given its own covariates.
        every = draws | found
        found |= {x: every[x][:, self.outline.study] for x in ("I", "cluster") if x in every}
        if self.mean.names:
            explained = draws["gamma"] @ self.outline.average(self.mean.centred).T
            found["theta_study"] = draws["theta_study"] + explained
        return found

    def _unbiased(self, draws: Draws) -> Classes:
        return self.effects.classes(draws, draws[self.mean.pooled])


def compose(
    likelihood: Likelihood,
    mean: Covariates,
    effects: Effects,
    bias: Bias,
    *,
    defaults: Defaults,
    title: str,
) -> Composition:
    return Composition(
        likelihood=likelihood, mean=mean, effects=effects, bias=bias, defaults=defaults, title=title
    )


def _with_bias(classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of what a study estimates."""
    return classes.mean + classes.shift, classes.variance + classes.spread


def _of_class(values: np.ndarray, picked: np.ndarray) -> np.ndarray:
    if values.shape[-1] == 1:
        return values[..., 0]
    every = np.broadcast_to(values, (*picked.shape, values.shape[-1]))
    return np.take_along_axis(every, picked[..., None], axis=-1)[..., 0]
