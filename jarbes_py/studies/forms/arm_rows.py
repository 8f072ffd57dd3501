"""A table with a row for each arm, turned into one with a row for each study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.cells import texts
from jarbes_py.studies.forms import packed
from jarbes_py.studies.forms.candidates import quantities_in
from jarbes_py.studies.headers import ARM_OF, ARMS, key
from jarbes_py.studies.labels import find_labels
from jarbes_py.studies.problems import Problems

_ARM_COLUMNS = (
    *("arm", "armname", "studyarm", "treatmentarm", "group", "treatmentgroup", "condition"),
    *("treatment", "treat", "trt", "treated", "intervention", "allocation"),
)
_CODED = ({"0", "1"}, {"False", "True"}, {"no", "yes"})
_METAFOR = {"xi": "events", "ni": "n", "mi": "mean", "sdi": "sd", "ti": "time"}
_SPREADS = {"sd", "se", "var"}


def one_row_a_study(
    table: pd.DataFrame, given: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, str]] | None:
    """The wider table and the roles of its columns, or None if the rows are not arms."""
    column = given.get("arm") or _arm_column(table)
    if column is None:
        return None
    data = _arm_data(table.drop(columns=column), given)
    has_data = {"events", "n"} <= data.keys() or {"events", "time"} <= data.keys()
    has_data |= "mean" in data and bool(_SPREADS & data.keys())
    if has_data and "arm" not in given and _has_comparisons(table, given):
        return None
    vague = next((name for name in table if key(name) in headers.VAGUE_EFFECTS), None)
    is_doubtful = vague and "TE" not in given and key(column) in _ARM_COLUMNS
    if not (has_data or "arm" in given or is_doubtful):
        return None

    table = table[table[[column, *data.values()]].notna().any(axis=1)]  # not titles or footnotes
    table, studies = _studies(table, given.get("study"), [column, *data.values()])
    arms = np.array(_arms(table[column]))
    if "arm" not in given and (not studies.duplicated().any() or table[column].nunique() < 2):
        return None
    if not has_data:
        is_paired = studies.duplicated(keep=False).all()
        if "arm" in given or (
            is_paired and studies[arms == "control"].nunique() == studies.nunique()
        ):
            raise InputError(
                f"{column!r} shows that each row is one arm, not a comparison of two. Such a table "
                "needs the columns events and n; events and time; or mean with n and sd, or with "
                f"se. Rename them so. If each row is a comparison, remove {column!r}."
            )
        return None
    treat, control = (table.iloc[rows] for rows in _pairs(studies, arms, column))

    wide, roles = {}, {role: name for role, name in given.items() if role == "study"}
    for name in table.columns:
        first, second = (part[name].reset_index(drop=True) for part in (treat, control))
        agree = first.isna() | second.isna() | (first.astype(str) == second.astype(str))
        if name not in data.values() and agree.all():
            wide[name] = first.where(first.notna(), second)
        else:
            wide |= {f"{name} (treat)": first, f"{name} (control)": second}
    roles |= {f"{q}_{arm}": f"{name} ({arm})" for q, name in data.items() for arm in ARMS}
    result = pd.DataFrame(wide).set_axis(treat.index)
    result.attrs = table.attrs
    return result, roles


def _arm_column(table: pd.DataFrame) -> str | None:
    """The column that names arms, to judge by its cells or else by its header."""
    head, scores = table.iloc[:40], {}
    for name in head:
        is_named = key(name) in _ARM_COLUMNS
        if (is_named or head[name].dtype.kind in "OU") and not packed.shape(head[name]):
            controls = _arms(head[name]).count("control")
            is_coded = set(texts(head[name])) in _CODED
            if is_named or (not is_coded and 0.3 < controls / len(head) <= 0.5):
                scores[name] = (controls > 0, is_named)
    return max(scores, key=lambda name: scores[name], default=None)


def _arm_data(table: pd.DataFrame, given: Mapping[str, str]) -> dict[str, str]:
    """The column of each quantity that an arm may have."""
    data: dict[str, str] = {}
    for name in table.columns:
        if headers.is_quantity(name):
            data = dict.fromkeys(quantities_in(name, packed.shape(table[name])), name) | data
        elif key(name) in _METAFOR:
            data.setdefault(_METAFOR[key(name)], name)
    whole = (n for n in table if key(n) in ("r", "y", "x") and table[n].dtype.kind in "iu")
    if "mean" not in data and (name := next(whole, None)):
        data.setdefault("events", name)
    return data | {role: name for role, name in given.items() if role in ("events", "n")}


def _has_comparisons(table: pd.DataFrame, given: Mapping[str, str]) -> bool:
    roles = {*given, *(role for name in table for role in headers.spelled_roles(name))}
    return bool(roles & {"TE", "ratio", "OR", "RR", "HR", "events_control", "mean_control"})


def _studies(
    table: pd.DataFrame, chosen: str | None, used: list[str]
) -> tuple[pd.DataFrame, pd.Index]:
    """Each row's study. A label that is written once, or in a merged cell, serves both arms."""
    naming = [n for n in table if n == chosen or key(n) in (*headers.SPELLINGS["study"], "year")]
    if naming and (is_blank := table[naming].isna().all(axis=1)).any():
        above = np.maximum.accumulate(np.where(is_blank, 0, np.arange(len(table))))
        table = table.assign(**{name: table[name].array[above] for name in naming})
    labels = find_labels(table, chosen, used)
    return table, pd.Index(labels.studies or labels.rows)


def _arms(column: pd.Series) -> list[str | None]:
    """The arm that each cell names. 1 and 2 could be either way round, unlike 1 and 0."""
    cells = texts(column)
    if set(cells) in _CODED:
        return ["treat" if cell in ("1", "True", "yes") else "control" for cell in cells]
    groups = {cell: headers.arm_words(cell).group for cell in set(cells)}
    has_initials = set(groups.values()) in ({"t", "c"}, {"e", "c"})  # unlike arms A, B and C
    return [ARM_OF.get(groups[c]) if has_initials or len(groups[c]) > 1 else None for c in cells]


def _pairs(studies: pd.Index, arms: np.ndarray, column: str) -> tuple[list[int], list[int]]:
    """The row of each study's treated arm, and that of its control."""
    rows_of: dict[str, list[int]] = {}
    for row, study in enumerate(studies):
        rows_of.setdefault(study, []).append(row)
    problems, pairs = Problems(list(rows_of)), []
    for number, rows in enumerate(rows_of.values()):
        if len(rows) != 2:
            problems.add(number, f"it needs a row for each of two arms, but has {len(rows)}")
        elif arms[rows[0]] == arms[rows[1]]:
            problems.add(
                number, f"{column} does not show which arm is the control; call it control"
            )
        else:
            pairs.append(
                sorted(rows, key=lambda row: {"treat": 0, None: 1, "control": 2}[arms[row]])
            )
    problems.raise_any("Where a study has more arms, combine them into two, or keep two.")
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
