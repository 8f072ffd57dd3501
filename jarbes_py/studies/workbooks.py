"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.layout import HEAD_ROWS, find_header
from jarbes_py.studies.limits import check_size, too_many_studies
from jarbes_py.support.wording import listed


def read_workbook(
    data: bytes, sheet: str | int | None, known: Collection[str], max_rows: int | None
) -> pd.DataFrame:
    """The table on the sheet that was asked for, or on the only sheet that has one."""
    import openpyxl

    most = max_rows and max_rows + HEAD_ROWS  # the caller counts the rows below the header
    _check_limits(data, most)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        page = _choose(book.worksheets, sheet, known)
        rows = list(islice(_rows(page), most and most + 1))
    header = find_header(rows[:HEAD_ROWS], known)
    if header is None:
        raise InputError(f"The sheet {page.title!r} is empty. Choose another with sheet=.")
    table = pd.DataFrame(rows[header.row + 1 :], dtype=object)
    width = max(table.shape[1], len(header.names))
    names = header.names + [""] * (width - len(header.names))
    return table.reindex(columns=range(width)).set_axis(names, axis="columns")


def _check_limits(data: bytes, max_rows: int | None) -> None:
    """Refuse from the packed XML, as openpyxl would take a minute to reach the same answer."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        check_size(sum(part.file_size for part in parts), "The workbook, once unpacked,")
        counts = [
            archive.read(part).count(b"</c></row>")
            for part in parts
            if part.filename.startswith("xl/worksheets/")
        ]
    if max_rows and min(filter(None, counts), default=0) > max_rows:
        raise too_many_studies()


def _rows(page: Any) -> Iterator[tuple[Any, ...]]:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    return (row for row in page.iter_rows(values_only=True) if row.count(None) < len(row))


def _choose(pages: list[Any], sheet: str | int | None, known: Collection[str]) -> Any:
    if sheet is not None:
        by_name = {str(number): page for number, page in enumerate(pages, 1)}
        by_name |= {page.title.strip().casefold(): page for page in pages}
        if (page := by_name.get(str(sheet).strip().casefold())) is None:
            titles = listed(repr(page.title) for page in pages)
            raise InputError(f"There is no sheet {sheet!r}. Give sheet= one of {titles}.")
        return page

    def promise(page: Any) -> tuple[bool, ...]:
        head = list(islice(_rows(page), HEAD_ROWS))
        header = find_header(head, known)
        if header is None or header.row + 1 == len(head):
            return (False,)
        return True, header.recognised >= 2, page.sheet_state == "visible", len(header.names) > 1

    scores = [promise(page) for page in pages]
    best = [page for page, score in zip(pages, scores, strict=True) if score == max(scores)]
    if len(best) > 1 and max(scores)[0]:
        options = listed((f"sheet={page.title!r}" for page in best), "or")
        raise InputError(f"Several sheets hold a table. Choose one with {options}.")
    return best[0]
