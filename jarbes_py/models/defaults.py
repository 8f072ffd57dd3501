"""The unit of a table, the default priors in it, and the checks of a user's own."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.probability import priors
from jarbes_py.probability.priors import Prior
from jarbes_py.studies import Studies

_WITH_A_NATURAL_UNIT = ("OR", "RR", "HR", "IRR", "RATIO", "SMD", "COR", "PLO")
_ARM_SPREADS = ("var_treat", "var_control", "n_treat", "n_control")


@dataclass(frozen=True)
class Defaults:
    unit: float
    se: np.ndarray
    mu: Prior
    tau: Prior
    slope: Prior | None = None  # In units, per SD of a covariate. None is flat.

    def location(self, name: str, given: Any, default: Prior | None = None) -> Prior:
        return chosen(name, given, default or self.mu, priors.LOCATIONS)

    def scale(self, name: str, given: Any, default: Prior | None = None) -> Prior:
        prior = chosen(name, given, default or self.tau, priors.SCALES)
        if prior == priors.DuMouchel():
            prior = priors.DuMouchel(tidy(np.mean(self.se**-2) ** -0.5, 6))
        if isinstance(prior, priors.Uniform | priors.Fixed) and prior.quantile(0) < 0:
            raise InputError(f"prior_{name}={prior} allows a negative SD. Keep it at 0 or above.")
        return prior

    def times(self, units: float) -> float:
        return tidy(units * self.unit, 10)


def vague(unit: float, se: np.ndarray) -> Defaults:
    return Defaults(unit, se, priors.Normal(0, tidy(1e6 * unit, 10)), priors.HalfCauchy(unit / 2))


def unit_of(
    studies: Studies, y: np.ndarray, se: np.ndarray, given: Any, ses: float = 1.25
) -> float:
    """1 on scales that have a natural unit, and otherwise in proportion to the data."""
    if given is not None:
        return positive_number("unit", given)
    if studies.measure in _WITH_A_NATURAL_UNIT:
        return 1.0
    if studies.measure == "MD" and all(name in studies.columns for name in _ARM_SPREADS):
        var_1, var_2, n_1, n_2 = studies.table[list(_ARM_SPREADS)].to_numpy(float).T
        unit = np.median(np.sqrt((n_1 * var_1 + n_2 * var_2) / (n_1 + n_2)))
    else:
        telling = se < 100 * np.median(se)  # A study that says nothing changes nothing.
        y, se = y[telling], se[telling]
        # Bias inflates the spread of the effects, so that counts only where it dwarfs the SEs.
        unit = max(ses * np.median(se), 0.15 * np.median(abs(y - np.median(y))))
    if not 1e-30 < unit < 1e30:
        raise InputError("The effects are too large or too small to compute with. Rescale them.")
    return tidy(unit)


def chosen(name: str, given: Any, default: Prior, families: tuple[type, ...]) -> Any:
    """The user's prior, checked, or else the default."""
    prior = priors.parse_prior(given) if isinstance(given, str) else given
    prior = default if prior is None else prior
    if not isinstance(prior, families):
        names = ", ".join(family.__name__ for family in families)
        raise InputError(f"prior_{name} cannot be {prior}. Use one of: {names}.")
    return prior


def positive_number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 1e-30 < float(value) < 1e30:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def tidy(value: float, digits: int = 3) -> float:
    """A number that a script can print as it is."""
    return float(f"{value:.{digits}g}")


def inside(prior: Prior | None, value: Any) -> Any:
    """A starting value, moved to where its prior allows it."""
    if isinstance(prior, priors.Fixed):
        return np.full(np.shape(value), prior.value)
    if not isinstance(prior, priors.Uniform):
        return value
    # Chains whose starts fall outside still get different ones.
    width = prior.upper - prior.lower
    margin = width * (0.01 + 0.1 * (np.abs(value) / width * 997 % 1))
    value = np.where(value <= prior.lower, prior.lower + margin, value)
    return np.where(value >= prior.upper, prior.upper - margin, value)


def spread_of(effects: np.ndarray, se: np.ndarray) -> float:
    """A size for the between-study SD, large enough that no study starts out impossible."""
    return max(effects.std(), np.median(se) / 2, np.ptp(effects) / 10)
