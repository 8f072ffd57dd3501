"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import CODE, MISSING_TEXT, decimal_marks, is_number
from jarbes_py.studies.formats.layout import HEAD_ROWS, Header, Known, find_header
from jarbes_py.studies.headers import key
from jarbes_py.studies.limits import MAX_TABLE_COLUMNS, check_width, too_many_studies

# Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[=+\-@]")

_ENCODING_ADVICE = (
    'Save it as "CSV UTF-8", or name its encoding: encoding="cp1252" for most files from '
    'Windows, encoding="utf-16" for Excel\'s "Unicode Text".'
)


def read_delimited(
    data: bytes,
    encoding: str | None,
    known: Known,
    keep_text: Collection[str],
    max_rows: int | None,
) -> tuple[pd.DataFrame, str]:
    """The table below the header, and its likely decimal mark, if there is one."""
    try:
        return _read(data, encoding or "utf-8-sig", known, keep_text, max_rows)
    except UnicodeError:
        raise InputError(
            f"The file is not {encoding or 'UTF-8'} text. {_ENCODING_ADVICE}"
        ) from None
    except LookupError:
        raise InputError(f"encoding={encoding!r} is not known. {_ENCODING_ADVICE}") from None
    except (csv.Error, pd.errors.ParserError) as error:
        if "out of memory" in str(error):
            raise MemoryError from error
        raise InputError(
            f"The rows cannot be split into columns ({str(error).strip()}). "
            "Look for a quotation mark that is never closed."
        ) from None


def _read(
    data: bytes,
    encoding: str,
    known: Known,
    keep_text: Collection[str],
    max_rows: int | None,
) -> tuple[pd.DataFrame, str]:
    file = io.TextIOWrapper(io.BytesIO(data), encoding=encoding)
    start = file.read(1_000_000)
    if b"\0" in data and ("\0" in start or any("\0" in line for line in file)):
        raise InputError(f"The file holds zero bytes, so it is not plain text. {_ENCODING_ADVICE}")
    separator, head, header = _separator(start.split("\n", 4 * HEAD_ROWS)[: 4 * HEAD_ROWS], known)

    def body() -> Any:
        file.seek(0)
        rows = csv.reader(iter(file.readline, ""), delimiter=separator, skipinitialspace=True)
        next(islice(rows, header.row, None))
        return rows

    lines = data.count(b"\n") or data.count(b"\r")
    if max_rows and lines + (data[-1] not in b"\n\r") > max_rows + header.row + 1:
        filled = (row for row in body() if any(row))
        if next(islice(filled, max_rows, None), None):
            raise too_many_studies()

    sample = head[header.row + 1 :]
    width = max(map(len, [header.names, *sample]))
    check_width(width)
    names = header.names + [""] * (width - len(header.names))
    numeric, decimal = _plain_numbers(sample, names, keep_text, separator)

    def parse(width: int) -> pd.DataFrame:
        body()
        return pd.read_csv(
            file,
            sep=separator,
            decimal=decimal or ".",
            header=None,
            names=range(width),
            dtype={column: object for column in range(width) if column not in numeric},
            keep_default_na=False,
            na_values={i: MISSING_TEXT if i in numeric else [""] for i in range(width)},
            skipinitialspace=True,
            low_memory=False,
        )

    try:
        table = parse(width)
    except pd.errors.ParserError:
        table = None
    if table is None or table.iloc[:, len(header.names) :].notna().any(axis=None):
        _refuse_long_rows(body(), len(header.names), separator)
        table = parse(max(width, *map(len, body())))
    table = table.iloc[:, : len(header.names)]

    if b"'" in data and re.search(rb"'[\0\s]*[=+@\x80-\xff-]", data):
        for column in table.select_dtypes(exclude=["number", "bool"]):
            table[column] = table[column].map(_unescaped)
    table.columns = [_unescaped(name) for name in header.names]
    table.attrs = {"caption": header.caption}
    return table, decimal


def _separator(lines: list[str], known: Known) -> tuple[str, list[list[str]], Header]:
    """The separator that gives a header we know or, failing that, the most even rows."""
    options: list[tuple[Any, str, list[list[str]], Header]] = []
    for separator in ",;\t| ":
        rows = csv.reader(
            (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True
        )
        head = [row[: MAX_TABLE_COLUMNS + 1] for row in islice(rows, HEAD_ROWS)]
        widths = Counter(len(row) for row in head if row)
        if not widths or (separator != "," and max(widths) < 2):
            continue
        header = find_header(head, known)
        if header is None:
            continue
        width = len(header.names)
        even = widths[width] / widths.total() if width > 1 else 0
        recognised = header.recognised >= 2
        if separator == " " and (not recognised or even < 0.5 or any(o[0][0] for o in options)):
            continue
        options.append(((recognised, even, header.recognised, width), separator, head, header))
    if not options:
        raise InputError("The file is empty. It needs a header, and then one row for each study.")
    return max(options, key=lambda option: option[0])[1:]


def _plain_numbers(
    sample: list[list[str]], names: list[str], keep_text: Collection[str], separator: str
) -> tuple[list[int], str]:
    """The columns that pandas' much faster reading of numbers can be trusted with, and their mark.

    Where a later cell is not a plain number, pandas leaves its whole column as text.
    """
    columns = {
        i: cells
        for i, name in enumerate(names)
        if key(name) not in keep_text
        and any(map(is_number, cells := [row[i] for row in sample if i < len(row)]))
    }
    proven = decimal_marks(cell for cells in columns.values() for cell in cells)
    decimal = "".join(proven) or ("" if separator == ";" else ".")
    if len(decimal) != 1 or decimal == separator:
        return [], "" if separator == ";" else "."
    return [i for i, cells in columns.items() if not any(map(CODE.fullmatch, cells))], decimal


def _refuse_long_rows(rows: Any, width: int, separator: str) -> None:
    long = [
        f"  line {rows.line_num}: {separator.join(row)[:80]}"
        for row in rows
        if any(cell.strip() for cell in row[width:])
    ]
    if long:
        raise InputError(
            f"These rows have more cells than the {width} of the header. Put quotation marks "
            f"around any cell that holds a {separator!r}, and give every column a header:\n"
            + "\n".join(long)
        )


def _unescaped(cell: str) -> str:
    escaped = isinstance(cell, str) and cell.startswith("'") and FORMULA.match(cell)
    return cell[1:] if escaped else cell
