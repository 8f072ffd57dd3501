"""One analysis out of a RevMan 5 or RevMan Web export."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import effects
from jarbes_py.studies.cells import numbers, texts
from jarbes_py.studies.groupings import RISK_OF_BIAS, SUBGROUP, overall_rating
from jarbes_py.studies.headers import RATIOS, key
from jarbes_py.studies.measures import get_measure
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
    "o_e": ("oe",),
    "variance": ("var", "variance"),
    "year": ("yearofstudy", "studyyear"),
    "subgroup": ("subgroup",),
    "group": ("comparisonnumber", "analysisgroup"),
    "number": ("outcomenumber", "analysisnumber"),
    "subgroup_number": ("subgroupnumber",),
    "title": ("analysisname",),
    "type": ("datatype",),
    "measure": ("effectmeasure",),
    "applicability": ("applicability",),
}
_TELLING = (
    {"comparisonnumber", "outcomenumber", "subgroupnumber"},
    {"analysisgroup", "analysisnumber", "analysisname"},
)
_POOLED_ONLY = ("datatype", "df", "q", "z", "pz")
_UNUSED = (
    "statisticalmethod analysismodel ciend weight pq i2q tau2 qint pqint i2qint grouplabel1 "
    "grouplabel2 leftgraphlabel rightgraphlabel userdefinedorder footnotes"
)
_BOOKKEEPING = frozenset(_UNUSED.split()).union(_POOLED_ONLY, *_HEADERS.values())
_COUNTS = ("events_treat", "n_treat", "events_control", "n_control")
_ARMS = ("n_treat", "mean_treat", "sd_treat", "n_control", "mean_control", "sd_control")
_MEASURES = RATIOS | {
    **dict.fromkeys(["petoor", "petooddsratio"], "OR"),
    **dict.fromkeys(["rd", "riskdifference"], "RD"),
    **dict.fromkeys(["md", "meandifference"], "MD"),
    **dict.fromkeys(["smd", "stdmeandifference", "standardizedmeandifference"], "SMD"),
}


@dataclass
class Analysis:
    """The study rows of one analysis, and how to read them."""

    table: pd.DataFrame
    columns: dict[str, str]
    measure: str | None
    notes: list[str] = field(default_factory=list)
    groups: dict[str, str] = field(default_factory=dict)


class _Export:
    """Rows of an export, with their columns by role."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table.reset_index(drop=True)
        self.headers = {
            role: name for name in table for role, words in _HEADERS.items() if key(name) in words
        }

    def text(self, role: str) -> np.ndarray:
        found = role in self.headers
        cells = texts(self.table[self.headers[role]]) if found else [""] * len(self.table)
        return np.array(cells, dtype=object)

    def number(self, role: str) -> np.ndarray:
        if role not in self.headers:
            return np.full(len(self.table), np.nan)
        return numbers(self.table[self.headers[role]], ".", ",")[0]

    def require(self, *roles: str) -> None:
        if absent := [role for role in roles if role not in self.headers]:
            raise InputError(
                f"This RevMan export lacks the column for {listed(absent)}. "
                "Export it again with every column ticked."
            )

    def uses(self, *roles: str) -> bool:
        """RevMan fills the cells that an analysis does not use with 0."""
        return any(np.nan_to_num(self.number(role)).any() for role in roles)


def is_revman(table: pd.DataFrame) -> bool:
    keys = {key(name) for name in table.columns}
    return any(len(keys & telling) >= 2 for telling in _TELLING)


def select_analysis(table: pd.DataFrame, outcome: str | None) -> Analysis:
    export = _Export(table)
    if "study" not in export.headers and {"title", "measure"} <= export.headers.keys():
        raise InputError(
            "This RevMan Web file holds pooled results only. Give the file of the same export "
            "whose name ends in data-rows.csv, and pick its analysis with outcome=."
        )
    export.require("study", "group", "number")
    codes = export.text("group") + "." + export.text("number")
    is_web = "title" in export.headers
    pooled = np.zeros(len(codes), dtype=bool) if is_web else _pooled_rows(export, codes)
    titles = export.text("title" if is_web else "study")
    headings = np.ones_like(pooled) if is_web else pooled
    names = dict(zip(codes[headings][::-1], titles[headings][::-1], strict=True))
    studied = ~pooled & ~np.isnan(export.number("number"))
    code = _pick({code: names.get(code, "") for code in codes[studied]}, outcome)

    rows = studied & (codes == code)
    # A study that is split among subgroups also has a row of its own for the overall result.
    partial = export.text("applicability") == "SUBGROUP_ONLY"
    if (rows & (export.text("applicability") == "OVERALL_ONLY")).any():
        rows &= ~partial
    stated = next(filter(None, export.text("measure")[codes == code]), "")
    analysis = _interpret(_Export(export.table[rows]), stated)

    subgroups = export.text("subgroup")
    if not is_web:
        parts = export.text("subgroup_number")
        heads = pooled & (codes == code) & (export.number("subgroup_number") > 0)
        named = dict(zip(parts[heads], titles[heads], strict=True))
        subgroups = np.array([named.get(part, "") for part in parts], dtype=object)
    if any(subgroups[rows]):
        analysis.table[SUBGROUP] = [name or "No subgroup" for name in subgroups[rows]]
        analysis.groups[SUBGROUP] = "Subgroup"
    judged = [name for name in analysis.table if key(name).endswith("judgement")]
    judged = [name for name in judged if key(name).startswith("overall")] or judged
    if analysis.table[judged].notna().any(axis=None):
        cells = zip(*(texts(analysis.table[name]) for name in judged), strict=True)
        analysis.table[RISK_OF_BIAS] = list(map(overall_rating, cells))
        analysis.groups[RISK_OF_BIAS] = judged[0]
    if np.nan_to_num(year := export.number("year")[rows]).any():
        analysis.table["year"] = np.where(year == 0, np.nan, year)
    analysis.notes.insert(
        0, f"The studies are those of RevMan analysis {code} {names.get(code, '')}".strip() + "."
    )
    return analysis


