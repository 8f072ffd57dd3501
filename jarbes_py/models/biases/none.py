"""No bias, and the methods that a kind of bias changes."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.part import Classes, Guess, Part
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws, Parameter, Role

B = Parameter("B", Role.BIAS_MEAN, "Mean bias", headline=True)
THETA_BIAS = Parameter("theta_bias", Role.BIASED_EFFECT, "Effect with its bias", ("study",), True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Bias(Part):
    kind: ClassVar[str] = "none"
    template: ClassVar[str] = "bugs/biases/none.j2"
    scales_effects: ClassVar[bool] = False  # Whether its script gives each study its precision.

    direction: str | None = None
    anchors: dict[str, bool] = field(default_factory=dict)  # True is biased.
    anchor_rule: str | None = None
    ratings: dict[str, str] = field(default_factory=dict)
    features: np.ndarray | None = None  # Whatever makes one study's classes differ from another's.

    @property
    def sign(self) -> int:
        return -1 if self.direction == "negative" else 1

    @property
    def shifts_effects(self) -> bool:
        """Whether a study estimates something other than its true effect."""
        return THETA_BIAS in self.parameters

    @property
    def terms(self) -> int:
        return 1

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        """A guess that allows for this bias, and the starts of its own nodes."""
        return guess, {}

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        return unbiased

    def classes_given(self, draws: Draws, unbiased: Classes) -> Classes:
        """The same, given whatever the script sampled of each study."""
        return self.classes(draws, unbiased)

    def log_publication(self, draws: Draws, unbiased: Classes) -> np.ndarray | float:
        """What each study's log density gains from the study having been published."""
        return 0.0

    def redraw(self, draws: Draws, picked: np.ndarray, rng: np.random.Generator) -> Draws:
        """Its nodes of each study, given the class that each fell into."""
        return {}

    def computed(self, draws: Draws) -> Draws:
        """The parameters that its scripts compute from those with priors."""
        return {}

    def derive(self, draws: Draws) -> Draws:
        return {}


def no_bias() -> Bias:
    return Bias(assumptions=("No study is biased.",))
