"""The forest plot of a review: `entries` orders its rows, `columns` words them, `layout` fits them
to the page, and `drawing` draws them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from jarbes_py.plots import style
from jarbes_py.plots.forest import columns, drawing, layout
from jarbes_py.plots.forest.entries import LIMITS, entries, limits_of
from jarbes_py.plots.forest.sheet import Row, Series, Sheet, Total
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.picture import Picture
from jarbes_py.plots.review import Review

_MARKS = "Risk of bias: + low, ? unclear, − high."


def table(review: Review, options: ForestOptions) -> pd.DataFrame:
    """A row for each one drawn: its numbers on the analysis scale, then its cells as printed."""
    found, sheet = _fitted(review, options)
    printed = {
        column.name + " (printed)" * (column.name in found): column.cells
        for column in sheet.columns
    }
    found = found.drop(columns=["members", "parts"]).assign(**printed)
    notes = pd.DataFrame({"row": Row.NOTE}, pd.Index(review.lines, name=found.index.name))
    found = pd.concat([found, notes]) if review.lines else found
    return found.fillna(dict.fromkeys(printed, "")).astype({"row": str})


def draw(review: Review, options: ForestOptions, ax: Axes | None = None) -> Picture:
    found, sheet = _fitted(review, options)
    notes = [*review.notes, *[_MARKS] * ("rating" in found)]
    if sheet.parts:
        notes.append(
            "A study's square is the average of its effects, weighted by their precision; "
            "the grey ticks are the effects themselves."
        )
    return style.finish(
        drawing.draw(sheet, ax), notes + style.left_out(review.studies.left_out), ax
    )


def _fitted(review: Review, options: ForestOptions) -> tuple[pd.DataFrame, Sheet]:
    options.check(review.studies)
    for found, sheet in _ever_narrower(review, options):
        if layout.fit(sheet):
            return found, sheet
    raise drawing.too_narrow(options)


def _ever_narrower(review: Review, options: ForestOptions) -> Iterator[tuple[pd.DataFrame, Sheet]]:
    """The sheet that was asked for, and then with less and less of what it has by default."""
    found = entries(review, options)
    yield found, _sheet(review, found, options)
    found = found.drop(columns=[name for name in found if name.startswith("theta")])
    yield found, _sheet(review, found, options)
    options = replace(options, data=False)
    yield found, _sheet(review, found, options)
    found = found.drop(columns=["weight", "p_biased", "anchor"], errors="ignore")
    yield found, _sheet(review, found, options)


def _sheet(review: Review, found: pd.DataFrame, options: ForestOptions) -> Sheet:
    rows, limits = list(map(Row, found["row"])), found[LIMITS].to_numpy(float)
    is_study = (found["row"] == Row.STUDY).to_numpy()
    weights = found["weight"] if "weight" in found else found["seTE"] ** -2.0
    reported = np.where(is_study[:, None], limits, np.nan)
    series = [Series("Reported", reported, style.INK, "s", weights.where(is_study).to_numpy())]
    if "theta_bias" in found:
        with_bias = limits_of(found, "theta_bias")
        series.append(Series("Model estimate, with bias", with_bias, style.ORANGE, "^"))
    if "theta" in found:
        name = "Model estimate" + ", without bias" * ("theta_bias" in found)
        series.append(Series(name, limits_of(found, "theta"), is_hollow=options.greyscale))
    totals = {
        place: Total(label, limits[place], is_prediction=row == Row.PREDICTION)
        for place, (label, row) in enumerate(zip(found.index, rows, strict=True))
        if row != Row.STUDY and not np.isnan(limits[place, 0])
    }
    return Sheet(
        list(found.index),
        rows,
        series,
        review.measure,
        totals,
        columns.of(review, found, options),
        {place: x for place, x in enumerate(found["parts"]) if isinstance(x, np.ndarray)},
        review.lines,
        heading="Study or subgroup" if review.subgroups else "Study",
        reference=None if review.pooled is None else review.pooled[0],
        options=options,
    )
