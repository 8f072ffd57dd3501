"""A script that has the textbook script's posterior, and mixes faster."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point, Transform


@dataclass(frozen=True)
class Accelerator:
    template: str  # In bugs/fast.
    transforms: list[Transform]  # One for each of its unknowns.
    data: dict[str, Any] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)  # What else its template sees.
    # From the textbook script's start, to a point that also has what is sampled in its place.
    place: Callable[[Point, np.random.Generator], Point] = lambda point, rng: point
    warmup: int = 200

    def start(self, point: Point, rng: np.random.Generator) -> Point:
        point = self.place(point, rng)
        return {node: x for own in self.transforms for node, x in own.start(point).items()}
