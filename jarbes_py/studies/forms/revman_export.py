"""The rows of one analysis, or of one of its subgroups, in a RevMan 5 or RevMan Web export."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import numbers, texts
from jarbes_py.studies.headers import key
from jarbes_py.support.wording import listed

# The header of each role, as RevMan 5 and RevMan Web spell it.
_HEADERS = {
    "study": ("name", "study"),
    "events_treat": ("events1", "experimentalcases"),
    "n_treat": ("total1", "experimentaln"),
    "mean_treat": ("mean1", "experimentalmean"),
    "sd_treat": ("sd1", "experimentalsd"),
    "events_control": ("events2", "controlcases"),
    "n_control": ("total2", "controln"),
    "mean_control": ("mean2", "controlmean"),
    "sd_control": ("sd2", "controlsd"),
    "TE": ("givmean",),
    "seTE": ("se", "givse"),
    "shown": ("effectestimate", "mean"),
    "lower": ("cistart",),
    "upper": ("ciend",),
    "weight": ("weight",),
    "o_minus_e": ("oe",),
    "variance": ("var", "variance"),
    "year": ("yearofstudy", "studyyear"),
    "subgroup": ("subgroup",),
    "group": ("comparisonnumber", "analysisgroup"),
    "number": ("outcomenumber", "analysisnumber"),
    "subgroup_number": ("subgroupnumber",),
    "title": ("analysisname",),
    "measure": ("effectmeasure",),
    "applicability": ("applicability",),
    "has_total": ("overallestimates",),
    "is_swapped": ("swapeventandnonevent",),
}
_TELLING = (
    {"comparisonnumber", "outcomenumber", "subgroupnumber"},
    {"analysisgroup", "analysisnumber", "analysisname"},
)
_POOLED_ONLY = ("datatype", "df", "q", "z", "pz")
_UNUSED = (
    "statisticalmethod analysismodel pq i2q tau2 qint pqint i2qint grouplabel1 "
    "grouplabel2 leftgraphlabel rightgraphlabel userdefinedorder footnotes"
)
BOOKKEEPING = frozenset(_UNUSED.split()).union(_POOLED_ONLY, *_HEADERS.values())


class Export:
    """Rows of an export, with their columns by role."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table.reset_index(drop=True)
        keys = {key(name): name for name in table}
        self.headers = {
            role: keys[word] for role, words in _HEADERS.items() for word in words if word in keys
        }

    def text(self, role: str) -> np.ndarray:
        found = role in self.headers
        cells = texts(self.table[self.headers[role]]) if found else [""] * len(self.table)
        return np.array(cells, dtype=object)

    def number(self, role: str) -> np.ndarray:
        if role not in self.headers:
            return np.full(len(self.table), np.nan)
        return numbers(self.table[self.headers[role]], ".", ",")[0]

    def says(self, role: str) -> bool | None:
        """A setting of the analysis, if the export has it."""
        return {"true": True, "false": False}.get(key(self.text(role)[0]))


@dataclass(frozen=True, eq=False)
class Selection:
    rows: Export
    name: str  # its number and title
    stated: str  # the effect measure, in RevMan's words, if the export has it
    subgroups: list[str]
    has_total: bool | None


def is_revman(table: pd.DataFrame) -> bool:
    keys = {key(name) for name in table.columns}
    return any(len(keys & telling) >= 2 for telling in _TELLING)


def select(table: pd.DataFrame, outcome: str | None) -> Selection:
    export = Export(table)
    _check_columns(export)
    codes = export.text("group") + "." + export.text("number")
    is_web = "title" in export.headers
    pooled = np.zeros(len(codes), dtype=bool) if is_web else _pooled_rows(export, codes)
    studied = ~pooled & ~np.isnan(export.number("number"))
    titles = export.text("title" if is_web else "study")
    headings = np.ones_like(pooled) if is_web else pooled
    parts = _subgroup_codes(export, codes)
    names = _first(codes[headings], titles[headings])
    part_names = _first(parts[headings], (export.text("subgroup") if is_web else titles)[headings])
    analyses = {code: names.get(code, "") for code in codes[studied]}
    subgroups = {
        part: f"{analyses[code]}: {part_names.get(part, part)}"
        for part, code in zip(parts[studied], codes[studied], strict=True)
        if part
    }
    code = _pick(analyses, subgroups, outcome)

    # A study that is split among subgroups also has a row of its own for the overall result.
    scope = export.text("applicability")
    is_merged = scope == "OVERALL_ONLY"
    rows = studied & ((parts == code) & ~is_merged if code in subgroups else codes == code)
    if (rows & is_merged).any():
        rows &= scope != "SUBGROUP_ONLY"
    chosen = Export(export.table[rows])
    has_total = True if code in subgroups else _has_total(chosen)
    name = f"{code} {(analyses | subgroups)[code]}".strip()
    if has_total is False or (has_total is None and len(set(parts[rows])) > 1):
        _refuse_repeats(chosen, name, {part: subgroups[part] for part in parts[rows] if part})
    stated = next(filter(None, export.text("measure")[codes == codes[rows][0]]), "")
    of_rows = [
        "Several subgroups" if merged else part_names.get(part, part) if part else ""
        for part, merged in zip(parts[rows], is_merged[rows], strict=True)
    ]
    return Selection(chosen, name, stated, of_rows, has_total)


