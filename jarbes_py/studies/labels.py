"""A unique text label for each study."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from jarbes_py.studies.cells import is_missing, is_number, texts
from jarbes_py.studies.headers import SPELLINGS, key

YEAR = re.compile(r"(?<!\d)(1[89]|20)\d\d(?!\d)")
_YEARS = ("year", "publicationyear", "yearofpublication", "pubyear", "studyyear", "yr")
_IDS = ("studyid", "trialid", "studyno", "studynumber")
# Columns that are about people or are free text, and so must not reach a plot as labels.
_PRIVATE = re.compile(
    "contact|mail|phone|address|correspond|note|comment|remark|memo|reviewer|extract|assessor"
    "|coder|checked|patient|url|link"
)


@dataclass(frozen=True)
class Labels:
    rows: pd.Index
    source: tuple[str, ...] = ()  # the columns that they came from
    studies: list[str] | None = None  # each row's study, if some have several rows


def find_labels(table: pd.DataFrame, chosen: str | None, used: Collection[str]) -> Labels:
    """A label for each row, from the `chosen` column or the best. `used` columns hold numbers."""
    keys = {key(name): name for name in reversed(table.columns) if name not in used}
    named = [chosen] if chosen else [keys[word] for word in SPELLINGS["study"] if word in keys]
    numbered = [name for name in named if _are_numbers(table[name])]
    column = next((name for name in named + numbered if name not in numbered), None)
    ids = next((keys[word] for word in _IDS if word in keys), None)
    ids = named[0] if named and named[0] in numbered else ids
    replaces_numbers = bool(column and named[0] in numbered)
    column = column or next(iter(named), None)
    names, column = (_texts(table[column]), column) if column else _unnamed(table, used)
    source = (column,) if column else ()

    year = next((keys[word] for word in _YEARS if word in keys), None)
    distinct = set(names)
    repeats = len(distinct) < len(names)
    if year and column not in numbered and (repeats or replaces_numbers):
        dated = list(map(_dated, names, texts(table[year]), strict=True))
        if dated != names and (replaces_numbers or len(set(dated)) > len(distinct)):
            names, source = dated, (*source, year)
    rows = pd.Index(
        _unique(names) if repeats or "" in distinct or replaces_numbers else names, name="study"
    )
    if ids in (None, column) and not repeats:
        return Labels(rows, source)
    return Labels(rows, source, _studies(rows, names, _texts(table[ids]) if ids else names))


def _texts(column: pd.Series) -> list[str]:
    is_tidy = isinstance(column.dtype, pd.StringDtype)
    return column.to_numpy(na_value="").tolist() if is_tidy else texts(column)


def _are_numbers(column: pd.Series) -> bool:
    sample = [cell for cell in texts(column.iloc[:200]) if cell]
    return sum(cell.isdigit() for cell in sample) >= len(sample) * 0.8


def _dated(name: str, year: str) -> str:
    return f"{name} {year}" if name and YEAR.match(year) and not YEAR.search(name) else name


def _studies(rows: pd.Index, names: list[str], ids: list[str]) -> list[str] | None:
    """Rows with one ID are one study, which is called after its first row. Blanks never are."""
    first: dict[tuple[bool, str], str] = {}
    studies = [
        first.setdefault((bool(own), (own or name).casefold()), row) if own or name else row
        for row, name, own in zip(rows, names, ids, strict=True)
    ]
    return studies if len(set(studies)) < len(studies) else None


def _unnamed(table: pd.DataFrame, used: Collection[str]) -> tuple[list[str], str | None]:
    """Names from the index, or from a column that no header announces, or else row numbers."""
    if table.index.nlevels > 1:
        return [" ".join(map(str, parts)) for parts in table.index], None
    if table.index.dtype.kind in "OU" or key(table.index.name) in SPELLINGS["study"]:
        names = texts(table.index)
        # R gives row numbers as text once rows have been dropped.
        if table.index.name or not all(re.fullmatch(r"[1-9]\d*", name) for name in names):
            return names, None
    for column in table.columns:
        if column in used or table[column].dtype.kind not in "OU" or _PRIVATE.search(key(column)):
            continue
        names = texts(table[column])
        filled = [name for name in names if name]
        if len(set(filled)) == len(filled) > len(names) / 2 and _are_names(filled):
            return names, column
    for column in sorted(table.columns, key=key):  # these two may repeat
        if key(column) in ("acronym", "id") and not _are_numbers(table[column]):
            return texts(table[column]), column
    return [str(row + 1) for row in range(len(table))], None


def _are_names(cells: list[str]) -> bool:
    """False for addresses, prose, and measurements that are text only because of a slip or two."""
    sample = cells[:200]
    if any("@" in cell or "://" in cell or len(cell) > 80 for cell in sample):
        return False
    measured = sum(is_number(cell) and not cell.isdigit() or is_missing(cell) for cell in sample)
    return measured <= len(sample) / 2


def _unique(names: list[str]) -> list[str]:
    taken, labels = set(names), []
    seen: dict[str, int] = {}
    for row, name in enumerate(names):
        label = base = name or f"row {row + 1}"
        while (base in seen or not name) and label in taken:
            seen[base] = seen.get(base, 1) + 1
            label = f"{base} ({seen[base]})"
        seen.setdefault(base, 1)
        taken.add(label)
        labels.append(label)
    return labels
