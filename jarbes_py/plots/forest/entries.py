"""The rows of a review's forest plot, in order, with their numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.plots.forest.sheet import Row
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.review import Review
from jarbes_py.studies import groupings
from jarbes_py.studies.effects import Z_95

LIMITS = ["TE", "lower", "upper"]


def limits_of(found: pd.DataFrame, name: str) -> np.ndarray:
    return found[[name, f"{name}_lower", f"{name}_upper"]].to_numpy(float)


def entries(review: Review, options: ForestOptions) -> pd.DataFrame:
    """`members` holds the places, in the table of studies, of the rows behind each entry."""
    found = _effects(review, options)
    if review.nesting and not options.each_effect:
        found = _by_study(review, found)
    found.insert(2, "lower", found["TE"] - Z_95 * found["seTE"])
    found.insert(3, "upper", found["TE"] + Z_95 * found["seTE"])
    found.insert(0, "row", Row.STUDY)
    if not options.estimates:
        found = found.drop(columns=[name for name in found if name.startswith("theta")])
    found = _sorted(review, found, options.sort)

    blocks = _in_subgroups(review, found) if review.subgroups else [found]
    if review.pooled is not None:
        blocks.append(_total(review.pooled_name, Row.POOLED, review.pooled, found))
    if review.prediction is not None:
        blocks.append(_entry("Prediction interval", Row.PREDICTION, review.prediction))
    return pd.concat(blocks).rename_axis("study")


def _effects(review: Review, options: ForestOptions) -> pd.DataFrame:
    found = review.effects
    if review.modelled is not None:
        found = found.join(review.modelled)
    if review.weights is not None:
        found["weight"] = review.weights
    if review.subgroups:
        found["subgroup"] = pd.Series(review.subgroups)
    if options.marks:
        own = None if options.risk_of_bias else review.ratings
        if ratings := own or groupings.ratings(review.studies, options.risk_of_bias):
            found["rating"] = pd.Series(ratings)
    return found.assign(members=[[place] for place in range(len(found))], parts=None)


def _by_study(review: Review, effects: pd.DataFrame) -> pd.DataFrame:
    """One entry for each study, or for each part of one that subgroups divide."""
    names = pd.Index([review.nesting.get(label, label) for label in effects.index])
    keys = [names, *([effects["subgroup"]] if review.subgroups else [])]
    groups = effects.groupby(keys, sort=False, dropna=False)
    found = pd.DataFrame(
        [_merged(rows, review.sampling_correlation) for _, rows in groups],
        [key[0] for key, _ in groups],
    )
    if review.modelled_studies is not None:
        found = found.join(review.modelled_studies.drop(found.index[found.index.duplicated()]))
    return found


def _merged(rows: pd.DataFrame, correlation: float) -> dict[str, Any]:
    entry: dict[str, Any] = {"TE": np.nan, "seTE": np.nan, "parts": None}
    known = rows[rows["TE"].notna()]
    if len(known):
        y, se = known["TE"].to_numpy(), known["seTE"].to_numpy()
        weights = se**-2 / np.sum(se**-2)
        errors = weights * se
        variance = correlation * errors.sum() ** 2 + (1 - correlation) * errors @ errors
        entry = {"TE": weights @ y, "seTE": variance**0.5, "parts": y if len(y) > 1 else None}
    first = (known if len(known) else rows).iloc[0]
    entry |= {name: first[name] for name in ("p_biased", "anchor", "subgroup") if name in rows}
    if "weight" in rows:
        entry["weight"] = rows["weight"].sum(min_count=1)
    if "rating" in rows:
        entry["rating"] = groupings.overall_rating(list(rows["rating"].fillna("")))
    return entry | {"members": _members(rows)}


def _members(rows: pd.DataFrame) -> list[int]:
    return [place for places in rows["members"] for place in places]


def _sorted(review: Review, found: pd.DataFrame, sort: str | None) -> pd.DataFrame:
    if sort is None:
        return found
    table = review.studies.table
    name = sort if sort in table else sort.removeprefix("-")
    if name in table:
        key = table[name].iloc[[places[0] for places in found["members"]]]
    elif name == "study":
        key = found.index.to_series()
    elif name == "effect":
        key = found["TE"]
    else:
        key = found["weight"] if name in found else -found["seTE"]
    key = key.reset_index(drop=True)
    if key.dtype.kind == "O" and not isinstance(key.dtype, pd.CategoricalDtype):
        key = key.map(_natural, na_action="ignore")
    return found.iloc[key.sort_values(ascending=name == sort, kind="stable").index]


def _natural(cell: Any) -> str:
    """A key under which "Study 2" comes before "study 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(cell).casefold())


def _in_subgroups(review: Review, found: pd.DataFrame) -> list[pd.DataFrame]:
    blocks = []
    for name in dict.fromkeys([*review.subtotals, *found["subgroup"]]):
        own = found[found["subgroup"] == name]
        heading = name if re.search(r"[^\W\d]", name) else f"Subgroup {name}"
        block = [_entry(heading, Row.SUBGROUP), own]
        if name in review.subtotals:
            block.append(_total("Subtotal", Row.SUBTOTAL, review.subtotals[name], own))
        if line := review.subgroup_lines.get(name):
            block.append(_entry(line, Row.NOTE))
        blocks += [part.assign(subgroup=name) for part in block]
    return [found.iloc[:0], *blocks]


def _total(label: str, row: Row, limits: Any, studies: pd.DataFrame) -> pd.DataFrame:
    entry = _entry(label, row, limits).assign(members=[_members(studies)])
    if "weight" in studies:
        entry["weight"] = studies["weight"].sum(min_count=1)
    return entry


def _entry(label: str, row: Row, limits: Any = None) -> pd.DataFrame:
    numbers = dict(zip(LIMITS, [np.nan] * 3 if limits is None else limits, strict=True))
    return pd.DataFrame({"row": row, **numbers, "members": [[]]}, [str(label)])
