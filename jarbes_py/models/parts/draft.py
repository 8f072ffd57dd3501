"""A definition in the making, which a model's parts fill in."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.probability import priors
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Definition, Parameter, Spec
from jarbes_py.studies import Studies

MOST_IN_MIXTURES = 2000
_STUDIES_A_BATCH = 32  # Few enough that a product of their densities cannot underflow.
Start = dict[str, Any]


def data_unit(y: np.ndarray, se: np.ndarray) -> float:
    """The power of ten closest to 1 in which the spread of the data is from 0.05 to 10."""
    spread = math.hypot(np.median(se), 1.4826 * np.median(abs(y - np.median(y))))
    if spread < 0.05:
        return 10.0 ** math.floor(math.log10(spread / 0.05))
    return 10.0 ** max(math.floor(math.log10(spread)), 0)


def positive_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 1e-30 < float(value) < 1e30:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


@dataclass
class Draft:
    model: str
    title: str
    studies: Studies
    unit: float = 1.0
    step: float = 1.0  # Fast scripts sample locations in multiples of this.
    has_fast: bool = True
    priors: dict[str, Prior] = field(default_factory=dict)
    parameters: list[Parameter] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    coords: dict[str, tuple[str, ...]] = field(default_factory=dict)
    described: dict[str, Any] = field(default_factory=dict)  # Any other fields of the spec.
    data: dict[str, Any] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of_effects(
        cls, model: str, title: str, studies: Studies, unit: Any, least: int, mixture: bool = False
    ) -> "Draft":
        """A draft with the data of a model of effects and their standard errors."""
        draft = cls(model, title, studies)
        draft.require(least, MOST_IN_MIXTURES if mixture else None)
        y, se, n = draft.y, draft.se, len(studies.table)
        draft.unit = data_unit(y, se) if unit is None else positive_number("unit", unit)
        if not 1e-30 < draft.unit < 1e30:
            raise InputError(
                "The effects are too large or too small to compute with. Rescale them."
            )
        draft.step = 0
        draft.stride(math.hypot(np.ptp(y) / 2, 2 * np.median(se)))
        batch_start = np.arange(1, n + 1, _STUDIES_A_BATCH)
        batch_end = np.minimum(batch_start + _STUDIES_A_BATCH - 1, n)
        draft.data |= {"N": n, "y": y, "se": se, "one": np.ones(n), "likelihood_zero": 0}
        draft.data |= {"batch_start": batch_start, "batch_end": batch_end}
        return draft

    @property
    def y(self) -> np.ndarray:
        return self.studies.table["TE"].to_numpy(float)

    @property
    def se(self) -> np.ndarray:
        return self.studies.table["seTE"].to_numpy(float)

    def stride(self, distance: float) -> None:
        """Let a location move this far in a step. Too long a step costs far less than too short."""
        units = np.clip(distance / self.unit, 0.5, 1e6)
        self.step = max(self.step, self.unit * 2.0 ** round(math.log2(units)))

    def require(self, least: int, most: int | None = None) -> None:
        n = len(self.studies.table)
        if n < least:
            other = ", or use metarandom, which works from one" if least > 1 else ""
            raise InputError(
                f"{self.model} needs at least {least} studies, and there are {n}. Add more{other}."
            )
        if most and n > most:
            raise InputError(
                f"{self.model} takes at most {most:,} studies, and there are {n:,}. "
                "Fit them in groups, or use metarandom."
            )

    def choose(self, name: str, given: Any, default: Prior, families: tuple[type, ...]) -> Any:
        """The user's prior, checked, or else the default."""
        prior = priors.parse_prior(given) if isinstance(given, str) else given
        prior = default if prior is None else prior
        if not isinstance(prior, families):
            names = ", ".join(family.__name__ for family in families)
            raise InputError(f"prior_{name} cannot be {prior}. Use one of: {names}.")
        return prior

    def location(self, name: str, given: Any, default: Prior | None = None) -> None:
        default = default or priors.Normal(0, 1e6 * self.unit)
        self.priors[name] = self.choose(name, given, default, priors.LOCATIONS)

    def scale(self, name: str, given: Any, default: Prior | None = None) -> None:
        default = default or priors.HalfCauchy(0.5 * self.unit)
        prior = self.choose(name, given, default, priors.SCALES)
        if prior == priors.DuMouchel():
            prior = priors.DuMouchel(np.mean(np.sort(self.se) ** -2) ** -0.5)
        if prior.quantile(0) < 0:
            raise InputError(f"prior_{name}={prior} allows a negative SD. Keep it at 0 or above.")
        self.priors[name] = prior
        self.stride(prior.quantile(0.001))  # A prior may force more spread than the data show.

    def require_measure(self, code: str) -> None:
        if self.studies.measure != code:
            raise InputError(f"{self.model} always estimates {code}. Leave measure= out.")

    def inside(self, name: str, value: Any) -> Any:
        """A starting value, moved to where its prior allows it."""
        prior = self.priors.get(name)
        if isinstance(prior, priors.Fixed):
            return np.full(np.shape(value), prior.value)
        if not isinstance(prior, priors.Uniform):
            return value
        # Chains whose starts fall outside still get different ones.
        margin = (prior.upper - prior.lower) * (0.01 + 0.1 * (np.abs(value) / self.unit * 97 % 1))
        value = np.where(value <= prior.lower, prior.lower + margin, value)
        return np.where(value >= prior.upper, prior.upper - margin, value)

    def finish(
        self,
        start: Callable[[np.random.Generator], Start],
        citations: tuple[str, ...] = (),
        templates: str | None = None,
        **rest: Any,
    ) -> Definition:
        """The definition. `rest` gives its remaining fields."""
        spec = Spec(
            model=self.model,
            title=self.title,
            studies=self.studies,
            parameters=tuple(self.parameters),
            priors=self.priors,
            unit=self.unit,
            coords=self.coords,
            assumptions=tuple(self.assumptions),
            citations=citations,
            **self.described,
        )
        return Definition(
            spec=spec,
            templates=templates or self.model,
            context=self.context | {"step": self.step},
            data={f"{name}_zero": 0 for name in self.priors} | self.data,
            start=lambda rng: self._on_every_scale(start(rng)),
            has_fast=self.has_fast,
            **rest,
        )

    def _on_every_scale(self, start: Start) -> Start:
        """The starts, also under the names that the templates' macros sample them by."""
        result = {}
        for name, value in start.items():
            result[name] = value = self.inside(name, value)
            result[f"{name}_scaled"] = value / self.step
            result[f"{name}_hundredth"] = value / 100
            prior = self.priors.get(name)
            if prior is None or np.min(value) <= 0:
                continue
            result[f"{name}_signed"] = value
            result[f"{name}_fraction_hundredth"] = value / (value + self.unit) / 100
            result[f"{name}_gamma"] = value**-2.0
            if isinstance(prior, priors.Beta):
                result[f"{name}_third"] = np.log(value / (1 - value)) / 3
            if isinstance(prior, priors.DuMouchel):
                result[f"{name}_share"] = value / (value + prior.scale)
        return result | {name: start[name] for name in start if name.endswith("_scaled")}
