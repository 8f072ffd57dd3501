"""Normal random effects, or a scale mixture of them with heavy tails."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from jarbes_py.errors import InputError
from jarbes_py.models.defaults import positive_number
from jarbes_py.models.part import Part
from jarbes_py.probability.priors import Fixed, Prior, Uniform
from jarbes_py.spec import Draws, Parameter, Role


@dataclass(frozen=True, kw_only=True, eq=False)
class Tails(Part):
    weights: tuple[str, ...] = ()  # None, one for both effects, or one for each.

    @property
    def precisions(self) -> list[str]:
        """The nodes that are the weights' inverses."""
        return [name.replace("weight", "lambda") for name in self.weights]

    def log_density(self, draws: Draws, z_1: np.ndarray, z_2: np.ndarray) -> np.ndarray:
        """Of two standardised effects, shaped (draw, study, point), with weights integrated out."""
        if not self.weights:
            return -(z_1**2 + z_2**2) / 2 - np.log(2 * np.pi)
        df = draws["df"][:, None, None]
        if len(self.weights) == 1:
            return -(df / 2 + 1) * np.log1p((z_1**2 + z_2**2) / df) - np.log(2 * np.pi)
        constant = 2 * (gammaln((df + 1) / 2) - gammaln(df / 2)) - np.log(df * np.pi)
        return constant - (df + 1) / 2 * (np.log1p(z_1**2 / df) + np.log1p(z_2**2 / df))

    def new(self, draws: Draws, rng: np.random.Generator) -> np.ndarray:
        """Two standardised effects of a new study, shaped (2, draw)."""
        z = rng.standard_normal((2, len(draws["rho"])))
        if not self.weights:
            return z
        return z * np.sqrt(
            draws["df"] / rng.chisquare(draws["df"], (len(self.weights), z.shape[1]))
        )


def random_effect_tails(
    re: str = "normal",
    split: bool = False,
    df: float | None = None,
    estimate: bool = False,
    lower: float | None = None,
    upper: float | None = None,
) -> Tails:
    if re not in ("normal", "sm"):
        raise InputError(f"re must be 'normal' or 'sm', not {re!r}.")
    if re == "normal":
        if split or estimate:
            raise InputError("split_w and df_estimate describe heavy tails, so they need re='sm'.")
        if (df, lower, upper) != (None, None, None):
            raise InputError("df and its limits describe heavy tails, so they need re='sm'.")
        return Tails()
    if (df is not None) if estimate else (lower, upper) != (None, None):
        raise InputError(
            "df is either fixed (df=) or estimated (df_estimate=True, with its limits)."
        )
    if estimate:
        lower = positive_number("df_lower", 3 if lower is None else lower)
        upper = positive_number("df_upper", 20 if upper is None else upper)
        if lower >= upper:
            raise InputError(f"df_lower ({lower:g}) must be below df_upper ({upper:g}).")
        prior: Prior = Uniform(round(1 / upper, 6), round(1 / lower, 6))
    else:
        prior = Fixed(1 / positive_number("df", 4 if df is None else df))
    names = {"weight_1": "Baseline", "weight_2": "Effect"} if split else {"weight": "Study"}
    parameters = [Parameter("df", Role.OTHER, "Degrees of freedom")] * estimate
    parameters += [Parameter(x, Role.WEIGHT, f"{names[x]} weight", ("study",)) for x in names]
    return Tails(
        weights=tuple(names),
        priors={"inverse_df": prior},
        parameters=tuple(parameters),
        monitors=("df",),
        assumptions=("Some studies may be outliers, and those count for less.",),
    )
