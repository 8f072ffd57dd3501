"""Excel and OpenDocument workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.formats.layout import HEAD_ROWS, Known, find_header
from jarbes_py.studies.limits import check_cells, check_size, check_width, too_many_studies
from jarbes_py.support.wording import count, listed

_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"[^>/]*>(?!</row)')
_RAISED_TEXT = re.compile(rb'<vertAlign val="superscript" ?/>(?:<[^>]*/>)*</rPr><t\b[^>]*>')
_RAISED_STYLE = re.compile(rb'style:name="([^"]*)"[^>]*><[^>]*text-position="(?:super|[1-9])')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])([^>]*)>")


@dataclass(frozen=True)
class Sheet:
    title: str
    is_visible: bool
    cells: Callable[[], Iterator[Sequence[Any]]]
    hidden: Sequence[int] = ()  # the numbers of rows that hold something, but are not shown

    def rows(self) -> Iterator[Sequence[Any]]:
        return (row for row in self.cells() if row.count(None) < len(row))


def read_workbook(
    data: bytes, suffix: str, sheet: str | int | None, known: Known, max_rows: int | None
) -> pd.DataFrame:
    """The table on the sheet that was asked for, or on the only sheet that has one."""
    most = max_rows and max_rows + HEAD_ROWS  # the caller counts the rows below the header
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        of_kind = {".xls": _xls_sheets, ".ods": _ods_sheets}.get(suffix)
        sheets = of_kind(data) if of_kind else _xlsx_sheets(data, most)
        page = _choose(sheets, sheet, known)
        rows = page.rows()
        head = list(islice(rows, HEAD_ROWS))
        header = find_header(head, known)
        if header is None:
            raise InputError(f"The sheet {page.title!r} is empty. Choose another with sheet=.")
        # A stray cell far to the right must not make every row that long.
        filled = sorted({i for row in head for i, cell in enumerate(row) if cell is not None})
        check_width(len(filled))
        body = islice(chain(head[header.row + 1 :], rows), most and most + 1)
        cells = [[row[i] if i < len(row) else None for i in filled] for row in body]
    names = [header.names[i] if i < len(header.names) else "" for i in filled]
    table = pd.DataFrame(cells, columns=names, dtype=object)
    table.attrs = {"caption": header.caption}
    if page.hidden:
        table.attrs["file_notes"] = (
            f"The sheet has {count(len(page.hidden), 'hidden row', 'hidden rows')} (number "
            f"{listed(map(str, page.hidden), most=10)}). Hidden rows are read like any other: "
            "to leave a study out, delete its row.",
        )
    return table


def _xlsx_sheets(data: bytes, max_rows: int | None) -> list[Sheet]:
    import openpyxl

    parts = _unpacked(data)
    # Refused from the XML, as openpyxl would take a minute to reach the same answer.
    counts = [xml.count(b"</c></row>") for name, xml in parts.items() if "worksheets/" in name]
    if max_rows and min(filter(None, counts), default=0) > max_rows:
        raise too_many_studies()
    if any(b"superscript" in xml for xml in parts.values()):
        data = _marked(parts, _RAISED_TEXT)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = []
    for page in book.worksheets:
        page.reset_dimensions()  # some programs record too small a size
        hidden = list(map(int, _HIDDEN_ROW.findall(parts[page._worksheet_path])))
        cells = partial(page.iter_rows, values_only=True)
        sheets.append(Sheet(page.title, page.sheet_state == "visible", cells, hidden))
    return sheets


def _xls_sheets(data: bytes) -> list[Sheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def value(cell: Any, runs: list[tuple[int, int]]) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        raised = next((at for at, font in runs if book.font_list[font].escapement == 1), None)
        if raised is not None:
            return f"{cell.value[:raised]}^{cell.value[raised:]}"
        return None if cell.value == "" else cell.value

    def cells(page: Any) -> Iterator[list[Any]]:
        runs = page.rich_text_runlist_map
        for row in range(page.nrows):
            yield [value(cell, runs.get((row, i), [])) for i, cell in enumerate(page.row(row))]

    def hidden(page: Any) -> list[int]:
        rows = (row for row, info in page.rowinfo_map.items() if info.hidden and row < page.nrows)
        return [row + 1 for row in rows if any(page.row_values(row))]

    return [Sheet(p.name, not p.visibility, partial(cells, p), hidden(p)) for p in book.sheets()]


def _ods_sheets(data: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    parts = _unpacked(data)
    hidden = _survey_ods(parts["content.xml"])
    if raised := b"|".join(map(re.escape, _RAISED_STYLE.findall(parts["content.xml"]))):
        data = _marked(parts, re.compile(rb'<text:span text:style-name="(?:%s)">' % raised))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def cells(index: int) -> Iterator[list[Any]]:
        page = book.get_sheet_by_index(index, load_merged_cells=False)
        return page.iter_rows(empty_as_none=True) if page.start else iter(())

    return [
        Sheet(
            page.name,
            page.visible == SheetVisibleEnum.Visible,
            partial(cells, i),
            hidden.get(i, ()),
        )
        for i, page in enumerate(book.sheets_metadata)
    ]


def _survey_ods(xml: bytes) -> dict[int, list[int]]:
    """Each sheet's hidden rows. Refuses a sheet that a few repeated cells would make vast."""
    hidden: dict[int, list[int]] = {}
    sheet, row, column, width, is_hidden = -1, 0, 0, 0, False
    for tag, attributes in _ODS_TAG.findall(xml):
        times = int(found[1]) if (found := re.search(rb'-repeated="(\d+)', attributes)) else 1
        if tag == b"table":
            sheet, row, width = sheet + 1, 0, 0
        elif tag == b"table-row":
            row, column = row + times, 0
            is_hidden = bool(re.search(rb'visibility="(collapse|filter)', attributes))
        else:
            column += times
            if b"value-type" in attributes:
                width = max(width, column)
                check_cells(row * width)
                if is_hidden:
                    hidden.setdefault(sheet, []).append(row)
                    is_hidden = False
    return hidden


