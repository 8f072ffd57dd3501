"""What the fast scripts of all compositions share: the data as normal points, and the mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point, Transform
from jarbes_py.models.composition import Composition
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.fast.kernels import Layout, layout_of
from jarbes_py.models.fast.transforms import Hundredth, Scaled, round_step, spread, stride
from jarbes_py.models.marginals import NormalNests
from jarbes_py.models.means import Mean

_A_BATCH = 32  # Few enough studies that a product of their densities cannot underflow.


@dataclass(frozen=True, eq=False)
class Frame:
    model: Composition
    reaches: tuple[float, ...] = ()  # Distances that a location must be able to cover.

    @cached_property
    def kernels(self) -> Layout | None:
        return layout_of(self.model.marginal)

    @property
    def studies(self) -> int:
        return len(self.model.outline.labels)

    def by_point(self, by_study: np.ndarray) -> np.ndarray:
        return by_study[self.kernels.owner] if self.kernels else by_study

    @cached_property
    def step(self) -> float:
        likelihood, priors = self.model.likelihood, self.model.declared.priors
        sds = [p for name, p in priors.items() if name.startswith(("tau", "sigma"))]
        return stride(likelihood.y, likelihood.se, self.model.defaults.unit, sds, *self.reaches)

    @property
    def axes(self) -> list[str]:
        return [f"axis_{j + 1}" for j in range(self.model.rotation.shape[1])]

    def mean_transforms(self) -> list[Transform]:
        mean = self.model.mean
        assert isinstance(mean, Mean)
        steps = self.step / 4 / (mean.centred @ self.model.rotation).std(axis=0)
        slopes: list[Transform] = [
            Scaled(name, mean.slope_prior, step=round_step(step))
            for name, step in zip(self.axes, steps, strict=True)
        ]
        shift = "offset" if mean.prior_on_intercept else None
        level = Scaled(mean.pooled, mean.priors["mu"], step=self.step, shift=shift)
        return [*slopes, level]

    def spread(self, name: str, size: int | None = None) -> Transform:
        return spread(name, self.model.declared.priors[name], self.model.defaults.unit, size)

    def effects_transforms(self) -> list[Transform]:
        return [self.spread("tau")] + [Hundredth("row_share")] * self.model.is_nested

    def accelerator(
        self,
        template: str,
        transforms: list[Transform],
        data: dict[str, Any] | None = None,
        place: Callable[[Point, np.random.Generator], Point] = lambda point, rng: point,
        warmup: int = 200,
        **context: Any,
    ) -> Accelerator:
        def placed(point: Point, rng: np.random.Generator) -> Point:
            return place(point | self.on_axes(point), rng)

        every = self._data() | (data or {})
        return Accelerator(template, transforms, every, context | {"frame": self}, placed, warmup)

    def on_axes(self, point: Point) -> Point:
        mean = self.model.mean
        if not (isinstance(mean, Mean) and mean.names):
            return {}
        axes = np.linalg.solve(self.model.rotation, point[mean.slope] * mean.slope_sizes)
        return dict(zip(self.axes, axes, strict=True))

    def _data(self) -> dict[str, Any]:
        """Scripts square the SEs themselves: JAGS takes any two constants below 1e-15 as equal."""
        model, marginal, kernels = self.model, self.model.marginal, self.kernels
        y, se = marginal.likelihood.y, marginal.likelihood.se
        z = model.mean.centred @ model.rotation
        starts = np.arange(1, self.studies + 1, _A_BATCH // 2 if kernels else _A_BATCH)
        data: dict[str, Any] = {
            "S": self.studies,
            "P": self.studies,
            "rotation": model.rotation,
            "batch_start": starts,
            "batch_end": np.r_[starts[1:] - 1, self.studies],
            "likelihood_zero": 0,
        }
        if kernels:
            data |= kernels.data | {"Z": self.by_point(model.outline.average(z))}
            if kernels.moving:  # Those kernels allow for the covariates by where they lie.
                data |= {
                    "Z": data["Z"] * data["is_still"][:, None],
                    "Z_row": z[kernels.moving.rows],
                }
            return data
        if not isinstance(marginal, NormalNests):
            return data | {"y": y, "se": se, "Z": z}
        order, firsts = marginal.effects.order, marginal.effects.firsts
        centre = model.outline.average(y)
        return data | {
            "y_study": centre,
            "y_within": (y - centre[model.outline.study])[order],
            "se_row": se[order],
            "Z": z[order],
            "first": firsts + 1,
            "last": np.r_[firsts[1:], len(y)],
        }
