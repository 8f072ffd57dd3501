"""What ties rows together: the study that they come from, their risk of bias, their subgroup.

Each is held in a column of the table, so that it survives sorting, selecting and saving.
"""

import re
from collections.abc import Sequence

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import is_missing, texts
from jarbes_py.studies.collection import Studies
from jarbes_py.studies.problems import Problems
from jarbes_py.support.wording import listed

type Choice = str | bool | None

# The columns that the reader adds. The last two count only if `Studies.columns` names them.
SAME_STUDY, RISK_OF_BIAS, SUBGROUP = "same_study", "risk_of_bias", "subgroup"

_RATINGS = {
    "low": "low",
    **dict.fromkeys(["unclear", "some concerns", "some concern", "moderate"], "unclear"),
    **dict.fromkeys(["no information", "ni", ""], "unclear"),
    **dict.fromkeys(["high", "very high", "serious", "critical"], "high"),
}


def nesting(studies: Studies, cluster: Choice = None) -> dict[str, str]:
    """The study of each row, or nothing if no study has several rows.

    By default, rows that repeat a study's ID or label are one study.
    """
    column = nesting_column(studies, cluster)
    if column is None:
        return {}
    labels = studies.table.index
    if column == SAME_STUDY:
        names = [s or label for s, label in zip(texts(studies.table[column]), labels, strict=True)]
    else:
        names = _filled(studies, column, "the study that the row belongs to")
    return dict(zip(labels, names, strict=True)) if len(set(names)) < len(names) else {}


def ratings(studies: Studies, column: Choice = None) -> dict[str, str]:
    """Each row's risk of bias: "low", "unclear" or "high". By default, a Cochrane export's own."""
    name = ratings_column(studies, column)
    if name is None:
        return {}
    cells, problems = texts(studies.table[name]), Problems(studies.table.index)
    found = [rating(cell) for cell in cells]
    for row, cell in enumerate(cells):
        if found[row] is None:
            problems.add(row, f"{name} is {cell[:60]!r}, which is not a rating of risk of bias")
    problems.raise_any(
        "Write low, unclear or high; or some concerns, moderate, serious, critical or no "
        "information. An empty cell counts as unclear."
    )
    return dict(zip(studies.table.index, map(str, found), strict=True))


def subgroups(studies: Studies, column: Choice = None) -> tuple[str, dict[str, str]]:
    """The column of subgroups, and each row's. By default, a Cochrane export's own."""
    name = subgroups_column(studies, column)
    if name is None:
        return "", {}
    return name, dict(zip(studies.table.index, _filled(studies, name, "its subgroup"), strict=True))


def nesting_column(studies: Studies, cluster: Choice) -> str | None:
    if cluster is False:
        return None
    if isinstance(cluster, str):
        if cluster == "study" and "study_input" in studies.table:
            return "study_input"  # The user's column of that name, since ours holds the labels.
        if cluster in studies.table or cluster not in ("study", studies.columns.get("study")):
            return _existing(studies, cluster, "cluster")
    return SAME_STUDY if SAME_STUDY in studies.table else None


def ratings_column(studies: Studies, column: Choice) -> str | None:
    name = _chosen(studies, column, RISK_OF_BIAS, "ratings")
    if name is None and column is True:
        raise InputError(
            "The table has no ratings of its own. Name the column of risk-of-bias judgements "
            f"with ratings=. {_columns(studies)}"
        )
    return name


def subgroups_column(studies: Studies, column: Choice) -> str | None:
    name = _chosen(studies, column, SUBGROUP, "subgroups")
    if isinstance(column, str) or (name and studies.table[name].nunique() > 1):
        return name
    if column is True:
        raise InputError(
            "The table has no subgroups of its own. Name the column that holds them with "
            f"subgroups=. {_columns(studies)}"
        )
    return None


def rating(cell: str) -> str | None:
    """A judgement in the words of RoB 1, RoB 2 or ROBINS-I as one of ours, if it is one."""
    words = " ".join(re.findall(r"[^\W_]+|[+?]", "" if is_missing(cell) else cell.casefold()))
    return _RATINGS.get(re.sub(r" (risk of bias|risk|rob)$", "", words))


def overall_rating(domains: Sequence[str]) -> str:
    """Cochrane's rule: high if any domain is, low if all are, and otherwise unclear."""
    found = {rating(cell) for cell in domains}
    return "high" if "high" in found else "low" if found == {"low"} else "unclear"


def _chosen(studies: Studies, column: Choice, own: str, option: str) -> str | None:
    has_own = own in studies.columns and own in studies.table
    if isinstance(column, str):
        is_own = has_own and column == studies.columns[own] and column not in studies.table
        return own if is_own else _existing(studies, column, option)
    return own if has_own and column is not False else None


def _existing(studies: Studies, column: str, option: str) -> str:
    if column not in studies.table:
        raise InputError(f"{option}={column!r} names no column. {_columns(studies)}")
    return column


def _columns(studies: Studies) -> str:
    return f"The table's columns are {listed(map(repr, studies.table.columns), most=40)}."


def _filled(studies: Studies, column: str, meaning: str) -> list[str]:
    cells, problems = texts(studies.table[column]), Problems(studies.table.index)
    for row, cell in enumerate(cells):
        if not cell:
            problems.add(row, f"{column} is empty; fill in {meaning}")
    problems.raise_any()
    return cells
