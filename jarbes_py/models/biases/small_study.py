"""Small studies report larger effects, by a bias that grows with the standard error."""

from dataclasses import dataclass

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.biases.none import THETA_BIAS, Bias
from jarbes_py.models.defaults import inside
from jarbes_py.models.outline import Outline
from jarbes_py.models.part import Classes, Guess
from jarbes_py.probability.priors import Prior
from jarbes_py.spec import Draws, Parameter, Role

_SLOPE = Parameter(
    "small_study_slope", Role.SMALL_STUDY_SLOPE, "Bias of a typical study, in SEs", headline=True
)
_STANLEY_2014 = (
    "Stanley TD, Doucouliagos H (2014). Meta-regression approximations to reduce publication "
    "selection bias. Research Synthesis Methods 5:60-78."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class SmallStudy(Bias):
    kind = "small_study"
    template = "bugs/biases/small_study.j2"

    power: int
    smallness: np.ndarray  # Each study's bias at a slope of 1.

    def start(
        self, guess: Guess, prior_mu: Prior | None, rng: np.random.Generator
    ) -> tuple[Guess, Point]:
        slope = inside(self.priors["small_study_slope"], rng.uniform(0.2, 1.2))
        level = guess.level - slope * np.median(self.smallness)
        return Guess(level, guess.tau, slope * self.smallness), {"small_study_slope": slope}

    def classes(self, draws: Draws, unbiased: Classes) -> Classes:
        slope = draws["small_study_slope"][:, None, None]
        return unbiased._replace(shift=slope * self.smallness[:, None])


def small_study_bias(outline: Outline, direction: str, power: int, prior: Prior) -> SmallStudy:
    """`power` is 1 for PET, and 2 for PEESE."""
    typical = np.median(outline.se)
    smallness = (-1 if direction == "negative" else 1) * typical * (outline.se / typical) ** power
    growth = "the standard error" if power == 1 else "the square of the standard error"
    return SmallStudy(
        direction=direction,
        power=power,
        smallness=smallness,
        features=smallness[:, None],
        priors={"small_study_slope": prior},
        parameters=(_SLOPE, THETA_BIAS),
        facts={"powers": [power]},
        data={"smallness": smallness},
        assumptions=(f"Every study has a bias in proportion to {growth}.",),
        citations=(_STANLEY_2014,),
    )
