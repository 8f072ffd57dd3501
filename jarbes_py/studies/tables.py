"""A tidy table from any source, with no thought of studies."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import cells, headers
from jarbes_py.studies.catalogue import entries, locate
from jarbes_py.studies.formats.cochrane import read_package, read_review
from jarbes_py.studies.formats.delimited import read_delimited
from jarbes_py.studies.formats.layout import Known
from jarbes_py.studies.formats.statistical import read_labelled, read_r
from jarbes_py.studies.formats.workbooks import read_workbook
from jarbes_py.studies.limits import MAX_BYTES, check_size, too_many_studies
from jarbes_py.support.files import protect
from jarbes_py.support.wording import listed

type TableSource = str | os.PathLike[str] | pd.DataFrame

_UNSUPPORTED = {".xlsb", ".numbers", ".sas7bdat", ".gz", ".json", ".parquet", ".nc"}
_UNSUPPORTED |= {".pdf", ".doc", ".docx"}
_SAMPLE = 200


def read_table(
    source: TableSource, *, sheet: str | int | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read any table of one header and then rows, as tolerantly as a table of studies.

    Parameters
    ----------
    source : path, name of a bundled data set, or DataFrame
    sheet : str or int, optional
        The sheet of a workbook, by name or counting from 1, or the data frame of an R file.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.

    Returns
    -------
    pandas.DataFrame
        Columns of numbers are numeric. Labels and codes such as 007 and NA stay text.
    """
    return load_table(source, sheet, encoding)


def load_table(
    source: TableSource,
    sheet: str | int | None,
    encoding: str | None,
    named: Collection[str] = (),
    named_text: Collection[str] = (),
    max_rows: int | None = None,
) -> pd.DataFrame:
    """`read_table`, helped by the headers that the user has `named`, and with a limit."""
    keep_text = headers.TEXT | {headers.key(name) for name in named_text}
    if isinstance(source, pd.DataFrame):
        table, decimal = source, "."
    elif isinstance(source, str | os.PathLike):
        keys = {headers.key(name) for name in named}

        def known(header: str) -> bool:
            return headers.key(header) in keys or (len(header) < 80 and headers.is_known(header))

        table, decimal = _read_file(locate(source), sheet, encoding, known, keep_text, max_rows)
    else:
        raise InputError(
            f"Give the data as a file's path or a pandas DataFrame, not a {type(source).__name__}."
        )
    if max_rows and len(table) > max_rows and table.notna().any(axis=1).sum() > max_rows:
        raise too_many_studies()
    return _tidy(table, decimal, keep_text)


def _read_file(
    path: Path,
    sheet: str | int | None,
    encoding: str | None,
    known: Known,
    keep_text: Collection[str],
    max_rows: int | None,
) -> tuple[pd.DataFrame, str]:
    suffix = path.suffix.lower()
    data = _read_bytes(path)
    protect(path)
    if suffix in _UNSUPPORTED:
        raise InputError(f"{suffix} files are not read. Save the table as .xlsx or .csv.")
    try:
        if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            return read_workbook(data, suffix, sheet, known, max_rows), "."
        if suffix in (".rda", ".rdata", ".rds"):
            return read_r(data, suffix, sheet, encoding, max_rows), "."
        if sheet is not None:
            raise InputError(f"{path.name} has no sheets. Leave out sheet=.")
        if suffix in (".dta", ".sav"):
            return read_labelled(data, suffix, encoding, max_rows), "."
        if suffix == ".rm5":
            return read_review(data), "."
        if suffix == ".zip":
            text = partial(read_delimited, encoding=encoding, known=known, keep_text=keep_text)
            return read_package(data, lambda part: text(part, max_rows=max_rows)[0]), "."
    except InputError:
        raise
    except Exception as error:  # these libraries raise errors of every kind on a damaged file
        raise InputError(
            f"{path.name} cannot be read as a {suffix} file ({str(error) or type(error).__name__})."
            " Check its extension, or save it again."
        ) from error
    return read_delimited(data, encoding, known, keep_text, max_rows)


