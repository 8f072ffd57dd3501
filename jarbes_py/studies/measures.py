"""Effect measures, and the scale on which each is analysed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jarbes_py.errors import InputError


@dataclass(frozen=True)
class Measure:
    """What the effects are: a ratio, a correlation, or a difference that needs no transform."""

    code: str | None
    name: str
    scale_name: str
    transform: str | None = None

    @property
    def is_ratio(self) -> bool:
        """Whether the effects are logarithms of ratios."""
        return self.transform == "log"

    @property
    def is_transformed(self) -> bool:
        """Whether the analysis scale differs from the one that people report."""
        return self.transform is not None

    @property
    def has_no_effect(self) -> bool:
        """Whether 0 on the analysis scale means no effect, as it does not for a proportion."""
        return self.transform != "logit"

    def natural(self, x: Any) -> Any:
        """Take values from the analysis scale to the one that people report."""
        with np.errstate(over="ignore"):
            return _TRANSFORMS[self.transform][0](x)

    def analysis(self, x: Any) -> Any:
        """Take reported values to the analysis scale."""
        return _TRANSFORMS[self.transform][1](x)


_TRANSFORMS: dict[str | None, tuple[Any, Any]] = {
    None: (lambda x: x, lambda x: x),
    "log": (np.exp, np.log),
    "atanh": (np.tanh, np.arctanh),
    "logit": (lambda x: 1 / (1 + np.exp(np.negative(x))), lambda x: np.log(x) - np.log1p(-x)),
}

_MEASURES = {
    measure.code: measure
    for measure in (
        Measure(None, "effect", "effect"),
        Measure("OR", "odds ratio", "log odds ratio", "log"),
        Measure("RR", "risk ratio", "log risk ratio", "log"),
        Measure("HR", "hazard ratio", "log hazard ratio", "log"),
        Measure("IRR", "rate ratio", "log rate ratio", "log"),
        Measure("RATIO", "ratio", "log ratio", "log"),
        Measure("RD", "risk difference", "risk difference"),
        Measure("MD", "mean difference", "mean difference"),
        Measure("SMD", "standardised mean difference", "standardised mean difference"),
        Measure("COR", "correlation", "Fisher's z", "atanh"),
        Measure("PLO", "proportion", "log odds", "logit"),
    )
}


def check_measure(asked: str | None, known: str | None) -> None:
    """Refuse to take effects that are `known` to be one measure for another."""
    if not asked or not known or asked == known:
        return
    if not (known == "RATIO" and get_measure(asked).is_ratio):
        raise InputError(
            f"The effects in this table are {known} ({get_measure(known).scale_name}), and it has "
            f"no data from which to compute measure={asked!r}. Leave out measure=."
        )


def get_measure(code: str | None) -> Measure:
    """Look up a measure by its code, in any case. None gives a plain "effect"."""
    key = None if code is None else str(code).strip().upper()
    key = "COR" if key == "ZCOR" else key
    if key not in _MEASURES:
        known = ", ".join(f"{m.code} ({m.name})" for m in _MEASURES.values() if m.code)
        raise InputError(f"measure={code!r} is not known. Choose one of {known}.")
    return _MEASURES[key]
