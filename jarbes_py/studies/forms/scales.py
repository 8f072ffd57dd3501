"""Guards against numbers that are on another scale than their role says."""

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.headers import key, stem
from jarbes_py.studies.measures import Measure, get_measure
from jarbes_py.studies.problems import as_option

_RATIO = get_measure("RATIO")


def natural_scale(
    estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray, measure: Measure
) -> bool | None:
    """Whether intervals are centred only after the measure's transform. None if unclear."""
    given = np.array([estimate, lower, upper])
    given = given[:, (lower < upper) & np.isfinite(estimate)]
    transformed = measure.analysis(given)
    valid = np.isfinite(transformed).all(axis=0)
    if not given.size:
        return None
    if np.isnan(transformed).any(axis=0).mean() > 0.2 or not valid.any():
        return False
    before, after = (np.mean(skew(*values[:, valid])) for values in (given, transformed))
    if max(before, after) < 0.01 or max(before, after) < 2 * min(before, after):
        return None
    return bool(after < before)


def skew(estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """How far each estimate is from the middle of its interval, as a share of the width."""
    return np.abs(estimate - (lower + upper) / 2) / (upper - lower)


def check_name(reading: Reading) -> None:
    """Refuse a TE whose header says that it is not on the analysis scale."""
    header = reading.headers["TE"]
    roles = headers.spelled_roles(header) or headers.spelled_roles(stem(header))
    if "ratio" in roles and not (reading["TE"] <= 0).any():
        holds, role = "ratios, but TE is the logarithm of a ratio", headers.RATIOS[stem(header)]
    elif "r" in roles and reading.measure.code == "COR":
        holds, role = "correlations, but TE is Fisher's z", "r"
    elif "o_minus_e" in roles:
        holds, role = "O-E, which becomes an effect only when divided by V", "o_minus_e"
    else:
        return
    raise InputError(f"{header!r} holds {holds}. Give {as_option({role: header})} instead.")


def check_effect(reading: Reading) -> None:
    """Refuse a ratio in the place of its logarithm."""
    check_name(reading)
    header, effect = reading.headers["TE"], reading["TE"]
    if reading.trusted or (effect <= 0).any() or np.isnan(effect).all():
        return
    role = str(reading.measure.code) if reading.measure.is_ratio else "OR"
    fix = f"give {as_option({role: header})}"
    ratios = _column(reading, "ratio")
    if ratios is not None and _close(np.exp(effect), ratios, 0.05):
        return
    if "lower" in reading:
        return
    lower, upper = _column(reading, "lower"), _column(reading, "upper")
    if (ratios is not None and _close(effect, ratios, 0.005)) or (
        lower is not None
        and upper is not None
        and (reading.measure.is_ratio or reading.measure.code is None)
        and np.sum((effect < lower) | (effect > upper)) <= 0.1 * np.isfinite(effect).sum()
        and natural_scale(effect, lower, upper, _RATIO)
    ):
        raise InputError(
            f"To judge by the other columns, {header!r} holds ratios, not their logarithms. "
            f"Take logarithms, or {fix}."
        )
    if not reading.measure.is_ratio or stem(header) in headers.NAMED_EFFECTS:
        return
    if stem(header) in headers.VAGUE_EFFECTS and "TE" not in reading.chosen:
        raise InputError(
            f"Every value of {header!r} is positive, so they may be ratios or their logarithms. "
            f"For logarithms give {as_option({'TE': header})}; for ratios {fix}."
        )
    reading.notes.append(
        f"{header} was read as the {reading.measure.scale_name}, and is positive in every study. "
        f"If it holds the ratios themselves, name the column {role}."
    )


def ratio_beside(reading: Reading) -> str | None:
    """The measure of a spare column of ratios whose logarithms are the effects."""
    ratios = _column(reading, "ratio")
    if ratios is not None and "TE" in reading and _close(np.exp(reading["TE"]), ratios, 0.03):
        return headers.RATIOS.get(stem(reading.spare["ratio"]))
    return None


def check_error(reading: Reading) -> None:
    """Refuse a variance, or exp() of a standard error, in the place of a standard error."""
    header, error = reading.headers["seTE"], reading["seTE"]
    if key(header) in headers.RATIO_ERRORS and not (error <= 1).any():
        raise InputError(
            f"Every value of {header!r} is above 1, so it looks like exp() of the standard error. "
            f"Give {as_option({'exp_seTE': header})}, or rename it to seTE if it really is one."
        )
    if key(header) in headers.SPELLINGS["variance"]:
        raise InputError(
            f"{header!r} holds variances, to judge by its name, but seTE is a standard error. "
            f"Give {as_option({'variance': header})}."
        )


def check_variance(reading: Reading) -> None:
    """Refuse the V of a log-rank test, which is the inverse of the effect's variance."""
    o_minus_e = _column(reading, "o_minus_e")
    if o_minus_e is not None and _close(o_minus_e / reading["variance"], reading["TE"], 0.1):
        roles = {"o_minus_e": reading.spare["o_minus_e"], "variance": reading.headers["variance"]}
        raise InputError(
            f"{roles['variance']!r} is the variance of O-E, not of the effect. "
            f"Give {as_option(roles)} instead."
        )


def _column(reading: Reading, role: str) -> np.ndarray | None:
    """A column that is not used, but whose header gives it this role."""
    return reading.of_spare(role).values.get(role)


def _close(a: np.ndarray, b: np.ndarray, tolerance: float) -> bool:
    gaps = np.abs(a / b - 1)
    gaps = gaps[np.isfinite(gaps)]
    return gaps.size > 0 and bool(np.mean(gaps < tolerance) > 0.8)
