"""A script with exactly its data, starts and monitors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.bugs.nodes import data_for, nodes
from jarbes_py.bugs.transforms import Point

Starter = Callable[[np.random.Generator], Point]


@dataclass(frozen=True)
class Program:
    script: str
    style: str
    data: dict[str, Any]  # A masked array marks unknown values.
    monitors: list[str]
    start: Starter
    warmup: int = 1000  # Iterations after which a chain has forgotten its start.


def assemble(
    script: str,
    style: str,
    data: dict[str, Any],
    wanted: Iterable[str],
    start: Starter,
    warmup: int = 1000,
) -> Program:
    """The program of one of our scripts, which monitors those `wanted` nodes that it holds."""
    data, defined = data_for(script, data), nodes(script)
    unknown = {x for x in nodes(script, "~") if x not in data or np.ma.isMaskedArray(data[x])}

    def checked(rng: np.random.Generator) -> Point:
        values = start(rng)
        if wrong := (values.keys() - defined) | (unknown - values.keys()):
            raise LookupError(f"The starts and the script's nodes differ in {sorted(wrong)}.")
        # A prior that fixes an SD at 0 turns a random node into a computed one.
        return {name: value for name, value in values.items() if name in unknown}

    wanted = set(wanted)
    return Program(script, style, data, [x for x in defined if x in wanted], checked, warmup)
