"""A report as a Word document."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Mm, Pt, RGBColor

from jarbes_py.report.document import Document, Figure, Table, Text
from jarbes_py.support.wording import printable

_A4, _MARGIN, _WIDTH, _TALLEST = (210, 297), 20, 170, 230  # Millimetres.
_DPI = 200
_SHORT = 16  # A table of so many rows stays on one page.
_STYLES = {"paragraph": None, "bullets": "List Bullet", "references": "Small", "code": "Code"}


def save(document: Document, path: Path) -> None:
    file = _blank(printable(document.title))
    file.add_heading(printable(document.title), 0)
    if document.warning:
        _run(file.add_paragraph(), document.warning, bold=True).font.color.rgb = RGBColor(192, 0, 0)
    _run(file.add_paragraph(), document.finding, bold=True).font.size = Pt(13)
    if len(document.estimates) > 1:
        rows = [[name, "{} ({} to {})".format(*x)] for name, x in document.estimates.items()]
        _table(file, "", Table("", ["Analysis", "Pooled effect (95% interval)"], rows))
    for heading, sentences in document.brief.items():
        file.add_heading(heading, 2)
        _text(file, Text("bullets", sentences))
    for heading, blocks in document.numbered():
        file.add_heading(heading, 1)
        for label, block in blocks:
            if isinstance(block, Text):
                _text(file, block)
            elif isinstance(block, Table):
                _table(file, label, block)
            else:
                _figure(file, label, block)
    file.save(str(path))


def _blank(title: str) -> Any:
    file: Any = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page = file.sections[0]
    page.page_width, page.page_height = map(Mm, _A4)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
    styles = file.styles
    styles["Normal"].font.name, styles["Normal"].font.size = "Arial", Pt(10)
    styles["Title"].font.size = Pt(18)
    styles["Caption"].font.bold, styles["Caption"].font.color.rgb = False, RGBColor(60, 60, 60)
    for name, size, space in (("Small", 9, 3), ("Cell", 8, 1), ("Code", 7.5, 0)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(size)
        style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(space), 1
    styles["Code"].font.name = "Courier New"
    return file


def _run(paragraph: Any, text: str, bold: bool = False) -> Any:
    run = paragraph.add_run(printable(text))
    if bold:
        run.bold = True
    return run


def _text(file: Any, block: Text) -> None:
    lines: Sequence[str] = block.lines
    if block.style == "code":
        lines = [*"\n".join(lines).splitlines(), ""]
    elif block.style == "references":
        lines = [f"[{number}] {line}" for number, line in enumerate(lines, 1)]
    style = file.styles[_STYLES[block.style] or "Normal"].style_id
    for line in lines:
        _styled(file.add_paragraph(printable(line)), style)


def _styled(paragraph: Any, style_id: str) -> Any:
    # Setting `style` searches all the styles each time, which takes most of a long table's time.
    paragraph._p.style = style_id
    return paragraph


def _caption(file: Any, label: str, text: str) -> Any:
    paragraph = file.add_paragraph(style="Caption")
    _run(paragraph, f"{label} ", bold=True)
    _run(paragraph, text)
    return paragraph


def _room(heading: str, *cells: str) -> int:
    """A column's share of the width, in letters. Its heading and its long cells may wrap."""
    return min(max(map(len, ["", *heading.split(), *cells])), 32) + 4


def _table(file: Any, label: str, block: Table) -> None:
    if label:
        _caption(file, label, block.caption).paragraph_format.keep_with_next = True
    lines = [block.header, *block.rows]
    lengths = [_room(*column) for column in zip(*lines, strict=True)]
    table = file.add_table(0, len(lengths), style="Light List Accent 1")
    table.autofit = False
    for column, length in zip(table.columns, lengths, strict=True):
        column.width = Mm(_WIDTH * length / sum(lengths))
    for line in lines:
        row = table.add_row()
        if line is block.header:
            row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # Repeats on each page.
        for index, (cell, text) in enumerate(zip(row.cells, line, strict=True)):
            paragraph = _styled(cell.paragraphs[0], "Cell")
            _run(paragraph, text).bold = line is block.header
            if len(lines) <= _SHORT and line is not lines[-1]:
                paragraph.paragraph_format.keep_with_next = True
            if index >= block.text_columns:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    file.add_paragraph(style="Small")


def _figure(file: Any, label: str, block: Figure) -> None:
    pages = block.draw(_WIDTH).pages
    for page in pages:
        image = io.BytesIO()
        page.savefig(image, format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
        width, height = 25.4 * page.get_size_inches()
        paragraph = file.add_paragraph()
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = page is pages[-1]
        scale = min(1, _WIDTH / width, _TALLEST / height)
        shape = paragraph.add_run().add_picture(image, width=Mm(scale * width))
        shape._inline.docPr.set("descr", printable(block.caption))
    _caption(file, label, block.caption)
