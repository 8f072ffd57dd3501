"""Draw a sheet, whole or in pages."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter
from matplotlib.transforms import ScaledTranslation, Transform

from jarbes_py.errors import InputError
from jarbes_py.plots import axis, style, text
from jarbes_py.plots.forest.layout import LEADING, MM, SPACE, Layout, Line, cell_widths, depth, fit
from jarbes_py.plots.forest.sheet import Column, Row, Series, Sheet, at_bracket
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.picture import MARGIN, NOTE_PITCH, NOTE_SIZE, Picture, note_lines

MOST_LABELLED = 400  # Rows in one picture.
MOST_PAGED = 5000


def draw(sheet: Sheet, ax: Axes | None = None) -> Picture:
    layout = fit(sheet)
    if layout is None:
        raise too_narrow(sheet.options)
    is_crowded = sheet.rows.count(Row.STUDY) > MOST_LABELLED
    picture = _Page(layout, layout.overview() if is_crowded else layout.lines, ax).draw()
    if ax is None and len(sheet.rows) <= MOST_PAGED:
        picture.paginate = partial(_pages, layout, is_crowded)
    return picture


def too_narrow(options: ForestOptions) -> InputError:
    return InputError(
        f"The columns do not fit in {options.millimetres:g} mm. "
        "Ask for fewer extra columns, or a greater width."
    )


def _pages(layout: Layout, is_crowded: bool, notes: Sequence[str]) -> list[Picture]:
    footnotes = note_lines(["Page 99 of 99.", *notes], layout.width, min(NOTE_SIZE, layout.size))
    pages = layout.pages(layout.sheet.options.height * MM - NOTE_PITCH * len(footnotes) - MARGIN)
    if len(pages) == 1 and not is_crowded:
        return []
    return [
        style.finish(
            _Page(layout, lines, is_last=number == len(pages)).draw(),
            [f"Page {number} of {len(pages)}.", *notes],
        )
        for number, lines in enumerate(pages, 1)
    ]


class _Page:
    """The panel's y runs down in points. Text hangs from its edges, so it can be a user's own."""

    def __init__(
        self, layout: Layout, lines: Sequence[Line], ax: Axes | None = None, is_last: bool = True
    ) -> None:
        self.layout, self.sheet, self.size = layout, layout.sheet, layout.size
        self.lines, self.is_last = lines, is_last
        self.rows = [line.row for line in lines]
        heights = np.array([line.height for line in lines])
        ends = 0.3 * self.size + np.cumsum(heights + [line.space_above for line in lines])
        self.y, self.depth = ends - heights / 2, depth(lines) + 0.8 * self.size
        self.is_overview = any(line.is_thin for line in lines)
        self.is_own = ax is None
        self.ax = style.tidy(ax) if ax else self._panel()
        self.inches = style.figure_of(self.ax).dpi_scale_trans
        self.fonts = {
            bold: FontProperties(family=text.families(), weight=weight, size=self.size)
            for bold, weight in ((False, "normal"), (True, "bold"))
        }

    def _panel(self) -> Axes:
        layout = self.layout
        left = MARGIN + layout.left
        right = layout.width - left - layout.plot_width
        bottom = layout.footer if self.is_last else layout.statistics_depth
        margins = np.array([left, right, layout.header + MARGIN, bottom + MARGIN]) / 72
        ax = style.panels([layout.plot_width / 72], [self.depth / 72], *margins)[0, 0]
        style.figure_of(ax).note_size = min(NOTE_SIZE, self.size)
        return ax

    def draw(self) -> Picture:
        self._axis()
        if self.is_own and self.sheet.options.stripes and not self.is_overview:
            self._stripes()
        count = len(self.sheet.series)
        step = 0.8 * self.layout.pitch / count * (self.sheet.stacked and not self.is_overview)
        keys = [
            self._series(series, (place - (count - 1) / 2) * step)
            for place, series in enumerate(self.sheet.series[: 1 if self.is_overview else None])
        ]
        self._parts(-(count - 1) / 2 * step)
        self._totals()
        self._labels()
        for column, span in zip(self.sheet.columns, self.layout.spans, strict=True):
            self._column(column, span)
        self._groups()
        self._footer(keys)
        return style.figure_of(self.ax)

    def _shifted(self, base: Transform, right: float = 0, up: float = 0) -> Transform:
        return base + ScaledTranslation(right / 72, up / 72, self.inches)

    def _write(
        self, x: float, y: float, words: str, where: Transform, bold: bool = False, **look: Any
    ) -> Text:
        look = {"verticalalignment": "center_baseline", "color": "black"} | look
        artist = Text(x, y, words, fontproperties=self.fonts[bold], parse_math=False, **look)
        artist.set_transform(where)
        artist.set_clip_on(False)
        return self.ax.add_artist(artist)  # type: ignore[return-value]

    def _axis(self) -> None:
        ax, layout, measure = self.ax, self.layout, self.sheet.measure
        axis.set_scale(ax, measure, layout.limits, layout.ticks)
        labels = axis.uncrowded(measure, layout.limits, layout.ticks, layout.plot_width, self.size)
        ax.xaxis.set_major_formatter(FixedFormatter(labels))
        ax.set_ylim(self.depth, 0)
        style.hide(ax.yaxis)
        ax.spines["left"].set_visible(False)
        ax.spines["bottom"].set_linewidth(0.6)
        ax.tick_params("x", labelsize=self.size, length=3, width=0.6, pad=2)
        ax.set_xlabel(axis.title(measure), fontsize=self.size)
        ax.xaxis.set_label_coords(0.5, 0, self._shifted(ax.transAxes, up=-layout.title_depth))
        if self.sheet.no_effect and measure.has_no_effect:
            ax.axvline(measure.natural(0), color=style.INK, linewidth=0.6, zorder=1)
        if self.sheet.reference is not None:
            at = measure.natural(self.sheet.reference)
            ax.axvline(at, color=self._tint(style.BLUE), linewidth=0.7, linestyle=":", zorder=1)
        ax.spines["top"].set(visible=True, linewidth=0.6)
        right = max([0, *(end for _, end in layout.spans)])
        for side, length in ((0, -layout.left), (1, right)):  # The rest of the headings' rule.
            corner = ScaledTranslation(side, 1, ax.transAxes)  # type: ignore[arg-type]
            look: dict[str, Any] = {"color": "black", "linewidth": 0.6, "clip_on": False}
            ax.add_artist(Line2D([0, length / 72], [0, 0], transform=self.inches + corner, **look))

    def _stripes(self) -> None:
        layout, bands, shaded = self.layout, [], False
        left = -(layout.left + MARGIN / 2) / layout.plot_width
        right = left + (layout.width - MARGIN) / layout.plot_width
        for line, y in zip(self.lines, self.y, strict=True):
            if shaded := self.sheet.rows[line.row] == Row.STUDY and not shaded:
                top, foot = y - line.height / 2, y + line.height / 2
                bands.append([(left, top), (right, top), (right, foot), (left, foot)])
        look: dict[str, Any] = {"facecolors": "#F3F3F3", "linewidths": 0, "clip_on": False}
        where = self.ax.get_yaxis_transform()
        self.ax.add_collection(PolyCollection(bands, transform=where, zorder=0, **look), False)

    def _tint(self, colour: str) -> str:
        return style.INK if self.sheet.options.greyscale and colour in style.COLOURS else colour

    def _intervals(self, limits: np.ndarray, y: np.ndarray, colour: str, width: float) -> None:
        """Lines from lower to upper, with an arrow where one leaves the axis."""
        low, high = self.layout.limits
        ends = limits[:, 1:].clip(low, high)
        segments = np.stack([ends, np.column_stack([y, y])], axis=-1)
        look: dict[str, Any] = {"colors": colour, "rasterized": self.is_overview}
        self.ax.add_collection(LineCollection(list(segments), linewidths=width, **look), False)
        if not self.is_overview:
            self._arrows(limits, y, colour)

    def _arrows(self, limits: np.ndarray, y: np.ndarray, colour: str) -> None:
        low, high = self.layout.limits
        for beyond, end, head in ((limits[:, 1] < low, low, "<"), (limits[:, 2] > high, high, ">")):
            if beyond.any():
                look: dict[str, Any] = {"color": colour, "markersize": 0.42 * self.size, "mew": 0}
                self.ax.plot([end] * beyond.sum(), y[beyond], head, clip_on=False, **look)

    def _series(self, series: Series, offset: float) -> Line2D:
        """Draw it, and give its key for the legend."""
        limits, colour = series.limits[self.rows].astype(float), self._tint(series.colour)
        drawn = ~np.isnan(limits[:, 0])
        limits, y = self.sheet.measure.natural(limits[drawn]), self.y[drawn] + offset
        self._intervals(limits, y, colour, 0.2 if self.is_overview else 0.75)
        side = np.full(len(y), 0.42 * self.size)
        if series.weights is not None:
            shares = np.asarray(series.weights, float) / np.nanmax(series.weights)
            largest = self.size * (0.95 if len(self.sheet.series) == 1 else 0.72)
            side = np.fmax(largest * np.sqrt(shares[self.rows][drawn].clip(0)), 0.28 * self.size)
        face = "white" if series.is_hollow else colour
        is_stroke = series.is_hollow or series.marker == "|"
        self.ax.scatter(
            limits[:, 0],
            y,
            1 if self.is_overview else side**2,
            marker=series.marker,
            label=style.plain(series.name),
            facecolors=face,
            edgecolors=colour if series.is_hollow else None,
            linewidths=0.7 * is_stroke,
            zorder=3,
            rasterized=self.is_overview,
        )
        look: dict[str, Any] = {
            "marker": series.marker,
            "markersize": 0.45 * self.size,
            "mfc": face,
        }
        return Line2D(
            [], [], lw=0.75, color=colour, label=style.plain(series.name), mew=0.7, **look
        )

    def _parts(self, offset: float) -> None:
        points = [
            (effect, y + offset)
            for row, y in zip(self.rows, self.y, strict=True)
            for effect in self.sheet.parts.get(row, ())
        ]
        if points and not self.is_overview:
            effects, ys = np.transpose(points)
            look: dict[str, Any] = {"color": style.GREY, "markersize": 0.55 * self.size, "mew": 0.5}
            self.ax.plot(self.sheet.measure.natural(effects), ys, "|", zorder=1.5, **look)

    def _totals(self) -> None:
        diamonds, faces, edges, half = [], [], [], 0.48 * self.size
        for row, y in zip(self.rows, self.y, strict=True):
            if (total := self.sheet.totals.get(row)) is None:
                continue
            limits = self.sheet.measure.natural(np.asarray(total.limits, float))
            colour = self._tint(total.colour)
            if total.is_prediction:
                self._intervals(limits[None], np.array([y]), colour, 0.22 * self.size)
                continue
            middle, lower, upper = limits.clip(
                1e-300 if self.sheet.measure.is_ratio else -1e300, 1e300
            )
            diamonds.append([(lower, y), (middle, y - half), (upper, y), (middle, y + half)])
            faces.append("white" if self.sheet.rows[row] == Row.SUBTOTAL else colour)
            edges.append(colour)
            self._arrows(limits[None], np.array([y]), colour)
        look: dict[str, Any] = {"facecolors": faces, "edgecolors": edges, "linewidths": 0.8}
        self.ax.add_collection(PolyCollection(diamonds, zorder=3, label="_totals", **look), False)

    def _labels(self) -> None:
        layout, ax = self.layout, self.ax
        where = self._shifted(ax.get_yaxis_transform(), -layout.left)
        self._heading(0, -layout.left, self.sheet.heading, "left")
        for line, y in zip(self.lines, self.y, strict=True):
            kind = self.sheet.rows[line.row]
            for place, part in enumerate(line.label):
                drop = (place - (len(line.label) - 1) / 2) * LEADING * self.size
                at = self._shifted(where, up=-drop) if drop else where
                label = self._write(0, y, part, at, kind.is_bold)
                if kind.spans and text.width(part, self.size, kind.is_bold) > layout.left:
                    label.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 1})
        if thin := [y for line, y in zip(self.lines, self.y, strict=True) if line.is_thin]:
            words = f"{len(thin):,} rows, in order of effect"
            first = next(i for i, line in enumerate(self.lines) if line.is_thin)
            if all(line.is_thin for line in self.lines[first : first + len(thin)]):
                parts = text.wrap(words, layout.left - self.size, self.size)
                self._write(0, float(np.median(thin)), "\n".join(parts), where)

    def _heading(self, side: int, shift: float, heading: str, align: str, above: int = 0) -> None:
        for place, part in enumerate(reversed(heading.split("\n")), above):
            where = self._shifted(self.ax.transAxes, shift, (0.85 + place * LEADING) * self.size)
            self._write(side, 1, part, where, True, horizontalalignment=align)

    def _column(self, column: Column, span: tuple[float, float]) -> None:
        side = 0 if column.is_left else 1
        align = "center" if column.align == "bracket" else column.align
        shift = {"left": span[0], "center": sum(span) / 2, "right": span[1]}[align]
        self._heading(side, shift, column.heading, align)
        panel = self.ax.get_yaxis_transform()
        where = self._shifted(panel, shift)
        before, after = np.multiply(cell_widths(self.sheet, column), self.size)
        bracket = shift + (before - after) / 2
        halves = [
            (self._shifted(panel, bracket - SPACE * self.size), "right"),
            (self._shifted(panel, bracket), "left"),
        ]
        discs = []
        for line, y in zip(self.lines, self.y, strict=True):
            cell, bold = column.cells[line.row], self.sheet.rows[line.row].is_bold
            if line.is_thin:
                continue
            is_split = column.align == "bracket" and "[" in cell
            parts = (
                zip(at_bracket(cell), halves, strict=True) if is_split else [(cell, (where, align))]
            )
            for part, (at, end) in parts:
                if part:
                    self._write(side, y, part, at, bold, horizontalalignment=end)
            discs += [(y, column.discs[cell])] if cell in column.discs else []
        for colour in dict.fromkeys(colour for _, colour in discs):
            ys = [y for y, own in discs if own == colour]
            disc: dict[str, Any] = {"mfc": colour, "mec": style.INK, "mew": 0.3, "clip_on": False}
            disc |= {"marker": "o", "markersize": 1.1 * self.size, "linestyle": ""}
            self.ax.add_artist(Line2D([side] * len(ys), ys, transform=where, **disc))

    def _groups(self) -> None:
        pairs = zip(self.sheet.columns, self.layout.spans, strict=True)
        for group, members in groupby(pairs, lambda pair: pair[0].group):
            columns, spans = zip(*members, strict=True)
            if group:
                above = 1 + max(column.heading.count("\n") for column in columns)
                middle = (spans[0][0] + spans[-1][1]) / 2
                self._heading(0 if columns[0].is_left else 1, middle, group, "center", above)

    def _footer(self, keys: list[Line2D]) -> None:
        layout, panel = self.layout, self.ax.transAxes
        for lines, sign, align in zip(layout.favours, (-1, 1), ("right", "left"), strict=False):
            for place, part in enumerate(lines):
                down = 5 + (1.85 + place * LEADING) * self.size
                where = self._shifted(panel, sign * 0.5 * self.size, -down)
                self._write(layout.divide, 0, part, where, horizontalalignment=align)
        if len(keys) > 1:
            corner = self._shifted(panel, -layout.left, -layout.legend_depth)
            place_: dict[str, Any] = {"bbox_to_anchor": (0, 0), "bbox_transform": corner}
            place_ |= style.LEGEND | {"borderaxespad": 0, "loc": "upper left"}
            self.ax.legend(handles=keys, ncols=layout.legend[0], prop=self.fonts[False], **place_)
        for place, line in enumerate(layout.statistics if self.is_last else ()):
            down = layout.statistics_depth + (place + 0.5) * 1.3 * self.size
            self._write(0, 0, line, self._shifted(panel, -layout.left, -down))