def _read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        check_size(size)
        with path.open("rb") as file:
            data = file.read(size or MAX_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        raise InputError(
            f"There is no file {str(path)!r}. Check the path, or name a bundled data set: "
            f"{listed(entries(), 'or')}."
        ) from None
    except OSError as error:
        raise InputError(f"{str(path)[:200]!r} cannot be read: {error.strerror}.") from None
    check_size(len(data))
    return data


def _tidy(table: pd.DataFrame, decimal: str, keep_text: Collection[str]) -> pd.DataFrame:
    """Clean names, numbers as numbers, and no empty rows or nameless empty columns."""
    names = [cells.text(" ".join(map(str, n)) if isinstance(n, tuple) else n) for n in table]
    columns = [table.iloc[:, i].reset_index(drop=True) for i in range(len(names))]
    readable = [
        headers.key(name) not in keep_text and _may_be_numbers(column)
        for name, column in zip(names, columns, strict=True)
    ]

    proven = {decimal} if any(_has_decimals(column) for column in columns) else set()
    for column, wanted in zip(columns, readable, strict=True):
        if wanted:
            proven |= cells.decimal_marks(column.dropna().iloc[:_SAMPLE])
    thousands = {".": ",", ",": "."}.get("".join(proven), "")
    decimal = "," if thousands == "." else "." if proven else decimal

    tidy: dict[str, pd.Series] = {}
    empty = np.ones(len(table), dtype=bool)
    for position, (name, column, wanted) in enumerate(zip(names, columns, readable, strict=True)):
        number = as_numbers(column, decimal, thousands) if wanted else None
        column = _as_text(column) if number is None else number
        if empty.any():
            empty &= column.isna().to_numpy()
        if name or column.notna().any():
            tidy[_free_name(name or f"column {position + 1}", tidy)] = column

    result = pd.DataFrame(tidy, index=pd.RangeIndex(len(table)), copy=False).set_axis(table.index)
    result = result[~empty] if empty.any() else result
    if isinstance(table.index, pd.RangeIndex):
        result = result.reset_index(drop=True).rename_axis(table.index.name)
    # Columns that stay text are read later, and must then leave a doubtful 1.234 in doubt too.
    result.attrs = table.attrs | ({} if decimal == "." else {"decimal": decimal})
    return result


def _free_name(name: str, taken: Collection[str]) -> str:
    """Repeats get marks that `headers.key` ignores, so that no repeat is preferred in silence."""
    while name in taken:
        name += "_"
    return name


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "OU" and not isinstance(column.dtype, pd.CategoricalDtype)


def _has_decimals(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column.iloc[:_SAMPLE] % 1 > 0).any())


def _may_be_numbers(column: pd.Series) -> bool:
    sample = column.iloc[:_SAMPLE]
    return _is_text(column) and all(cells.is_number(c) or cells.is_missing(c) for c in sample)


def as_numbers(column: pd.Series, decimal: str = ".", thousands: str = "") -> pd.Series | None:
    """A column of text as numbers, unless it holds words, or codes such as 007."""
    values, unreadable = cells.numbers(column, decimal, thousands)
    missing = np.isnan(values)
    if unreadable.any() or (missing.all() and column.notna().any()):
        return None
    if not (missing | (values == np.round(values))).all():
        return pd.Series(values)
    if any(cells.CODE.fullmatch(c.strip()) for c in column.unique() if isinstance(c, str)):
        return None
    return pd.Series(values.astype(np.int64) if (np.abs(values) < 2**53).all() else values)


def _as_text(column: pd.Series) -> pd.Series:
    if not _is_text(column):
        return column
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
        # A workbook's true numbers, among text, must not be mistaken for typed ones like 1.234.
        kept = [c if isinstance(c, float | int) else cells.text(c) or np.nan for c in column]
        return pd.Series(kept, dtype=object)
    clean = cells.texts(column)
    return pd.Series([cell or np.nan for cell in clean] if "" in clean else clean)
