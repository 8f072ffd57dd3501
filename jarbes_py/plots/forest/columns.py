"""The columns of text in a review's forest plot."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.plots import text
from jarbes_py.plots.forest.entries import LIMITS, limits_of
from jarbes_py.plots.forest.sheet import Column, Row, as_text
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.review import Review
from jarbes_py.studies.cells import texts

# The review's own numbers. The first set that the table has is shown.
_OWN = (
    {"events": "Events", "n": "Total"},
    {"events": "Events", "time": "Time"},
    {"mean": "Mean", "sd": "SD", "n": "Total"},
    {"n": "Total"},
)
_ADDED_UP = ("events", "n", "time")
_SYMBOLS = {"low": "+", "unclear": "?", "high": "−"}
_COLOURS = {"+": "#7FD6B8", "?": "#F7E967", "−": "#F09A6B"}
_GREYS = {"+": "#FFFFFF", "?": "#DDDDDD", "−": "#AAAAAA"}
_WIDEST_CELL = 14  # Ems.


def of(review: Review, found: pd.DataFrame, options: ForestOptions) -> list[Column]:
    is_merged = bool(review.nesting) and not options.each_effect
    columns = [_extra(review, found, *pair) for pair in options.extra_columns.items()]
    if options.data and is_merged:
        counts = [f"{len(places):,}" if places else "" for places in found["members"]]
        columns.append(Column("Effects", counts, is_left=True))
    elif options.data:
        columns += _own_numbers(review, found, options)
    columns += _estimates(review, found)
    if "weight" in found:
        columns.append(Column("Weight", _cells(found["weight"], _percent)))
    if "p_biased" in found:
        columns.append(
            Column("P(bias)", list(map(_chance, found["p_biased"], found["anchor"], strict=True)))
        )
    if "rating" in found:
        symbols = [_SYMBOLS.get(rating, "") for rating in found["rating"]]
        discs = _GREYS if options.greyscale else _COLOURS
        columns.append(Column("Risk\nof bias", symbols, align="center", discs=discs))
    return columns


def _cells(values: Any, write: Callable[[float], str]) -> list[str]:
    return ["" if pd.isna(value) else write(value).replace("-", "−") for value in values]


def _percent(weight: float) -> str:
    return "<0.1%" if 0 < weight < 0.05 else f"{weight:z.1f}%"


def _chance(probability: float, anchor: Any) -> str:
    if pd.isna(probability):
        return ""
    if anchor:
        return f"{probability:.0f} assumed"
    return (
        "<0.01" if probability < 0.005 else ">0.99" if probability > 0.995 else f"{probability:.2f}"
    )


def _writer(values: np.ndarray, comma: str = "") -> Callable[[float], str]:
    """As many decimals as the numbers were given with, or else three digits of a typical one."""
    known = values[np.isfinite(values) & (values != 0)]
    typical = np.median(np.abs(known)) if known.size else 1
    most = int(np.clip(3 - np.floor(np.log10(typical)), 0, 10))
    given = (d for d in range(most + 1) if np.allclose(known.round(d), known, 1e-9, 0))
    decimals = next(given, max(most - 1, 0))
    return lambda value: f"{value:z{comma}.{decimals}f}"


def _own_numbers(review: Review, found: pd.DataFrame, options: ForestOptions) -> Iterator[Column]:
    table = review.studies.table.select_dtypes("number")
    # A bare n may be anything, unless the effects came from it.
    table = table[[name for name in table if "_" in str(name) or name in review.studies.columns]]
    variances = table.filter(regex="^var_")
    table = table.assign(**{f"sd_{name[4:]}": variances[name] ** 0.5 for name in variances})
    treat, control = (_cut(arm) for arm in options.arms or ("Treatment", "Control"))
    for arms in ({"_treat": treat, "_control": control}, {"": ""}):
        roles = next((own for own in _OWN if all(r + a in table for r in own for a in arms)), {})
        for arm, group in arms.items():
            for role, heading in roles.items():
                values = table[role + arm].to_numpy(float)
                # A study's effects may share their people, who must not be counted twice.
                has_total = role in _ADDED_UP and not review.nesting
                shown = [
                    values[places].sum() if places and (row == Row.STUDY or has_total) else np.nan
                    for row, places in zip(found["row"], found["members"], strict=True)
                ]
                yield Column(heading, _cells(shown, _writer(values, ",")), True, group)


def _cut(words: Any) -> str:
    return text.wrap(str(words), _WIDEST_CELL, 1, True, most=1)[0]


def _extra(review: Review, found: pd.DataFrame, name: str, heading: str) -> Column:
    column = review.studies.table[name]
    is_number = column.dtype.kind in "iuf"
    if is_number:
        values = column.to_numpy(float, na_value=np.nan)
        written = _cells(values, _writer(values))
    else:
        written = texts(column)
    cells = [
        _cut("; ".join(dict.fromkeys(filter(None, (written[place] for place in places)))))
        if row == Row.STUDY
        else ""
        for row, places in zip(found["row"], found["members"], strict=True)
    ]
    heading = "\n".join(text.wrap(heading, 0.7 * _WIDEST_CELL, 1, True, most=2))
    return Column(heading, cells, is_left=True, align="right" if is_number else "left")


def _estimates(review: Review, found: pd.DataFrame) -> list[Column]:
    """What was reported, and the totals. Beside a model's estimates, the totals go under those."""
    rows, limits = found["row"].to_numpy(), found[LIMITS].to_numpy(float)
    modelled = limits_of(found, "theta") if "theta" in found else np.empty((0, 3))
    written = as_text(review.measure, np.vstack([limits, modelled]))
    cells = [
        cell[cell.find("[") :]
        if row == Row.PREDICTION
        else cell or "Not estimable" * (not row.spans)
        for row, cell in zip(map(Row, rows), written, strict=False)
    ]
    if not len(modelled):
        name = "\n".join(text.wrap(review.measure.name.capitalize(), 10, 1, True))
        return [
            Column(
                f"{name}\n[95% {'interval' if review.is_bayesian else 'CI'}]",
                cells,
                align="bracket",
            )
        ]
    is_study = rows == Row.STUDY
    return [
        Column("Reported\n[95% CI]", np.where(is_study, cells, "").tolist(), align="bracket"),
        Column(
            "Model estimate\n[95% CrI]",
            np.where(is_study, written[len(rows) :], cells).tolist(),
            align="bracket",
        ),
    ]
