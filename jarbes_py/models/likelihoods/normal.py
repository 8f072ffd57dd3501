"""An estimate with a known standard error."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.models.defaults import Defaults, unit_of, vague
from jarbes_py.models.part import Part
from jarbes_py.studies import Studies


@dataclass(frozen=True, kw_only=True, eq=False)
class Likelihood(Part):
    """y ~ N(theta, se^2). In other likelihoods, y and se only say roughly where a study lies."""

    name: ClassVar[str] = "normal"
    template: ClassVar[str] = "bugs/likelihoods/normal.j2"

    studies: Studies
    y: np.ndarray
    se: np.ndarray
    # The effects and SEs by which studies are ranked, and called small or significant.
    judged_y: np.ndarray
    judged_se: np.ndarray
    judged_step: np.ndarray | None = None  # Between the values that counts allow judged_y.
    observed: tuple[str, ...] = ("TE", "seTE")
    given: Studies | None = None  # With the rows that are not estimable, if there are any.

    def defaults(self, unit: Any) -> Defaults:
        return vague(unit_of(self.studies, self.judged_y, self.judged_se, unit), self.se)

    def start(self) -> Point:
        return {}


def normal_likelihood(studies: Studies) -> Likelihood:
    y, se = studies.table[["TE", "seTE"]].to_numpy(float).T
    data = {"N": len(y), "y": y, "se": se}
    return Likelihood(studies=studies, y=y, se=se, judged_y=y, judged_se=se, data=data)
