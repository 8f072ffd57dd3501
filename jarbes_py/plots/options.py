"""What a user can ask of a forest plot. The command line reads this without loading matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import Measure, Studies, get_measure, groupings
from jarbes_py.support.files import PathLike
from jarbes_py.support.wording import listed

PAGE = "{page}"
FORMATS = ("png", "svg", "pdf", "tif", "tiff")
WIDTHS = {"single": 89, "double": 183}  # A journal's columns, in mm.
ORDERS = ("effect", "weight", "precision", "study")
_SAVED = "A saved fit has only the columns that it uses and those named in keep_columns."
_SMALLEST, _WIDEST = 80, 1000


@dataclass(frozen=True)
class ForestOptions:
    favours: Annotated[
        tuple[str, str] | None, "What the left and the right of the forest plot favour."
    ] = None
    sort: Annotated[
        str | None,
        "Order the studies by a column, or by effect, weight, precision or study. "
        "A minus sign before it reverses the order.",
    ] = None
    extra: Annotated[list[str] | None, "A column of the table to show. Repeatable."] = None
    arms: Annotated[tuple[str, str] | None, "The headings of the treated and control arms."] = None
    data: Annotated[bool, "Show the review's own numbers, such as events and totals."] = True
    estimates: Annotated[bool, "Show the model's estimate of each study."] = True
    risk_of_bias: Annotated[
        str | None, "A column of risk-of-bias judgements to mark. By default, the fit's own."
    ] = None
    marks: Annotated[bool, "Mark each study's risk of bias, where it was rated."] = True
    each_effect: Annotated[bool, "Give each of a study's several effects its own row."] = False
    xlim: Annotated[tuple[float, float] | None, "The ends of the axis, as reported."] = None
    ticks: Annotated[list[float] | None, "The ticks of the axis, such as 0.1,1,10."] = None
    width: Annotated[
        str | float | None, "A journal's single (89 mm) or double (183 mm) column, or millimetres."
    ] = None
    height: Annotated[float, "The most that a page may measure, in millimetres, or inf."] = 230
    stripes: Annotated[bool, "Shade every second row."] = True
    greyscale: Annotated[bool, "Draw without colour."] = False

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @property
    def extra_columns(self) -> dict[str, str]:
        """Each column's heading, by its name in the table."""
        extra: Any = [self.extra] if isinstance(self.extra, str) else self.extra
        if isinstance(extra, Mapping):
            return {name: str(heading) for name, heading in extra.items()}
        return {name: _capital(str(name)) for name in ([] if extra is None else extra)}

    @property
    def millimetres(self) -> float | None:
        if self.width is None:
            return None
        width = _numbers(WIDTHS.get(str(self.width), self.width))
        if width.shape or not _SMALLEST <= width <= _WIDEST:
            raise InputError(
                f"width must be 'single', 'double', or from {_SMALLEST} to {_WIDEST} millimetres, "
                f"not {self.width!r}."
            )
        return float(width)

    def check(self, studies: Studies) -> None:
        """Refuse what cannot be drawn. The command line does so before it samples."""
        measure, columns = get_measure(studies.measure), list(studies.table.columns)
        for name, example in (("favours", "('drug', 'placebo')"), ("arms", "('Drug', 'Placebo')")):
            pair = getattr(self, name)
            is_pair = isinstance(pair, Sequence) and not isinstance(pair, str) and len(pair) == 2
            if pair is not None and not is_pair:
                raise InputError(f"{name} takes two names, such as {example}, not {pair!r}.")
        if self.favours and not measure.has_no_effect:
            raise InputError(f"A {measure.name} favours neither side. Leave out favours.")
        if self.sort is not None and str(self.sort).removeprefix("-") not in (*ORDERS, *columns):
            choices = listed(map(repr, [*ORDERS, *columns]), "or", 40)
            raise InputError(f"Cannot sort by {self.sort!r}. Choose {choices}. {_SAVED}")
        if unknown := [name for name in self.extra_columns if name not in columns]:
            raise InputError(
                f"extra names {unknown[0]!r}, which is not a column. "
                f"The table has {listed(map(repr, columns), most=40)}. {_SAVED}"
            )
        height = _numbers(self.height)
        if height.shape or not height >= _SMALLEST:
            raise InputError(
                f"height must be {_SMALLEST} millimetres or more, not {self.height!r}."
            )
        _ = self.millimetres, groupings.ratings(studies, self.risk_of_bias or False)
        self._check_axis(measure)

    def _check_axis(self, measure: Measure) -> None:
        for name in ("xlim", "ticks"):
            if (given := getattr(self, name)) is None:
                continue
            values = _numbers(given)
            with np.errstate(all="ignore"):
                possible = np.isfinite(measure.analysis(values))
            if measure.is_transformed and not measure.is_ratio:  # Its bounds can be drawn.
                possible |= np.isin(values, measure.natural(np.array([-np.inf, np.inf])))
            if values.ndim != 1 or not values.size or not possible.all():
                raise InputError(
                    f"{name} must list values that the {measure.name} can take, not {given!r}."
                )
        if self.xlim is not None:
            ends, ticks = _numbers(self.xlim), _numbers([] if self.ticks is None else self.ticks)
            if len(ends) != 2 or ends[0] >= ends[1]:
                raise InputError(f"xlim takes a lower and a higher value, not {self.xlim!r}.")
            if ((ticks < ends[0]) | (ticks > ends[1])).any():
                raise InputError(f"The ticks {self.ticks!r} must lie within xlim, {self.xlim!r}.")


def _numbers(given: Any) -> np.ndarray:
    try:
        return np.asarray(given, float)
    except TypeError, ValueError:
        return np.array(np.nan)


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]


def image_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FORMATS:
        raise InputError(
            f"Cannot tell the format of {path}. End its name with .png, .svg, .pdf or .tiff."
        )
    return suffix
