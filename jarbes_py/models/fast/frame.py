"""What the fast scripts of all compositions share: the data as normal points, and the mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point, Transform
from jarbes_py.models.composition import Composition
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.fast.transforms import Hundredth, Scaled, round_step, spread, stride
from jarbes_py.models.marginals import CountRows, NestedCounts, NormalNests
from jarbes_py.models.marginals.counts import Blocks
from jarbes_py.models.marginals.nested_counts import KNOT_STEP
from jarbes_py.models.means import Mean

_A_BATCH = 32  # Few enough studies that a product of their densities cannot underflow.


@dataclass(frozen=True, eq=False)
class Frame:
    model: Composition
    reaches: tuple[float, ...] = ()  # Distances that a location must be able to cover.

    @property
    def blocks(self) -> Blocks | None:
        """The kernels, where the points are those and not the studies themselves."""
        marginal = self.model.marginal
        return marginal.blocks if isinstance(marginal, CountRows | NestedCounts) else None

    @property
    def studies(self) -> int:
        return len(self.model.outline.labels)

    def by_point(self, by_study: np.ndarray) -> np.ndarray:
        return by_study[self.blocks.owner] if self.blocks else by_study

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
        model, marginal, blocks = self.model, self.model.marginal, self.blocks
        y, se, z = model.likelihood.y, model.likelihood.se, model.mean.centred @ model.rotation
        starts = np.arange(1, self.studies + 1, _A_BATCH // 2 if blocks else _A_BATCH)
        data = {
            "S": self.studies,
            "P": len(blocks.centre) if blocks else self.studies,
            "rotation": model.rotation,
            "batch_start": starts,
            "batch_end": np.r_[starts[1:] - 1, self.studies],
            "likelihood_zero": 0,
        }
        if blocks:
            data |= {"y": blocks.centre, "se": blocks.width}
            data |= {"Z": self.by_point(model.outline.average(z)), "size": blocks.size}
            data |= {"first": blocks.first + 1, "last": blocks.first + blocks.size}
            if not isinstance(marginal, NestedCounts):
                return data | {"weight": blocks.weight[0]}
            knots = np.arange(len(blocks.weight))
            fine = np.linspace(0, knots[-1], 12 * len(knots))
            log_peak = marginal.log_peak(fine).sum(axis=1)
            return data | {
                "weight_at": blocks.weight.swapaxes(0, 1),
                "G": blocks.weight.shape[-1],
                "knot": knots,
                "knot_step": KNOT_STEP,
                "least_variance": marginal.floor,
                "fine_knot": fine,
                "log_peak": log_peak - log_peak.max(),
            }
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
