"""Prior distributions: small, checked values that print as the call that makes them."""

import ast
import math
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jarbes_py.errors import InputError


class Law(NamedTuple):
    """A distribution as BUGS names it, without the leading d."""

    name: str
    locations: tuple[float, ...] = ()  # Its first arguments, which move with the variable.
    shape: tuple[float, ...] = ()


@dataclass(frozen=True)
class Prior:
    """A distribution for one parameter, on the scale of the data."""

    _positive: ClassVar[tuple[str, ...]] = ()
    # What has the `law`: the parameter itself, or a variable that it is computed from.
    carrier: ClassVar[str] = "plain"

    def __post_init__(self) -> None:
        for name, value in self.arguments.items():
            if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) < 1e100:
                raise InputError(f"{self.family}: {name} must be a finite number, not {value!r}.")
            if name in self._positive and float(value) < 1e-100:
                raise InputError(f"{self.family}: {name} must be above 0, not {value}.")
            object.__setattr__(self, name, float(value))

    @property
    def family(self) -> str:
        return type(self).__name__

    @property
    def arguments(self) -> dict[str, float]:
        given = {f.name: getattr(self, f.name) for f in fields(self) if f.init}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def is_zero(self) -> bool:
        """Whether the parameter is fixed at zero."""
        return self == Fixed(0)

    def divided_by(self, unit: float) -> Prior:
        """A location's prior, for the parameter divided by `unit`."""
        scaled = {name: x if name == "df" else x / unit for name, x in self.arguments.items()}
        return type(self)(**scaled)

    @property
    def law(self) -> Law:
        raise NotImplementedError

    def __repr__(self) -> str:
        exact = (f"{name}={repr(x).removesuffix('.0')}" for name, x in self.arguments.items())
        return f"{self.family}({', '.join(exact)})"

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{x:.4g}' for x in self.arguments.values())})"

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        """The name of the distribution in `scipy.stats`, and its arguments there."""
        raise NotImplementedError

    def _evaluate(self, method: str, at: ArrayLike) -> Any:
        from scipy import stats

        name, arguments = self._scipy()
        with np.errstate(over="ignore", divide="ignore"):
            return getattr(getattr(stats, name), method)(at, *arguments)

    def density(self, x: ArrayLike) -> Any:
        """The probability density at `x`."""
        return np.exp(self.log_density(x))

    def log_density(self, x: ArrayLike) -> Any:
        return self._evaluate("logpdf", x)

    def quantile(self, p: ArrayLike) -> Any:
        """The value below which the prior has probability `p`."""
        return self._evaluate("ppf", p)


@dataclass(frozen=True, repr=False)
class Normal(Prior):
    """A normal prior, given by its mean and standard deviation (not its precision)."""

    mean: float
    sd: float
    _positive = ("sd",)

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "norm", (self.mean, self.sd)

    @property
    def law(self) -> Law:
        return Law("norm", (self.mean,), (self.sd**-2,))


@dataclass(frozen=True, repr=False)
class Uniform(Prior):
    """Equal weight on every value between two bounds."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower >= self.upper:
            raise InputError(f"{self}: the lower bound must be below the upper one.")

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "uniform", (self.lower, self.upper - self.lower)

    @property
    def law(self) -> Law:
        return Law("unif", (self.lower, self.upper))


@dataclass(frozen=True, repr=False)
class Logistic(Prior):
    """A logistic prior. Logistic(0, 1) on a log odds is uniform on the probability."""

    mean: float
    scale: float
    _positive = ("scale",)

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "logistic", (self.mean, self.scale)

    @property
    def law(self) -> Law:
        return Law("logis", (self.mean,), (1 / self.scale,))


@dataclass(frozen=True, repr=False)
class StudentT(Prior):
    """Student's t: like a normal prior, but it gives way to data that lie far from it."""

    mean: float
    scale: float
    df: float
    _positive = ("scale", "df")

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "t", (self.df, self.mean, self.scale)

    @property
    def law(self) -> Law:
        return Law("t", (self.mean,), (self.scale**-2, self.df))


@dataclass(frozen=True, repr=False)
class HalfT(Prior):
    """The positive half of Student's t, for a standard deviation."""

    scale: float
    df: float
    _positive = ("scale", "df")
    carrier = "folded"

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "t", (self.df, 0, self.scale)

    @property
    def law(self) -> Law:
        return Law("t", (0,), (self.scale**-2, self.df))

    def log_density(self, x: ArrayLike) -> Any:
        return np.where(np.asarray(x) >= 0, math.log(2) + super().log_density(x), -np.inf)

    def quantile(self, p: ArrayLike) -> Any:
        return super().quantile((1 + np.asarray(p)) / 2)


@dataclass(frozen=True, repr=False)
class HalfCauchy(HalfT):
    """A heavy-tailed prior for a standard deviation, whose median is `scale`."""

    df: float = field(default=1.0, init=False)


