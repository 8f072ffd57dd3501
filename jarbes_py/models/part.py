"""What every part of a model declares."""

from dataclasses import dataclass, field, fields
from functools import reduce
from operator import add, or_
from typing import Any, NamedTuple

import numpy as np

from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Parameter


@dataclass(frozen=True, kw_only=True, eq=False)
class Part:
    """A piece of a model. Its kinds add their starts, their densities and a template."""

    priors: dict[str, Prior] = field(default_factory=dict)
    parameters: tuple[Parameter, ...] = ()
    coords: dict[str, tuple[str, ...]] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # Of the textbook script.
    monitors: tuple[str, ...] = ()  # Nodes besides the parameters that the likelihood needs.
    hidden: tuple[str, ...] = ()  # Nodes of each study that are needed once, and then dropped.
    assumptions: tuple[str, ...] = ()
    citations: tuple[str, ...] = ()
    facts: dict[str, Any] = field(default_factory=dict)


def merged(*parts: Part) -> dict[str, Any]:
    """All that these parts declare, as arguments for one more."""
    together = {}
    for name in (declared.name for declared in fields(Part)):
        values = [getattr(part, name) for part in parts]
        together[name] = reduce(or_ if isinstance(values[0], dict) else add, values)
    return together


class Classes(NamedTuple):
    """The normal classes into which a study may fall, as arrays over (draw, study, class).

    In a class its true effect is N(mean, variance), and its bias N(shift, spread). Any axis may
    have length 1.
    """

    weight: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    shift: np.ndarray = np.zeros((1, 1, 1))
    spread: np.ndarray = np.zeros((1, 1, 1))


class Guess(NamedTuple):
    """Roughly where a chain starts."""

    level: float  # The pooled effect.
    tau: float
    biases: np.ndarray | float = 0.0  # Of each study.