def _unpacked(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [
            p for p in archive.infolist() if p.filename.endswith((".xml", ".rels", "mimetype"))
        ]
        check_size(sum(part.file_size for part in parts), "The workbook, once unpacked,")
        return {part.filename: archive.read(part) for part in parts}


def _marked(parts: dict[str, bytes], raised: re.Pattern[bytes]) -> bytes:
    """The workbook with ^ before raised text, so that 12 with footnote 1 does not become 121."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, raised.sub(rb"\g<0>^", xml))
    return packed.getvalue()


def _choose(pages: list[Sheet], sheet: str | int | None, known: Known) -> Sheet:
    if sheet is not None:
        by_name = {str(number): page for number, page in enumerate(pages, 1)}
        by_name |= {page.title.strip().casefold(): page for page in pages}
        if (page := by_name.get(str(sheet).strip().casefold())) is None:
            titles = listed(repr(page.title) for page in pages)
            raise InputError(f"There is no sheet {sheet!r}. Give sheet= one of {titles}.")
        return page

    def promise(page: Sheet) -> tuple[bool, ...]:
        head = list(islice(page.rows(), HEAD_ROWS))
        header = find_header(head, known)
        if header is None or header.row + 1 == len(head):
            return (False,)
        return True, header.recognised >= 2, page.is_visible, len(header.names) > 1

    scores = [promise(page) for page in pages]
    best = [page for page, score in zip(pages, scores, strict=True) if score == max(scores)]
    if len(best) > 1 and max(scores)[0]:
        options = listed((f"sheet={page.title!r}" for page in best), "or")
        raise InputError(f"Several sheets hold a table. Choose one with {options}.")
    return best[0]
