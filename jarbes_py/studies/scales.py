"""Guards against numbers that are on another scale than their role says."""

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.cells import numbers
from jarbes_py.studies.effects import Z_95
from jarbes_py.studies.headers import key
from jarbes_py.studies.measures import Measure, get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.studies.reading import Reading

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


def check_effect(reading: Reading) -> None:
    """Refuse a ratio in the place of its logarithm."""
    header, effect = reading.columns["TE"], reading["TE"]
    if code := headers.RATIOS.get(key(header)):
        if not (effect <= 0).any():
            raise InputError(
                f"{header!r} holds ratios, but TE is the logarithm of a ratio. "
                f"Give {as_option({code: header})} instead."
            )
        return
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
    if not reading.measure.is_ratio or key(header) in headers.NAMED_EFFECTS:
        return
    if key(header) in headers.VAGUE_EFFECTS and "TE" not in reading.chosen:
        raise InputError(
            f"Every value of {header!r} is positive, so they may be ratios or their logarithms. "
            f"For logarithms give {as_option({'TE': header})}; for ratios {fix}."
        )
    reading.notes.append(
        f"{header} was read as the {reading.measure.scale_name}, and is positive in every study. "
        f"If it holds the ratios themselves, {fix}."
    )


def check_error(reading: Reading) -> None:
    """Refuse a variance, or exp() of a standard error, in the place of a standard error."""
    header, error = reading.columns["seTE"], reading["seTE"]
    if key(header) in headers.RATIO_ERRORS and not (error <= 1).any():
        raise InputError(
            f"Every value of {header!r} is above 1, so it looks like exp() of the standard error. "
            f"Give {as_option({'exp_seTE': header})}, or rename it to seTE if it really is one."
        )
    is_variance = key(header) in headers.SPELLINGS["variance"]
    lower, upper = _column(reading, "lower"), _column(reading, "upper")
    if not (is_variance or reading.trusted or lower is None or upper is None):
        widths = [(upper - lower) / (2 * Z_95), np.log(upper / lower) / (2 * Z_95)]
        is_variance = any(_close(np.sqrt(error), width, 0.05) for width in widths) and not any(
            _close(error, width, 0.2) for width in widths
        )
    if is_variance:
        raise InputError(
            f"{header!r} holds variances, to judge by its name or by the intervals, but seTE is "
            f"a standard error. Give {as_option({'variance': header})}."
        )


def _column(reading: Reading, role: str) -> np.ndarray | None:
    """A column that is not used, but whose header gives it this role."""
    names = (name for name in reading.table.columns if key(name) in headers.SPELLINGS[role])
    name = next((name for name in names if name not in reading.columns.values()), None)
    return None if name is None else numbers(reading.table[name])[0]


def _close(a: np.ndarray, b: np.ndarray, tolerance: float) -> bool:
    gaps = np.abs(a / b - 1)
    gaps = gaps[np.isfinite(gaps)]
    return gaps.size > 0 and bool(np.mean(gaps < tolerance) > 0.8)
