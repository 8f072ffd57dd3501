"""The ways in which RevMan computes a study's effect, and which of them gives its own figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from jarbes_py.studies import effects
from jarbes_py.studies.forms.spare import rounding
from jarbes_py.studies.measures import get_measure

COUNTS = ("events_treat", "n_treat", "events_control", "n_control")
MEANS = ("n_treat", "mean_treat", "sd_treat", "n_control", "mean_control", "sd_control")
_QUANTILES = [NormalDist().inv_cdf(0.5 + level / 2) for level in (0.95, 0.9, 0.99)]
_TOLERANCE = 0.005  # of an interval's width


@dataclass(frozen=True, eq=False)
class Method:
    measure: str | None
    effect: np.ndarray
    error: np.ndarray
    roles: tuple[str, ...] = ()  # the counts or means behind it, if every row has them
    is_shown_as_ratio: bool = False
    is_peto: bool = False
    is_swapped: bool = False  # it counts the people without the event
    is_generic: bool = False

    @property
    def is_estimable(self) -> np.ndarray:
        return np.isfinite(self.effect + self.error) & (self.error > 0)


@dataclass(frozen=True, eq=False)
class Shown:
    """The estimate and limits that RevMan printed for each study."""

    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        has_no_limits = np.isnan(self.lower) & (np.nan_to_num(self.estimate) != 0)
        return (self.lower < self.upper) | has_no_limits

    def gaps(self, method: Method) -> np.ndarray:
        """How far a method is from each row's figures, as a share of its interval."""
        printed = np.array([self.estimate, self.lower, self.upper])
        scale = np.exp if method.is_shown_as_ratio else np.asarray
        slack, found = rounding(*printed), []
        for quantile in _QUANTILES:
            ours = scale(method.effect + np.array([[0], [-quantile], [quantile]]) * method.error)
            # A ratio's upper limit can dwarf the rest, so each is also judged by its own size.
            width = np.minimum(ours[2] - ours[1], 4 * ours if scale is np.exp else np.inf)
            gaps = (np.abs(ours - printed) - 2 * slack).clip(0) / width
            worst = np.where(np.isnan(printed), 0, np.nan_to_num(gaps, nan=1)).max(axis=0)
            found.append(np.where(self.rows, worst.clip(0, 1), 0))
        return min(found, key=np.sum)


def methods(number: Callable[[str], np.ndarray], stated: str | None) -> list[Method]:
    """Those that the cells allow and that give the `stated` measure. Counts and means are first."""
    is_ratio = get_measure(stated).is_ratio
    ratio, plain = (stated if is_ratio else "RATIO"), (None if is_ratio else stated)
    given, shown, error, variance = map(number, ("TE", "shown", "seTE", "variance"))
    generic = [
        Method(ratio, given, error, is_shown_as_ratio=True),
        Method(plain, given, error),
        Method(ratio, number("o_minus_e") / variance, variance**-0.5, is_shown_as_ratio=True),
    ]
    if np.isnan(given).all():  # RevMan 5 prints a ratio beside the standard error of its logarithm
        generic += [Method(ratio, np.log(shown), error, (), True), Method(stated, shown, error)]
    found = [
        *_of_counts(*map(number, COUNTS)),
        *_of_means(*map(number, MEANS)),
        *(replace(method, is_generic=True) for method in generic),
    ]
    return [m for m in found if m.is_estimable.any() and stated in (None, m.measure)]


def reproducing(options: list[Method], shown: Shown) -> tuple[Method | None, np.ndarray]:
    """The method that is closest to RevMan's figures, and the rows that it does not give."""
    gaps = {method: shown.gaps(method) for method in options}
    wrong = {method: gap > _TOLERANCE for method, gap in gaps.items()}
    ranked = sorted(options, key=lambda m: (wrong[m].sum(), round(gaps[m].mean(), 4)))
    best = next(iter(ranked), None)
    if best is None:
        return None, shown.rows
    if best.is_generic or wrong[best].any():
        # Some rows may have been entered as an estimate and its SE, among counts or means.
        for own in (m for m in ranked if m.roles and (shown.rows & ~wrong[m]).any()):
            for other in (m for m in ranked if m.is_generic and not wrong[m][wrong[own]].any()):
                if other.is_shown_as_ratio == own.is_shown_as_ratio:
                    effect, error = np.where(
                        wrong[own], (other.effect, other.error), (own.effect, own.error)
                    )
                    mixed = Method(own.measure, effect, error) if wrong[own].any() else own
                    return mixed, np.zeros_like(shown.rows)
    return best, wrong[best]


def _of_counts(a: np.ndarray, n_1: np.ndarray, c: np.ndarray, n_2: np.ndarray) -> Iterator[Method]:
    for is_swapped in (False, True):
        counts = (n_1 - a, n_1, n_2 - c, n_2) if is_swapped else (a, n_1, c, n_2)
        difference = counts[0] / n_1 - counts[2] / n_2
        is_valid = (a <= n_1) & (c <= n_2) & (n_1 * n_2 > 0)
        for code in ("OR", "RR", "RD", "Peto"):
            measure = "OR" if code == "Peto" else code
            effect, variance = (
                effects.from_log_rank(*effects.observed_minus_expected(*counts))
                if code == "Peto"
                else effects.from_counts(code, *counts)
            )
            # RevMan adds nothing to a difference, nor to the ratio of two risks of 1.
            if code == "RD":
                effect = difference
            elif code == "RR":
                effect = np.where((counts[0] == n_1) & (counts[2] == n_2), 0, effect)
            error = np.where(is_valid, np.sqrt(variance), np.nan)
            yield Method(measure, effect, error, COUNTS, code != "RD", code == "Peto", is_swapped)


def _of_means(*arms: np.ndarray) -> Iterator[Method]:
    n_1, mean_1, sd_1, n_2, mean_2, sd_2 = arms
    sd_1 = np.where((sd_1 > 0) & (sd_2 > 0), sd_1, np.nan)  # RevMan takes 0 for unknown
    effect, variance = effects.from_arms("MD", n_1, mean_1, sd_1**2, n_2, mean_2, sd_2**2)
    yield Method("MD", effect, np.sqrt(variance), MEANS)
    # Its Hedges' g has other approximations than metafor's (Deeks and Higgins 2010).
    n = n_1 + n_2
    pooled_sd = np.sqrt(((n_1 - 1) * sd_1**2 + (n_2 - 1) * sd_2**2) / (n - 2))
    g = effect / pooled_sd * (1 - 3 / (4 * n - 9))
    yield Method("SMD", g, np.sqrt(n / (n_1 * n_2) + g**2 / (2 * (n - 3.94))), MEANS)