def _check_columns(export: Export) -> None:
    if "study" not in export.headers and {"title", "measure"} <= export.headers.keys():
        raise InputError(
            "This RevMan Web file holds pooled results only. Give the whole zip package, or the "
            "file in it whose name ends in data-rows.csv."
        )
    if absent := [role for role in ("study", "group", "number") if role not in export.headers]:
        raise InputError(
            f"This RevMan export lacks the column for {listed(absent)}. "
            "Export it again with every column ticked."
        )


def _first(codes: np.ndarray, names: np.ndarray) -> dict[str, str]:
    return dict(zip(codes[::-1], names[::-1], strict=True))


def _pooled_rows(export: Export, codes: np.ndarray) -> np.ndarray:
    """RevMan 5's rows for a comparison, an outcome or a subgroup."""
    telling = [name for name in export.table if key(name) in _POOLED_ONLY]
    if any(key(name) != "datatype" for name in telling):
        pooled = export.table[telling].notna().any(axis=1)
    else:  # exported without statistics: each heading still comes before its studies
        pooled = ~pd.Series(codes + "." + export.text("subgroup_number")).duplicated()
    return pooled.to_numpy() | (export.number("number") == 0)


def _subgroup_codes(export: Export, codes: np.ndarray) -> np.ndarray:
    """Such as 1.2.3: by RevMan's own numbers, or else in order of appearance. Empty for none."""
    own = export.text("subgroup_number")
    if "subgroup_number" not in export.headers:
        seen: dict[str, dict[str, int]] = {code: {"": 0} for code in codes}
        pairs = zip(codes, export.text("subgroup"), strict=True)
        own = np.array([str(seen[c].setdefault(name, len(seen[c]))) for c, name in pairs], object)
    return np.where((own == "") | (own == "0"), "", codes + "." + own)


def _pick(analyses: dict[str, str], subgroups: dict[str, str], outcome: str | None) -> str:
    if not analyses:
        raise InputError("This RevMan export has no study rows. Export it with its study data.")
    wanted, every = "" if outcome is None else str(outcome).strip(), analyses | subgroups
    found = (
        [code for code in every if code == wanted]
        or [code for code, name in every.items() if wanted and key(name) == key(wanted)]
        or [code for code, name in analyses.items() if wanted.casefold() in name.casefold()]
        or [code for code, name in subgroups.items() if wanted.casefold() in name.casefold()]
    )
    if len(found) == 1:
        return found[0]
    opening = (
        "This RevMan export holds several analyses."
        if outcome is None
        else f"outcome={outcome!r} matches {'several analyses' if found else 'no analysis'}."
    )
    options = _options({code: every[code] for code in found or analyses})
    raise InputError(f"{opening} Choose one by its number or by words of its name:{options}")


def _options(names: dict[str, str]) -> str:
    return "".join(f'\n  outcome="{code}"  {name}' for code, name in names.items())


def _has_total(rows: Export) -> bool | None:
    """With a total, the weights of all rows come to 100. Without, those of each subgroup do."""
    if (said := rows.says("has_total")) is not None or "weight" not in rows.headers:
        return said
    return bool(1 <= np.nansum(rows.number("weight")) <= 150)


def _refuse_repeats(rows: Export, name: str, subgroups: dict[str, str]) -> None:
    is_shown = rows.number("lower") < rows.number("upper")
    trials = pd.Series(rows.text("study")[is_shown if is_shown.any() else slice(None)])
    if repeated := list(trials[trials.duplicated()].unique()):
        advice = "Delete rows from the export until each trial has one."
        advice = f"Choose a subgroup:{_options(subgroups)}" if subgroups else advice
        raise InputError(
            f"RevMan gives no total for analysis {name}, which would count "
            f"{listed(repeated, most=5)} more than once. {advice}"
        )
