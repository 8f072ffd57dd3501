"""The coefficients of a meta-regression in words, each against its reference category."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from jarbes_py.studies import Measure
from jarbes_py.studies.covariates import design, reference_categories
from jarbes_py.support.wording import listed, with_interval


@dataclass(frozen=True)
class Terms:
    names: tuple[str, ...]
    references: dict[str, str]  # By categorical covariate.

    @classmethod
    def of(cls, table: pd.DataFrame, formula: Any) -> Self:
        return cls(design(table, formula).names, reference_categories(table, formula))

    def __str__(self) -> str:
        """ "dose, site[y] and site[z] (reference category: “x” for site)"."""
        levels = listed(f"“{level}” for {name}" for name, level in self.references.items())
        return listed(self.names) + f" (reference category: {levels})" * bool(levels)

    def effect(self, term: str, measure: Measure, limits: np.ndarray, interval: str) -> str:
        """A sentence without its full stop. The `limits` are on the analysis scale."""
        change = f"the {measure.scale_name} changes by {with_interval(limits, interval)}"
        if measure.is_ratio:
            factor = with_interval(measure.natural(limits), interval)
            change = f"the {measure.name} is multiplied by {factor}"
        if any(":" in name.partition("[")[0] or "]:" in name for name in self.names):
            return f"By the term {term}, in a model with interactions, {change}"
        for name, reference in self.references.items():
            if term.startswith(f"{name}["):
                level = term[len(name) + 1 : -1]
                return f"Where {name} is “{level}” and not “{reference}”, {change}"
        return f"With each unit of {term}, {change}"
