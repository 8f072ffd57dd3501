"""Checking a reading against the estimates and intervals that the table also holds."""

from collections.abc import Mapping

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.forms.header_words import interval_quantile
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import Problems, as_option
from jarbes_py.support.wording import listed

type Estimates = tuple[np.ndarray, np.ndarray]

# Exact and t intervals are wider than the normal one, but seldom by this much.
_WIDER = 1.5


def rounding(*columns: np.ndarray) -> float:
    """The most by which printing can have changed these numbers."""
    values = np.concatenate([column[:500] for column in columns])
    values = values[np.isfinite(values)]
    digits = next((d for d in range(6) if np.allclose(values, values.round(d), 0, 1e-9)), 6)
    return 0.51 * 10.0**-digits


def check_against_interval(reading: Reading, effect: np.ndarray, error: np.ndarray) -> None:
    """Refuse a standard error or variance that does not give the table's own interval."""
    role = next(r for r in ("seTE", "variance", "exp_seTE", "se_ratio", "se_r") if r in reading)
    roles = ("lower", "upper") if {"lower", "upper"} <= reading.spare.keys() else ("interval",)
    if reading.trusted or roles[0] not in reading.spare:
        return
    limits = reading.of_spare(*roles)
    lower, upper, slack = (
        limits["lower"],
        limits["upper"],
        rounding(limits["lower"], limits["upper"]),
    )
    known = np.isfinite(effect + error + lower + upper)
    scales = [get_measure(code) for code in (None, "RATIO", "COR")]
    quantile = interval_quantile(limits)

    def misfit(errors: np.ndarray) -> np.ndarray:
        """The rows that are wrong, on whichever scale the limits fit best."""
        rows = []
        for scale in scales:
            narrow, wide = (
                scale.natural(effect + np.array([[-1], [1]]) * quantile * errors * times)
                for times in (1 / _WIDER, _WIDER)
            )
            width, centre = upper - lower, scale.natural(effect)
            fits = (np.diff(narrow, axis=0)[0] <= width + 2 * slack) & (lower - slack <= centre)
            fits &= (np.diff(wide, axis=0)[0] >= width - 2 * slack) & (centre <= upper + slack)
            rows.append(known & ~fits)
        return min(rows, key=np.sum)

    inside = max(
        ((lower <= s.natural(effect)) & (s.natural(effect) <= upper)).sum() for s in scales
    )
    wrong, header = misfit(error), reading.headers[role]
    if 2 * inside <= known.sum() or not wrong.any():  # limits of something else, or all is well
        return
    if role == "seTE" and not misfit(np.sqrt(error)).any() and 2 * wrong.sum() > known.sum():
        raise InputError(
            f"{header!r} holds variances, to judge by the intervals, but seTE is a standard "
            f"error. Give {as_option({'variance': header})}."
        )
    if role not in reading.chosen:
        problems = Problems(reading.table.index)
        problems.flag(
            wrong, "its interval, {} to {}, does not fit its standard error", lower, upper
        )
        problems.raise_any(
            f"Or say which to trust: {as_option(limits.headers)} for the intervals"
            + f", {as_option({role: header})} for {header!r}."
            * bool(2 * wrong.sum() <= known.sum())
        )


def measure_shown(reading: Reading, options: Mapping[str, Estimates]) -> str | None:
    """Which of the measures that the data can give is the table's own estimate, if it has one."""
    role = next((role for role in ("ratio", "TE") if role in reading.spare), None)
    if role is None:
        return None
    header, shown = reading.spare[role], reading.of_spare(role)[role]
    named = headers.MEASURES.get(headers.stem(header))
    # Programs differ in what they add to a zero cell.
    counts = [values for name, values in reading.kept.items() if name.startswith("events")]
    known = np.isfinite(shown) & np.all([np.ones_like(shown), *counts], axis=0)
    if not known.any():
        return named if named in options else None

    def gaps(code: str) -> np.ndarray:
        """In standard errors, beyond what rounding explains."""
        (effect, error), slack = options[code], rounding(shown)
        found = [
            np.fmax(scale(shown - slack) - effect, effect - scale(shown + slack)) / error
            for scale in (get_measure(code).analysis, np.asarray)[: 1 + (role == "TE")]
        ]
        known_gaps = (np.nan_to_num(gap, nan=9).clip(0, 9) * known for gap in found)
        return min((gap * np.isfinite(effect + error) for gap in known_gaps), key=np.sum)

    codes = [code for code in options if named in (None, code)]
    best = min(codes, key=lambda code: gaps(code).sum(), default=None)
    wrong = gaps(best) > 0.25 if best else known
    if not wrong.any():
        return best
    own = {r: reading.spare[r] for r in ("interval",) if r in reading.spare}
    printed = {(named or role) if role == "ratio" else role: header} | own
    raise InputError(
        f"{header!r} is not what the other columns give for "
        f"{listed(reading.table.index[wrong], most=10)}. Look for a typing error or swapped arms. "
        f'To compute the effects all the same, give measure="{best or next(iter(options))}".'
        + f" To use the printed ones, give {as_option(printed)}."
        * bool(own)
    )
