"""Words in and around a header that change what its numbers mean."""

import re
from statistics import NormalDist

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import cells, headers
from jarbes_py.studies.forms import packed
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.headers import key
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

_STATED_LEVEL = re.compile(r"(?<![\d.])(\d\d(?:\.\d+)?) ?% ?(?:CI|CrI|confidence|credible)", re.I)
_SPREADS = {"sd": "standard deviations", "se": "standard errors", "var": "variances"}
_CODES = set(headers.MEASURES.values())
_MEASURE_COLUMN = re.compile("measure|metric|type|statistic|scale|^sm$|^effect$|^estimate$")


def check_headers(reading: Reading) -> None:
    """Refuse a column whose header says that it holds something else than its role."""
    is_meta = "sc" in map(key, reading.headers.values())  # where Se is the experimental arm's s
    for role, header in reading.headers.items():
        quantity, _, arm = role.partition("_")
        said, words = headers.arm_words(header).quantities, set(headers.words(header))
        is_plain = quantity in ("events", "nonevents") and not packed.shape(reading.table[header])
        if is_plain and (words & {"%", "rate", "proportion"} or re.search(r"per.?\d", header)):
            raise InputError(
                f"{header!r} holds percentages or rates, to judge by its header, and rounding has "
                "lost the counts. Enter the number of people with the event, under a header that "
                "says only that."
            )
        if arm not in headers.ARMS:
            continue
        if quantity in ("mean", *_SPREADS) and words & {"median", "iqr", "range", "ci"}:
            raise InputError(
                f"{header!r} holds medians, ranges or intervals, to judge by its header, but "
                f"{role} needs a mean or its spread. Convert them, and rename the column."
            )
        other = said & _SPREADS.keys()
        if quantity in _SPREADS and other and quantity not in other and not is_meta:
            right = {
                f"{min(other)}_{r.partition('_')[2]}": name
                for r, name in reading.headers.items()
                if r.startswith(f"{quantity}_") and min(other) in headers.arm_words(name).quantities
            }
            raise InputError(
                f"{header!r} holds {_SPREADS[min(other)]}, to judge by its header, not "
                f"{_SPREADS[quantity]}. In its place give {as_option(right)}."
            )


def interval_quantile(reading: Reading) -> np.ndarray | float:
    """How many standard errors each limit lies from the estimate: 1.96, unless the table says."""
    level = _stated_level(reading)
    levels = reading.values.get("level", np.array([level]))
    levels = np.where(np.isnan(levels), level, np.where(levels < 1, 100 * levels, levels))
    distinct, position = np.unique(levels, return_inverse=True)
    if odd := [f"{x:g}%" for x in distinct if not 50 <= x < 100]:
        raise InputError(
            f"The level of the intervals is given as {listed(odd)}. Write it as in '90% CI'."
        )
    if (distinct != 95).any():
        shown = listed((f"{x:g}%" for x in distinct), "or")
        reading.notes.append(f"The limits were read as those of {shown} intervals.")
    return np.array([NormalDist().inv_cdf(0.5 + x / 200) for x in distinct])[position]


def _stated_level(reading: Reading) -> float:
    limits = [reading.headers[r] for r in ("lower", "upper", "interval") if r in reading.headers]
    levels = [level for level in map(headers.level, limits) if level]
    if len(levels) == 2 and levels[0] < 50 and sum(levels) == 100:  # as in 2.5% and 97.5%
        return levels[1] - levels[0]
    if not levels:
        # It may be in the estimate's header, in a title, or in a footnote among the labels.
        footnotes = reading.table.index[np.isnan(reading["lower"])][-20:]
        around = (*reading.headers.values(), reading.table.attrs.get("caption", ""), *footnotes)
        levels = [float(level) for level in _STATED_LEVEL.findall(" ".join(map(str, around)))]
    if len(set(levels)) > 1:
        raise InputError(
            f"The table gives its intervals as {listed(f'{x:g}%' for x in sorted(set(levels)))}. "
            f"Put the one right level in the headers {listed(map(repr, limits))}."
        )
    return levels[0] if levels else 95.0


def stated_measure(table: pd.DataFrame, asked: str | None) -> str | None:
    """The measure that a column such as "effect type" names. Several cannot be pooled unasked."""
    for name in table.columns:
        if table[name].dtype.kind not in "OU" or "outcome" in key(name):  # HR may be heart rate
            continue
        if not any(_measure(cell) in _CODES for cell in set(cells.texts(table[name].iloc[:10]))):
            continue
        codes = {_measure(cell) for cell in map(cells.text, table[name].unique()[:50]) if cell}
        known = codes & _CODES
        is_announced = _MEASURE_COLUMN.search(key(name)) and 2 * len(known) >= len(codes)
        if not (is_announced or (known == codes and len(known) > 1)):
            continue
        are_ratios = all(get_measure(code).is_ratio for code in known)
        if asked == "RATIO" and are_ratios:
            return asked
        if len(codes) > 1:
            anyway = 'To pool them all the same, give measure="RATIO".'
            anyway = anyway if are_ratios else "If you have converted them, remove that column."
            raise InputError(
                f"The column {name!r} shows that the effects are of different measures: "
                f"{listed(sorted(codes), most=8)}. Keep the rows of one measure. {anyway}"
            )
        if asked not in (None, *known):
            raise InputError(
                f"The column {name!r} says that the effects are {min(known)}, not the "
                f"{get_measure(asked).name} that measure={asked!r} asks for. Leave out measure=."
            )
        return min(known)
    return None


def _measure(cell: str) -> str:
    return headers.MEASURES.get(headers.stem(cell), cell)
