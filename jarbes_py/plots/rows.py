"""A plain forest plot: a row of intervals for each label, then any totals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from jarbes_py.plots import text
from jarbes_py.plots.forest import drawing
from jarbes_py.plots.forest.sheet import Column, Row, Series, Sheet, Total, as_text
from jarbes_py.plots.picture import Picture
from jarbes_py.studies import Measure

__all__ = ["Series", "Total", "as_text", "forest"]


def forest(
    labels: Sequence[str],
    series: Sequence[Series],
    measure: Measure,
    totals: Sequence[Total] = (),
    columns: Mapping[str, Sequence[str]] | None = None,
    heading: str = "Study",
    reference: float | None = None,
    ax: Axes | None = None,
    stacked: bool = True,
    no_effect: bool = True,
) -> Picture:
    """`columns` stand on the right; entries beyond the labels' are for the totals."""
    rows = [Row.STUDY] * len(labels)
    rows += [Row.PREDICTION if total.is_prediction else Row.POOLED for total in totals]
    blank = np.full((len(totals), 3), np.nan)
    sheet = Sheet(
        [*map(str, labels), *(total.name for total in totals)],
        rows,
        [
            replace(
                one,
                limits=np.vstack([one.limits, blank]),
                weights=None if one.weights is None else np.r_[one.weights, blank[:, 0]],
            )
            for one in series
        ],
        measure,
        dict(enumerate(totals, len(labels))),
        [
            Column(
                title,
                [*cells, *[""] * (len(rows) - len(cells))],
                align="bracket" if any("[" in cell for cell in cells) else "right",
            )
            for title, cells in (columns or {}).items()
        ],
        heading=text.wrap(heading, 20, 1, True, 1)[0],
        reference=reference,
        stacked=stacked,
        no_effect=no_effect,
    )
    return drawing.draw(sheet, ax)
