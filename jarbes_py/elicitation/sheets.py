"""The sheet on which assessors write their judgements, blank and filled in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import Measure, Source, Studies, cells, get_measure, load_studies
from jarbes_py.studies.problems import Problems
from jarbes_py.studies.tables import load_table

SCOPES, FORMS = ("internal", "external"), ("additive", "proportional")
KEYS = ["study", "assessor", "scope", "bias", "form"]
_BIASES = [
    *(
        ("internal", x, "additive")
        for x in ("selection", "confounding", "exposure", "attrition", "outcome")
    ),
    ("internal", "other", "proportional"),
    *(("external", x, "proportional") for x in ("population", "exposure", "outcome", "follow_up")),
]


def elicitation_sheet(
    studies: Source, assessors: Sequence[str] = ("Assessor 1",), **reading: Any
) -> pd.DataFrame:
    """A sheet with a row for each study, assessor and usual bias, and limits to fill in."""
    labels = load_studies(studies, **reading).table.index
    names = [assessors] if isinstance(assessors, str) else assessors
    rows = [(study, name, *bias) for name in names for study in labels for bias in _BIASES]
    return pd.DataFrame(rows, columns=KEYS).assign(lower=np.nan, upper=np.nan)


def read_judgements(source: Any, studies: Studies) -> pd.DataFrame:
    """The rows that hold an interval, checked, with its `mean` and `sd` on the additive scale."""
    columns = [*KEYS, "lower", "upper"]
    table = load_table(source, None, None, columns, KEYS)
    table.columns = [str(name).strip().lower() for name in table]
    if lacking := [name for name in columns if list(table).count(name) != 1]:
        raise InputError(
            f"The elicitations need exactly one column named {', '.join(lacking)}. "
            "jb.elicitation_sheet() gives the layout."
        )
    keys = pd.DataFrame({name: cells.texts(table[name].fillna("")) for name in KEYS}, dtype=str)
    keys[["scope", "bias", "form"]] = keys[["scope", "bias", "form"]].map(str.lower)
    problems = Problems([f"{s}, assessor {a}, {c} {b}" for s, a, c, b, _ in keys.to_numpy()])
    for name in ("lower", "upper"):
        keys[name], unreadable = cells.numbers(table[name])
        problems.flag(unreadable | np.isinf(keys[name]), f"{name} is not a finite number")
    measure = get_measure(studies.measure)
    filled = keys[["lower", "upper"]].notna().any(axis=1)
    _check(keys, filled, studies, measure, problems)
    keys = keys[filled & keys["study"].isin(studies.table.index)]
    if keys.empty:
        raise InputError("The elicitations hold no interval. Fill in lower and upper.")
    limits = keys[["lower", "upper"]].to_numpy()
    with np.errstate(all="ignore"):  # Each form is taken only where it applies.
        limits = np.where(keys[["form"]] == "additive", measure.analysis(limits), np.log(limits))
    # A 67% interval is the mean plus or minus one SD.
    return keys.assign(mean=limits.mean(axis=1), sd=np.diff(limits)[:, 0] / 2)


def _check(
    rows: pd.DataFrame, filled: pd.Series, studies: Studies, measure: Measure, problems: Problems
) -> None:
    lower, upper = rows["lower"].to_numpy(), rows["upper"].to_numpy()
    additive, known = rows["form"] == "additive", [*studies.table.index, *studies.left_out]
    faults = {
        "study is not among the studies; spell it as there": ~rows["study"].isin(known),
        "assessor is empty": rows["assessor"] == "",
        "scope must be internal or external": ~rows["scope"].isin(SCOPES),
        "form must be additive or proportional": ~rows["form"].isin(FORMS),
        "give both lower and upper, or neither": np.isnan(lower) != np.isnan(upper),
        "lower ({}) is above upper ({}); swap them": lower > upper,
        "the row is repeated; keep one": rows[filled]
        .duplicated(KEYS)
        .reindex(rows.index, fill_value=False),
        "lower ({}) and upper ({}) are multipliers, so must be above 0, with 1 for no bias": (
            (~additive | measure.is_ratio) & (np.minimum(lower, upper) <= 0)
        ),
        "lower ({}) and upper ({}) are correlations, so must lie between -1 and 1": (
            additive & (measure.code == "COR") & (np.maximum(abs(lower), abs(upper)) >= 1)
        ),
        "an additive bias is not defined for proportions": additive & (measure.code == "PLO"),
    }
    for message, where in faults.items():
        problems.flag((filled & where).to_numpy(), message, lower, upper)
    problems.raise_any()
