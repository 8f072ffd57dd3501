"""The forms in which studies are reported: each checks its numbers and gives TE and seTE."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import effects, headers
from jarbes_py.studies.forms import scales
from jarbes_py.studies.forms.header_words import interval_quantile
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.forms.spare import Estimates, check_against_interval
from jarbes_py.studies.headers import ARMS
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

# The kinds of form whose effects we compute. The others are "reported" and "printed".
COMPUTED = ("counts", "rates", "arms", "log rank", "arm errors", "correlation", "proportion")


@dataclass(frozen=True)
class Form:
    kind: str
    roles: tuple[str, ...]
    convert: Callable[[Reading], Estimates]
    measures: tuple[str, ...] = ()  # those it can give, the default first; empty for any


def _positive(reading: Reading, role: str, what: str) -> np.ndarray:
    reading.refuse(reading[role] <= 0, role, f"but {what} must be above 0")
    return reading[role]


def _effect(reading: Reading) -> np.ndarray:
    if "TE" in reading:
        scales.check_effect(reading)
        return reading["TE"]
    if "r" in reading:
        reading.refuse(np.abs(reading["r"]) >= 1, "r", "but it must lie between -1 and 1")
        return np.arctanh(reading["r"])
    reading.refuse(
        reading["ratio"] <= 0, "ratio", "but a ratio must be above 0; a log ratio goes in TE"
    )
    return np.log(reading["ratio"])


def _error(reading: Reading) -> np.ndarray:
    if "variance" in reading:
        scales.check_variance(reading)
        return np.sqrt(_positive(reading, "variance", "a variance"))
    if "se_ratio" in reading:
        return _positive(reading, "se_ratio", "a standard error") / reading["ratio"]
    if "se_r" in reading:
        return _positive(reading, "se_r", "a standard error") / (1 - reading["r"] ** 2)
    if "exp_seTE" in reading:
        too_small = reading["exp_seTE"] <= 1
        reading.refuse(too_small, "exp_seTE", "but exp() of a standard error must be above 1")
        return np.log(reading["exp_seTE"])
    scales.check_error(reading)
    return _positive(reading, "seTE", "a standard error")


def _with_error(reading: Reading) -> Estimates:
    effect, error = _effect(reading), _error(reading)
    check_against_interval(reading, effect, error)
    return _as_fractions(reading, effect, error)


def _as_fractions(reading: Reading, effect: np.ndarray, error: np.ndarray) -> Estimates:
    """A risk difference under a header such as "RD (%)" is in percentage points."""
    header = reading.headers.get("TE", "")
    if reading.measure.code != "RD" or not re.search(r"(?<!\d)(?<!\d )%", header):
        return effect, error
    reading.notes.append(f"{header} and its uncertainty were divided by 100.")
    return effect / 100, error / 100


def _with_interval(reading: Reading) -> Estimates:
    role = next(role for role in ("ratio", "r", "TE") if role in reading)
    reading.refuse(reading["lower"] >= reading["upper"], "lower", "not below {}", "upper")
    outside = (reading[role] < reading["lower"]) | (reading[role] > reading["upper"])
    outside &= ~np.isnan(reading["lower"])
    reading.refuse(outside, role, "outside its interval from {} to {}", "lower", "upper")

    roles = (role, "lower", "upper")
    if role == "TE" and not _needs_transform(reading):
        effect, lower, upper = (reading[part] for part in roles)
    else:
        measure = reading.measure
        allowed = "above 0" if measure.is_ratio else "inside the range that it can take"
        for part in roles:
            invalid = ~np.isnan(reading[part]) & ~np.isfinite(measure.analysis(reading[part]))
            reading.refuse(invalid, part, f"but the {measure.name} must be {allowed}")
        effect, lower, upper = (measure.analysis(reading[part]) for part in roles)

    lopsided = reading.table.index[scales.skew(effect, lower, upper) > 0.15]
    if len(lopsided):
        reading.notes.append(
            f"The estimate is far from the middle of its interval in {listed(lopsided, most=10)}. "
            "Check for a typing error, as the standard error comes from the interval's width."
        )
    return _as_fractions(reading, effect, (upper - lower) / (2 * interval_quantile(reading)))


def _needs_transform(reading: Reading) -> bool:
    """Whether a column such as `estimate` holds ratios or correlations, as its interval shows."""
    header, measure = reading.columns["TE"], reading.measure
    scales.check_name(reading)
    if measure.code and not measure.is_transformed:
        return False
    natural = scales.natural_scale(
        reading["TE"], reading["lower"], reading["upper"], get_measure(measure.code or "RATIO")
    )
    if natural and not measure.code:
        raise InputError(
            f"The intervals of {header!r} are lopsided in the way that those of ratios are. Give "
            'measure="OR", "RR" or "HR" to analyse logarithms, or measure="MD" to take them as '
            "they are."
        )
    vague = headers.stem(header) in headers.VAGUE_EFFECTS and "TE" not in reading.chosen
    if natural is None and measure.code and vague:
        role = "r" if measure.code == "COR" else "ratio"
        raise InputError(
            f"{header!r} may be the {measure.name} or {measure.scale_name}. Give "
            f"{as_option({role: header})} for the first, or else {as_option({'TE': header})}."
        )
    if natural:
        reading.notes.append(
            f"{header} was read as the {measure.name}, as its intervals show, and taken to the "
            f"scale of {measure.scale_name}."
        )
    return bool(natural)


def _group(reading: Reading, suffix: str) -> tuple[np.ndarray, np.ndarray]:
    events, n, others = f"events{suffix}", f"n{suffix}", f"nonevents{suffix}"
    if others in reading:
        size = reading[events] + reading[others]
        reading.refuse(size == 0, events, "and so is {}, which leaves an empty arm", others)
    else:
        size = _positive(reading, n, "the size of a group")
        reading.refuse(reading[events] > size, events, "more than {}", n)
    reading.kept |= {events: reading[events], n: size}
    return reading[events], size


def _counts(reading: Reading) -> Estimates:
    treat, control = (_group(reading, f"_{arm}") for arm in ARMS)
    effect, variance = effects.from_counts(str(reading.measure.code), *treat, *control)
    return effect, np.sqrt(variance)


def _rates(reading: Reading) -> Estimates:
    for arm in ARMS:
        _positive(reading, f"time_{arm}", "person-time")
    reading.kept |= reading.values
    effect, variance = effects.from_rates(*reading.kept.values())
    return effect, np.sqrt(variance)


def _proportion(reading: Reading) -> Estimates:
    effect, variance = effects.from_proportion(*_group(reading, ""))
    return effect, np.sqrt(variance)


def _log_rank(reading: Reading) -> Estimates:
    variance = _positive(reading, "variance", "a variance")
    effect, variance = effects.from_log_rank(reading["o_minus_e"], variance)
    return effect, np.sqrt(variance)


def _spread(reading: Reading, role: str) -> np.ndarray:
    """One arm may have none, as where nobody in it changed."""
    reading.refuse(reading[role] < 0, role, "but a spread cannot be negative")
    return reading[role]


def _arms(reading: Reading) -> Estimates:
    for arm in ARMS:
        n, mean = f"n_{arm}", f"mean_{arm}"
        least = 1 if reading.trusted else 2  # RevMan takes a lone patient with a borrowed SD
        reading.refuse(reading[n] < least, n, "but an arm needs 2 people to have a spread")
        kind = next(kind for kind in ("sd", "se", "var") if f"{kind}_{arm}" in reading)
        spread = _spread(reading, f"{kind}_{arm}")
        variance = {"sd": spread**2, "se": spread**2 * reading[n], "var": spread}[kind]
        reading.kept |= {n: reading[n], mean: reading[mean], f"var_{arm}": variance}
    effect, variance = effects.from_arms(str(reading.measure.code), *reading.kept.values())
    if (flat := (reading.kept["var_treat"] == 0) ^ (reading.kept["var_control"] == 0)).any():
        reading.notes.append(
            f"One arm has an SD of 0 in {listed(reading.table.index[flat], most=10)}. "
            "If that stands for an unknown SD, empty the cell."
        )
    return effect, np.sqrt(variance)


def _arm_errors(reading: Reading) -> Estimates:
    errors = (_spread(reading, f"se_{arm}") for arm in ARMS)
    return reading["mean_treat"] - reading["mean_control"], np.hypot(*errors)


def _correlation(reading: Reading) -> Estimates:
    reading.refuse(reading["n"] <= 3, "n", "but a correlation needs at least 4 people")
    if "r" in reading:
        _effect(reading)
        effect, variance = effects.from_correlation(reading["r"], reading["n"])
    else:
        p, sign = reading["p"], reading["sign"]
        reading.refuse((p <= 0) | (p > 1), "p", "but a p-value is above 0 and at most 1")
        reading.refuse(~np.isnan(sign) & (np.abs(sign) != 1), "sign", "but it must be 1 or -1")
        effect, variance = effects.from_p_value(reading["p"], reading["n"], reading["sign"])
    reading.kept |= reading.values
    return effect, np.sqrt(variance)


def _each_arm(*quantities: str) -> tuple[str, ...]:
    return tuple(f"{quantity}_{arm}" for arm in ARMS for quantity in quantities)


_RATIOS = ("RATIO", "OR", "RR", "HR", "IRR")

# In order of preference.
FORMS = (
    Form("reported", ("TE", "seTE"), _with_error),
    Form("reported", ("TE", "variance"), _with_error),
    Form("reported", ("ratio", "seTE"), _with_error, _RATIOS),
    Form("reported", ("ratio", "exp_seTE"), _with_error, _RATIOS),
    Form("reported", ("ratio", "se_ratio"), _with_error, _RATIOS),
    Form("reported", ("ratio", "lower", "upper"), _with_interval, _RATIOS),
    Form("reported", ("TE", "lower", "upper"), _with_interval),
    Form("counts", _each_arm("events", "n"), _counts, ("OR", "RR", "RD")),
    Form("counts", _each_arm("events", "nonevents"), _counts, ("OR", "RR", "RD")),
    Form("rates", _each_arm("events", "time"), _rates, ("IRR",)),
    Form("arms", _each_arm("n", "mean", "sd"), _arms, ("MD", "SMD")),
    Form("arms", _each_arm("n", "mean", "var"), _arms, ("MD", "SMD")),
    Form("arms", _each_arm("n", "mean", "se"), _arms, ("MD", "SMD")),
    Form("log rank", ("o_minus_e", "variance"), _log_rank, _RATIOS),
    Form("arm errors", _each_arm("mean", "se"), _arm_errors, ("MD",)),
    Form("correlation", ("r", "n"), _correlation, ("COR",)),
    Form("correlation", ("p", "n", "sign"), _correlation, ("COR",)),
    Form("proportion", ("events", "n"), _proportion, ("PLO",)),
    Form("printed", ("r", "lower", "upper"), _with_interval, ("COR",)),
    Form("printed", ("r", "interval"), _with_interval, ("COR",)),
    Form("printed", ("r", "se_r"), _with_error, ("COR",)),
    Form("printed", ("ratio", "interval"), _with_interval, _RATIOS),
    Form("printed", ("TE", "interval"), _with_interval),
)