def _pooled_rows(export: _Export, codes: np.ndarray) -> np.ndarray:
    """RevMan 5's rows for a comparison, an outcome or a subgroup."""
    telling = [name for name in export.table if key(name) in _POOLED_ONLY]
    if any(key(name) != "datatype" for name in telling):
        pooled = export.table[telling].notna().any(axis=1)
    else:  # exported without statistics: each heading still comes before its studies
        pooled = ~pd.Series(codes + "." + export.text("subgroup_number")).duplicated()
    return pooled.to_numpy() | (export.number("number") == 0)


def _pick(analyses: dict[str, str], outcome: str | None) -> str:
    if not analyses:
        raise InputError("This RevMan export has no study rows. Export it with its study data.")
    wanted = "" if outcome is None else str(outcome).strip()
    found = (
        [code for code in analyses if code == wanted]
        or [code for code, name in analyses.items() if wanted and key(name) == key(wanted)]
        or [code for code, name in analyses.items() if wanted.casefold() in name.casefold()]
    )
    if len(found) == 1:
        return found[0]
    opening = (
        "This RevMan export holds several analyses."
        if outcome is None
        else f"outcome={outcome!r} matches {'several analyses' if found else 'no analysis'}."
    )
    options = "\n".join(f'  outcome="{code}"  {analyses[code]}' for code in found or analyses)
    raise InputError(f"{opening} Choose one by its number or by words of its name:\n{options}")


def _interpret(export: _Export, stated: str) -> Analysis:
    """Decide from the cells in use what kind of data the analysis has."""
    measure = _MEASURES.get(key(stated)) or ("RATIO" if "ratio" in key(stated) else None)
    own = [name for name in export.table if key(name) not in _BOOKKEEPING]
    table = export.table[[export.headers["study"], *own]].copy()
    columns = {"study": export.headers["study"]}
    notes: list[str] = []

    def take(roles: dict[str, str], *unused_if_zero: str) -> None:
        export.require(*roles.values())
        unused = np.all([export.number(role) == 0 for role in unused_if_zero], axis=0)
        for role, source in roles.items():
            name = columns[role] = export.headers[source]
            table[name] = export.table[name].mask(unused)

    shown = export.number("shown")
    if export.uses("sd_treat", "sd_control"):
        take({role: role for role in _ARMS}, "sd_treat", "sd_control")
        arms = [export.number(role) ** (2 if role.startswith("sd") else 1) for role in _ARMS]
        options = {code: effects.from_arms(code, *arms)[0] for code in ("MD", "SMD")}
        measure = measure or _measure_shown(shown, options, notes)
    elif export.uses("events_treat", "events_control") and not export.uses("variance"):
        take({role: role for role in _COUNTS}, "n_treat", "n_control")
        counts = [export.number(role) for role in _COUNTS]
        options = {code: effects.from_counts(code, *counts)[0] for code in ("OR", "RR", "RD")}
        measure = measure or _measure_shown(shown, options, notes)
        if "peto" in key(stated):
            notes.append("RevMan used Peto's odds ratio; these are ordinary odds ratios.")
    elif export.uses("variance"):
        variance = np.where(export.number("variance") == 0, np.nan, export.number("variance"))
        table["(O-E)/V"], table["1/V"] = export.number("o_e") / variance, 1 / variance
        columns |= {"TE": "(O-E)/V", "variance": "1/V"}
        measure = measure or "RATIO"
    elif "TE" in export.headers:
        take({"TE": "TE", "seTE": "seTE"}, "TE", "seTE")
        measure = "RATIO" if _agrees(shown, np.exp(export.number("TE"))) else None
    else:
        # RevMan 5 prints a ratio beside the standard error of its logarithm.
        error = export.number("seTE")
        if measure is None and _agrees(
            export.number("lower"), shown / np.exp(effects.Z_95 * error)
        ):
            measure = "RATIO"
        as_given = _agrees(export.number("lower"), shown - effects.Z_95 * error, 1e-5)
        is_ratio = get_measure(measure).is_ratio and not as_given
        take({"ratio" if is_ratio else "TE": "shown", "seTE": "seTE"}, "seTE")
    return Analysis(table, columns, measure, notes)


def _measure_shown(
    shown: np.ndarray, options: dict[str, np.ndarray], notes: list[str]
) -> str | None:
    """RevMan Web's rows do not name their measure, but they show each study's estimate."""
    gaps = {code: _gap(shown, get_measure(code).natural(value)) for code, value in options.items()}
    best = min(gaps, key=lambda code: gaps[code])
    if gaps[best] < 0.01:
        return best
    notes.append("The export does not show which measure RevMan used; measure= chooses one.")
    return None


def _gap(shown: np.ndarray, expected: np.ndarray) -> float:
    gaps = np.abs(expected / shown - 1)
    gaps = gaps[np.isfinite(gaps)]
    return float(np.median(gaps)) if gaps.size else np.inf


def _agrees(shown: np.ndarray, expected: np.ndarray, tolerance: float = 1e-4) -> bool:
    return _gap(shown, expected) < tolerance
