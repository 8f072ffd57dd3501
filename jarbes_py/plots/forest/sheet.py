"""What any forest plot is made of: rows of intervals, with columns of text beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from jarbes_py.plots import style
from jarbes_py.plots.options import ForestOptions
from jarbes_py.studies import Measure
from jarbes_py.support.wording import number


class Row(StrEnum):
    SUBGROUP = "subgroup"  # Its heading.
    STUDY = "study"
    SUBTOTAL = "subtotal"
    NOTE = "note"
    POOLED = "pooled"
    PREDICTION = "prediction"

    @property
    def is_bold(self) -> bool:
        return self in (Row.SUBGROUP, Row.SUBTOTAL, Row.POOLED)

    @property
    def spans(self) -> bool:
        """Whether its label may run across the columns."""
        return self in (Row.SUBGROUP, Row.NOTE)


@dataclass(frozen=True)
class Series:
    name: str
    limits: np.ndarray  # Shaped (row, 3): estimate, lower and upper, on the analysis scale.
    colour: str = style.BLUE
    marker: str = "o"
    weights: Any = None  # If given, the markers' areas follow them.
    is_hollow: bool = False


@dataclass(frozen=True)
class Total:
    """A diamond, or a bar for a prediction."""

    name: str
    limits: np.ndarray
    colour: str = style.BLUE
    is_prediction: bool = False


@dataclass(frozen=True)
class Column:
    heading: str  # A line break may divide it.
    cells: Sequence[str]  # One for each row.
    is_left: bool = False  # Of the plot.
    group: str = ""  # A heading that neighbours share.
    align: str = "right"  # Or "left", "center", or "bracket" for estimates with intervals.
    discs: Mapping[str, str] = field(default_factory=dict)  # The colour behind each symbol.

    @property
    def name(self) -> str:
        heading = self.heading.replace("\n", " ")
        return f"{self.group}: {heading}" if self.group else heading


@dataclass(frozen=True)
class Sheet:
    labels: Sequence[str]
    rows: Sequence[Row]
    series: Sequence[Series]
    measure: Measure
    totals: Mapping[int, Total] = field(default_factory=dict)  # By row.
    columns: Sequence[Column] = ()
    parts: Mapping[int, np.ndarray] = field(default_factory=dict)  # The effects behind a row.
    lines: Sequence[str] = ()  # Below the axis.
    heading: str = "Study"
    reference: float | None = None  # Where a dotted line stands.
    stacked: bool = True  # Whether each series has its own line within a row.
    no_effect: bool = True
    options: ForestOptions = ForestOptions()


def at_bracket(cell: str) -> tuple[str, str]:
    """An estimate and its interval."""
    estimate, bracket, interval = cell.partition("[")
    return estimate.rstrip(), bracket + interval


def as_text(measure: Measure, limits: np.ndarray) -> list[str]:
    """Estimates with their intervals, all with the same decimals where that reads well."""
    values = measure.natural(np.atleast_2d(limits).astype(float))
    widths = values[:, 2] - values[:, 1]
    widths = widths[np.isfinite(widths) & (widths > 0)]
    # Two digits of a typical interval's width, and within reason one of the narrowest's.
    typical, narrowest = (
        np.floor(np.log10(np.quantile(widths, [0.5, 0]))) if widths.size else (0, 0)
    )
    decimals = int(np.clip(np.clip(-narrowest, 1 - typical, 3 - typical), 0, 12))
    decimals = max(decimals, 2 * (measure.is_transformed or measure.code == "SMD"))

    def written(x: float) -> str:
        if measure.is_transformed and measure.code != "COR" and 0 < x < 0.5 * 10**-decimals:
            return f"{x:.1g}"  # A ratio or a proportion is never 0.
        if measure.is_ratio and 100 <= x < 1e6 and decimals == 2:
            return f"{x:.0f}"
        return f"{x:z.{decimals}f}" if abs(x) < 1e6 and decimals < 7 else number(x)

    return [
        "" if np.isnan(row[0]) else "{} [{}, {}]".format(*map(written, row)).replace("-", "−")
        for row in values
    ]