@dataclass(frozen=True, repr=False)
class HalfNormal(Prior):
    """The positive half of a normal distribution, for a standard deviation."""

    scale: float
    _positive = ("scale",)
    carrier = "folded"

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "halfnorm", (0, self.scale)

    @property
    def law(self) -> Law:
        return Law("norm", (0,), (self.scale**-2,))


@dataclass(frozen=True, repr=False)
class LogNormal(Prior):
    """A prior for a standard deviation whose logarithm is normal with this mean and SD."""

    mean: float
    sd: float
    _positive = ("sd",)

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "lognorm", (self.sd, 0, math.exp(self.mean))

    @property
    def law(self) -> Law:
        return Law("lnorm", (), (self.mean, self.sd**-2))


@dataclass(frozen=True, repr=False)
class DuMouchel(Prior):
    """The density scale / (scale + tau)^2 for a standard deviation.

    Without a `scale`, the model takes the root of the harmonic mean of the studies' variances.
    """

    scale: float | None = None
    _positive = ("scale",)
    carrier = "share"

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        if self.scale is None:
            raise InputError("DuMouchel() has no scale until a model gives it the studies.")
        return "lomax", (1, 0, self.scale)

    @property
    def law(self) -> Law:
        return Law("unif", (0, 1))


@dataclass(frozen=True, repr=False)
class Gamma(Prior):
    """A gamma prior for a positive number, with mean shape / rate."""

    shape: float
    rate: float
    _positive = ("shape", "rate")

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "gamma", (self.shape, 0, 1 / self.rate)

    @property
    def law(self) -> Law:
        return Law("gamma", (), (self.shape, self.rate))


@dataclass(frozen=True, repr=False)
class GammaPrecision(Prior):
    """A prior for a standard deviation whose precision, 1 / SD^2, is Gamma(shape, rate)."""

    shape: float
    rate: float
    _positive = ("shape", "rate")
    carrier = "precision"

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "gengamma", (self.shape, -2, 0, math.sqrt(self.rate))

    @property
    def law(self) -> Law:
        return Law("gamma", (), (self.shape, self.rate))


@dataclass(frozen=True, repr=False)
class Fixed(Prior):
    """A known value. `prior_tau=Fixed(0)` gives the common-effect model."""

    value: float
    carrier = "constant"

    def log_density(self, x: ArrayLike) -> Any:
        return np.where(np.asarray(x) == self.value, np.inf, -np.inf)

    def quantile(self, p: ArrayLike) -> Any:
        return np.full(np.shape(p), self.value)


@dataclass(frozen=True, repr=False)
class Beta(Prior):
    """A prior for a probability, with mean a / (a + b)."""

    a: float
    b: float
    _positive = ("a", "b")

    def _scipy(self) -> tuple[str, tuple[float, ...]]:
        return "beta", (self.a, self.b)

    @property
    def law(self) -> Law:
        return Law("beta", (), (self.a, self.b))

    @classmethod
    def from_quantiles(cls, median: float, q90: float) -> Beta:
        """The beta prior with this best guess and this value that it would surprise you to pass.

        Examples
        --------
        >>> print(Beta.from_quantiles(median=0.5, q90=0.9))
        Beta(1, 1)
        """
        from scipy.optimize import brentq
        from scipy.special import betainc, btdtrib

        def excess(log_a: float) -> float:
            a = math.exp(log_a)
            return betainc(a, btdtrib(a, 0.5, median), q90) - 0.9

        if not (0 < median < q90 < 1 and excess(-5) < 0 < excess(20)):
            raise InputError(
                f"No beta prior has median {median} and 90% quantile {q90}. "
                "Give two probabilities with 0 < median < q90 < 1."
            )
        a = math.exp(brentq(excess, -5, 20))
        return cls(a, btdtrib(a, 0.5, median))


LOCATIONS = (Normal, Uniform, Logistic, StudentT)
SCALES = (HalfCauchy, HalfT, HalfNormal, Uniform, LogNormal, DuMouchel, GammaPrecision, Fixed)
_MAKERS: dict[str, Any] = {f.__name__.lower(): f for f in (*LOCATIONS, *SCALES, Gamma, Beta)}
_MAKERS["beta.from_quantiles"] = Beta.from_quantiles


def parse_prior(text: str) -> Prior:
    """The prior written as in Python, such as "Uniform(0, 15)". The text is never run."""
    try:
        call: Any = ast.parse(text.strip().removeprefix("jb."), mode="eval").body
        return _MAKERS[ast.unparse(call.func).lower()](
            *map(ast.literal_eval, call.args),
            **{keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords},
        )
    except InputError:
        raise
    except SyntaxError, AttributeError, KeyError, TypeError, ValueError:
        raise InputError(
            f"Cannot read {text!r} as a prior. Write a family and its numbers, such as "
            "Normal(0, 10), Uniform(0, 15), HalfNormal(0.5) or Beta(1, 1)."
        ) from None
