"""Rows that sum up the others. Both the label and the values must say so."""

import re

import numpy as np

from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.labels import YEAR

_TELLING = (
    "totals?|sub-?totals?|sum|overall|pooled|combined|summary|average|mean|all|fixed|common"
    "|random|model|prediction|predictive|subgroup|meta-?analysis|diamond"
)
_OTHERS = (
    "grand|effects?|estimates?|results?|studies|trials|interval|size|weighted|for|of|ci|es|[rfe]e"
    "|i|v|iv|m|h|mh|d|l|dl|reml|ml|peto|or|rr|hr|rd|md|smd|wmd|odds|risk|hazard|ratio|difference"
)
_HINT = re.compile(rf"\b({_TELLING})\b", re.IGNORECASE)
_BLANK = re.compile(r"row \d+")
_ONLY_SUMMARY = re.compile(
    rf"(\W*\b({_TELLING}|{_OTHERS})\b)+\W*(\(.*|[\d.]+ ?%.*)?", re.IGNORECASE
)
_ADDED_UP = ("n", "events", "time")
_MOST_CHECKED = 5000


def summary_rows(reading: Reading, effect: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Mark the totals and pooled results. A label that can be nothing else may not be a study's."""
    labels, usable = reading.table.index, np.isfinite(effect + error)
    # Such rows stand at the ends of a long table, and searching all of it would be slow.
    rows = np.arange(len(labels))
    searched = rows if len(rows) <= _MOST_CHECKED else np.r_[rows[:100], rows[-100:]]
    named = dict(zip(searched.tolist(), labels[searched], strict=True))
    blank = [row for row, label in named.items() if _BLANK.fullmatch(label)]
    suspects = [
        row for row, label in named.items() if _HINT.search(label) and not YEAR.search(label)
    ]
    suspects = sorted(suspects + (blank if 2 * len(blank) < len(named) else []))
    found, is_study = np.zeros(len(labels), dtype=bool), usable.copy()
    is_study[suspects] = False
    for row in suspects:
        label = re.sub(r" \(\d+\)$", "", labels[row])
        is_summary = len(label) < 200 and bool(_ONLY_SUMMARY.fullmatch(label))
        is_name = label.isalpha()
        if not usable[row]:
            found[row] = is_summary and not (is_name and label.isupper())
            continue
        start = rows[:row][found[:row]].max(initial=-1)
        end = next((later for later in suspects if later > row), len(rows))
        spans = (rows >= 0, (start < rows) & (rows < row), (row < rows) & (rows < end))
        slack = 3 if is_summary and not (is_name and label.isupper()) else 1
        found[row] = any(
            _sums_up(reading, effect, error, row, is_study & span, slack) for span in spans
        )
        if is_summary and not is_name and not found[row] and is_study.any():
            found[row] = effect[is_study].min() <= effect[row] <= effect[is_study].max()
            if not found[row]:
                reading.problems.add(
                    row, "it is labelled as a summary, but does not sum up the other rows"
                )
        elif is_summary and not found[row]:
            reading.notes.append(f"{label} was kept as a study, as it does not sum up the others.")
        is_study[row] = not found[row]
    return found


def _sums_up(
    reading: Reading, effect: np.ndarray, error: np.ndarray, row: int, of: np.ndarray, slack: float
) -> bool:
    if of.sum() < (1 if slack > 1 else 2):
        return False
    values = reading.values
    if all(np.isclose(column[row], column[of].mean(), 0.01) for column in values.values()):
        return slack > 1
    if sizes := [v for role, v in reading.kept.items() if role.split("_")[0] in _ADDED_UP]:
        return all(np.isclose(size[row], size[of].sum(), 0.01 * slack**2) for size in sizes)
    (fixed, least), (random, most) = _pooled(effect[of], error[of] ** 2)
    margin, times = 0.3 * slack * most, 1 + 0.25 * slack
    is_central = min(fixed, random) - margin <= effect[row] <= max(fixed, random) + margin
    return bool(is_central and least / times <= error[row] <= most * times)


def _pooled(effect: np.ndarray, variance: np.ndarray) -> list[tuple[float, float]]:
    """The common-effect and the DerSimonian-Laird estimate, each with its standard error."""
    weight = 1 / variance
    excess = weight @ (effect - np.average(effect, weights=weight)) ** 2 - (len(effect) - 1)
    tau2 = excess / (weight.sum() - weight @ weight / weight.sum()) if len(effect) > 1 else 0
    weights = (weight, 1 / (variance + max(tau2, 0)))
    return [(w @ effect / w.sum(), w.sum() ** -0.5) for w in weights]
