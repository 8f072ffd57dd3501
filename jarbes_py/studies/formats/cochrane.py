"""A Cochrane data package or a RevMan 5 review, as the rows of a RevMan Web export."""

import io
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.headers import key
from jarbes_py.studies.limits import check_size

_ANALYSIS = ["Analysis group", "Analysis number"]
_SETTINGS = ["Effect measure", "Overall estimates", "Swap event and non-event"]
_ATTRIBUTES = {
    **{
        f"{attribute}_{number}": f"{arm} {quantity}"
        for number, arm in ((1, "Experimental"), (2, "Control"))
        for attribute, quantity in (
            ("EVENTS", "cases"),
            ("TOTAL", "N"),
            ("MEAN", "mean"),
            ("SD", "SD"),
        )
    },
    "ESTIMATE": "GIV Mean",
    "SE": "GIV SE",
    "O_E": "O-E",
    "VAR": "Variance",
    "WEIGHT": "Weight",
    "EFFECT_SIZE": "Mean",
    "CI_START": "CI start",
    "CI_END": "CI end",
}
_JUDGEMENTS = {"YES": "Low risk", "UNKNOWN": "Unclear risk", "NO": "High risk"}


def read_package(data: bytes, read_csv: Callable[[bytes], pd.DataFrame]) -> pd.DataFrame:
    """The data rows, with each analysis's settings and each study's risk of bias beside them."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(ending: str) -> pd.DataFrame | None:
            parts = [
                part
                for part in archive.infolist()
                if part.filename.lower().endswith(ending) and "__MACOSX" not in part.filename
            ]
            if len(parts) != 1:
                return None
            check_size(parts[0].file_size, "The package, once unpacked,")
            return read_csv(archive.read(parts[0]))

        rows, settings = member("data-rows.csv"), member("estimates-and-settings.csv")
        judgements = member("risk-of-bias.csv")
    if rows is None:
        raise InputError(
            "This is not the data package of one Cochrane review, which holds one file whose name "
            "ends in data-rows.csv. Unpack it, and give the table itself."
        )
    if settings is not None:
        rows = _beside(rows, settings, _ANALYSIS, _SETTINGS)
    if judgements is not None:
        names = [name for name in judgements if "judgement" in key(name)]
        rows = _beside(rows, judgements, ["Study"], names)
    return rows


def _beside(
    rows: pd.DataFrame, more: pd.DataFrame, on: list[str], names: list[str]
) -> pd.DataFrame:
    if not set(on) <= set(rows) & set(more) or more.duplicated(on).any():
        return rows
    added = [name for name in names if name in more and name not in rows]
    return rows.merge(more[on + added], how="left", on=on)


def read_review(data: bytes) -> pd.DataFrame:
    """The study rows of every analysis in an .rm5 file."""
    from defusedxml.ElementTree import fromstring

    review = fromstring(data)
    studies = {
        study.get("ID"): {"Study": study.get("NAME"), "Study year": study.get("YEAR", "")[:4]}
        for study in review.iter("STUDY")
    }
    judged: dict[str, dict[str, str | None]] = {}
    for item in review.iter("QUALITY_ITEM"):
        for entry in item.iter("QUALITY_ITEM_DATA_ENTRY"):
            name = f"{_name(item)} {entry.get('GROUP_ID', '')}".strip() + " (judgement)"
            judged.setdefault(entry.get("STUDY_ID"), {})[name] = _JUDGEMENTS.get(
                entry.get("RESULT")
            )
    rows = [
        analysis
        | studies.get(study := row.get("STUDY_ID", ""), {"Study": study.removeprefix("STD-")})
        | {header: row.get(name) for name, header in _ATTRIBUTES.items()}
        | judged.get(study, {})
        for analysis, row in _data_rows(review)
    ]
    if not rows:
        raise InputError("This RevMan file holds no analysis with study data.")
    return pd.DataFrame(rows)


def _data_rows(review: Any) -> Iterator[tuple[dict[str, str | None], Any]]:
    for comparison in review.iter("COMPARISON"):
        for outcome in _children(comparison, "OUTCOME"):
            analysis = {
                "Analysis group": comparison.get("NO"),
                "Analysis number": outcome.get("NO"),
                "Analysis name": _name(outcome),
                "Effect measure": outcome.get("EFFECT_MEASURE"),
                "Overall estimates": {"YES": "true", "SUB": "false", "NO": "false"}.get(
                    outcome.get("TOTALS")
                ),
                "Swap event and non-event": str(outcome.get("SWAP_EVENTS") == "YES"),
            }
            for group in (outcome, *_children(outcome, "SUBGROUP")):
                place = {"Subgroup": _name(group), "Subgroup number": group.get("NO")}
                for row in _children(group, "DATA"):
                    yield analysis | ({} if group is outcome else place), row


def _children(element: Any, kind: str) -> list[Any]:
    """Those for counts, means, generic estimates or O-E."""
    tags = [f"{data}_{kind}" for data in ("DICH", "CONT", "IV", "IPD")]
    return [child for child in element if child.tag in tags]


def _name(element: Any) -> str:
    name = element.find("NAME")
    return "" if name is None else "".join(name.itertext()).strip()
