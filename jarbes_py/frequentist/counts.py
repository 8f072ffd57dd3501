"""Common effects straight from counts, with nothing added to any cell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from jarbes_py.probability import counts
from jarbes_py.studies import Studies
from jarbes_py.studies.effects import from_counts, from_rates

MEASURES = {"MH": ("OR", "RR", "RD", "IRR"), "Peto": ("OR",)}


def is_sparse(studies: Studies) -> bool:
    return 3 * len(studies.zero_cells) >= len(studies.table)


@dataclass(frozen=True)
class Counts:
    """The events and the sizes, or person-times, of two arms."""

    table: pd.DataFrame
    measure: str

    @classmethod
    def of(cls, studies: Studies) -> Self | None:
        """The counts that the effects came from, if they did."""
        has_them = "events_treat" in studies.columns and studies.measure in MEASURES["MH"]
        return cls(studies.table, str(studies.measure)) if has_them else None

    @property
    def estimable(self) -> np.ndarray:
        return counts.is_estimable(self.table, self.measure)

    @property
    def varies(self) -> np.ndarray:
        """The studies in which some people had the event and some did not."""
        return counts.is_estimable(self.table, "IRR" if self.measure == "IRR" else "OR")

    def effects(self) -> np.ndarray:
        """Each study's usual effect and standard error, with 0.5 added where a cell is zero."""
        arms = counts.cells(self.table, self.measure)
        y, variance = (
            from_rates(*arms) if self.measure == "IRR" else from_counts(self.measure, *arms)
        )
        return np.array([y, np.sqrt(variance)])

    def scores(self) -> np.ndarray:
        """The same from the score test. For odds ratios these are Peto's."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array(counts.score_effects(self.table, self.measure))

    def mantel_haenszel(self) -> tuple[float, float, np.ndarray]:
        """The estimate, its variance and each study's weight. NaN if there is no finite answer.

        The variances are those of Robins, Breslow and Greenland (1986) for odds ratios, Greenland
        and Robins (1985) for risk and rate ratios, and Sato (1989) for risk differences.
        """
        a, n1, c, n2 = counts.cells(self.table, self.measure)
        b, d, n = n1 - a, n2 - c, n1 + n2
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.measure == "RD":
                weights = n1 * n2 / n
                estimate = weights @ (a / n1 - c / n2) / weights.sum()
                tilt = np.sum((n1**2 * c - n2**2 * a + n1 * n2 * (n2 - n1) / 2) / n**2)
                variance = (estimate * tilt + np.sum((a * d + c * b) / n) / 2) / weights.sum() ** 2
            elif self.measure == "OR":
                upper, weights, concordant = a * d / n, b * c / n, (a + d) / n
                shares = upper / upper.sum() + weights / weights.sum()
                spread = concordant / upper.sum() + (1 - concordant) / weights.sum()
                estimate, variance = np.log(upper.sum() / weights.sum()), shares @ spread / 2
            else:
                upper, weights = a * n2 / n, c * n1 / n
                spread = n1 * n2 * (a + c) / n**2 - (a * c / n if self.measure == "RR" else 0)
                estimate = np.log(upper.sum() / weights.sum())
                variance = spread.sum() / (upper.sum() * weights.sum())
        if not (np.isfinite(estimate) and variance > 0):
            return np.nan, np.nan, weights * np.nan
        return estimate, variance, weights
