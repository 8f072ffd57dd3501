"""A figure with its footnotes and pages, and how it is written to a file."""

import io
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from jarbes_py.plots import text
from jarbes_py.plots.options import PAGE, image_format
from jarbes_py.support.files import PathLike, replacing

NOTE_SIZE, NOTE_PITCH, MARGIN = 7, 8.8, 4  # Points.
_PRINT_DPI, _MOST_PIXELS = 300, 30_000
_SAVING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "ps.fonttype": 42,
    "svg.hashsalt": "jarbes",
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
}


class Picture(Figure):
    """A figure that pyplot does not hold, so nothing leaks, and that a notebook shows once."""

    notes: Sequence[str] = ()
    has_other_scripts = False
    note_size: float = NOTE_SIZE
    paginate: Callable[[Sequence[str]], list[Picture]] | None = None  # Given the footnotes.

    @cached_property
    def pages(self) -> list[Picture]:
        """The figure in pages. Only a long forest plot has more than one."""
        return (self.paginate(self.notes) if self.paginate else None) or [self]

    def draw(self, renderer: Any) -> None:
        # Hinting would make text wider than it was measured to be.
        with rc_context({"text.hinting": "no_hinting"}):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        """As in matplotlib, with text kept as text. A PDF, or a name with {page}, gets pages."""
        name = os.fspath(fname) if isinstance(fname, str | os.PathLike) else ""
        form = options.get("format") or Path(name).suffix[1:].lower()
        if PAGE in name:
            for number, page in enumerate(self.pages, 1):
                page.savefig(name.replace(PAGE, str(number)), **options)
            return
        if rcParams["savefig.dpi"] == "figure":
            options.setdefault("dpi", min(_PRINT_DPI, _MOST_PIXELS / self.get_figheight()))
        if form == "pdf":
            self._save_pages(fname, options | {"format": form})
            return
        if form == "svg":
            options.setdefault("metadata", {"Date": None})
        if form in ("tif", "tiff"):
            options.setdefault("pil_kwargs", {"compression": "tiff_lzw"})
        with rc_context(_SAVING):
            super().savefig(fname, **options)

    def _save_pages(self, target: Any, options: dict[str, Any]) -> None:
        from matplotlib.backends.backend_pdf import PdfPages

        if isinstance(target, PdfPages):  # Its owner sets the fonts, which it writes on closing.
            for page in self.pages:
                Figure.savefig(page, target, **options)  # type: ignore[arg-type]
            return
        # Fonts of other scripts are seldom TrueType, and cannot be embedded as if they were.
        kind = 3 if any(page.has_other_scripts for page in self.pages) else 42
        metadata = options.pop("metadata", None)
        with rc_context({"pdf.fonttype": kind}), PdfPages(target, metadata=metadata) as book:
            self._save_pages(book, options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=min(120, _MOST_PIXELS / self.get_figheight()))
        return image.getvalue()

    def grow(self, top: float = 0, bottom: float = 0) -> None:
        """Add room above or below, in points, and leave the panels their size."""
        before = 72 * self.get_figheight()
        after = before + top + bottom
        self.set_figheight(after / 72)
        if engine := self.get_layout_engine():
            engine.set(rect=(0, bottom / after, 1, before / after))  # type: ignore[call-arg]
            return
        for ax in self.axes:
            corners = ax.get_position(original=True).get_points()
            ax.set_position(Bbox(corners * [1, before / after] + [0, bottom / after]))

    def footnote(self, notes: Sequence[str], colour: str) -> None:
        self.notes = notes
        lines = note_lines(notes, 72 * self.get_figwidth(), self.note_size)
        self.grow(bottom=NOTE_PITCH * len(lines) + MARGIN)
        for row, line in enumerate(reversed(lines)):
            place = MARGIN / 72, (MARGIN + 2 + NOTE_PITCH * row) / 72
            look: dict[str, Any] = {
                "fontsize": self.note_size,
                "color": colour,
                "parse_math": False,
            }
            self.text(*place, line, transform=self.dpi_scale_trans, **look)


def note_lines(notes: Sequence[str], width: float, size: float) -> list[str]:
    return text.wrap(" ".join(notes), width - 2 * MARGIN, size) if notes else []


def save(picture: Picture, path: PathLike) -> None:
    """Write a figure so that a failure loses nothing."""
    form, name = image_format(path), os.fspath(path)
    for number, page in enumerate(picture.pages if PAGE in name else [picture], 1):
        with replacing(name.replace(PAGE, str(number))) as draft:
            page.savefig(draft, format=form)
