"""Where everything on a sheet goes. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from jarbes_py.plots import axis, style, text
from jarbes_py.plots.forest.sheet import Column, Row, Sheet, at_bracket
from jarbes_py.plots.picture import MARGIN

MM = 72 / 25.4
LEADING = 1.2  # This and the lengths below are in ems.
SPACE, _GAP, _GROUP_GAP = 0.3, 0.9, 0.7
_WIDEST_LABEL, _PLOT = 26, 22
# The size of the type, with the narrowest plot and labels, from the best to the least acceptable.
# Journals ask for 6 points or more.
_COMPROMISES = ((8, 16, 18), (7.5, 16, 18), (7, 16, 18), (7, 15, 14), (6.5, 14, 12), (6, 11, 9))
_LEAST_WIDTH = 150 * MM
_MOST_LINES = 3


@dataclass(frozen=True)
class Line:
    """A row of the sheet, as it stands on a page."""

    row: int
    label: Sequence[str]
    height: float
    space_above: float = 0
    is_thin: bool = False  # One of too many to label.


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    size: float  # Of the type.
    label_width: float
    column_widths: Sequence[float]  # Each with the gap before it.
    plot_width: float

    @property
    def left(self) -> float:
        """From the labels' edge to the plot's."""
        pairs = zip(self.sheet.columns, self.column_widths, strict=True)
        return self.label_width + sum(w for c, w in pairs if c.is_left) + _GAP * self.size

    @property
    def width(self) -> float:
        inner = self.label_width + sum(self.column_widths) + self.plot_width
        return inner + _overhead(self.sheet, self.size)

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """Each column's start and end, from the plot's edge on the column's side."""
        edges, spans = {True: self.label_width - self.left, False: 0.0}, []
        for column, width, gap in zip(
            self.sheet.columns, self.column_widths, _gaps(self.sheet.columns), strict=True
        ):
            start = edges[column.is_left]
            spans.append((start + gap * self.size, start + width))
            edges[column.is_left] += width
        return spans

    @cached_property
    def limits(self) -> np.ndarray:
        """The ends of the axis, as reported."""
        sheet, options = self.sheet, self.sheet.options
        if options.xlim is not None:
            return np.asarray(options.xlim, float)
        if options.ticks is not None and np.ptp(np.asarray(options.ticks, float)):
            return np.sort(np.asarray(options.ticks, float))[[0, -1]]
        return axis.ends(sheet.measure, _covered(sheet), sheet.no_effect)

    @cached_property
    def ticks(self) -> np.ndarray:
        if self.sheet.options.ticks is not None:
            return np.asarray(self.sheet.options.ticks, float)
        return axis.ticks_for(self.sheet.measure, self.limits, self.plot_width, self.size)

    @cached_property
    def divide(self) -> float:
        """How far along the axis no effect lies, or the end nearest to it."""
        measure = self.sheet.measure
        return float(np.clip(axis.fraction(measure, self.limits, measure.natural(0.0)), 0, 1))

    @cached_property
    def favours(self) -> list[list[str]]:
        """The lines on each side of no effect."""
        if not self.sheet.options.favours:
            return []
        left, right = (
            name if name.lower().startswith("favo") else f"Favours {name}"
            for name in map(str, self.sheet.options.favours)
        )
        before = self.left + self.divide * self.plot_width
        rooms = before, self.width - 2 * MARGIN - before
        return [
            text.wrap(words, min(room - self.size, _WIDEST_LABEL * self.size), self.size, most=3)
            for words, room in zip((f"← {left}", f"{right} →"), rooms, strict=True)
        ]

    @cached_property
    def statistics(self) -> list[str]:
        room = self.width - 2 * MARGIN
        return [part for line in self.sheet.lines for part in text.wrap(line, room, self.size)]

    @cached_property
    def legend(self) -> tuple[int, float]:
        """Its columns and height."""
        names = [series.name for series in self.sheet.series]
        if len(names) < 2:
            return 0, 0
        return style.legend_shape(names, self.width - 2 * MARGIN, self.size)

    @cached_property
    def header(self) -> float:
        lines = [c.heading.count("\n") + 1 + bool(c.group) for c in self.sheet.columns]
        return (max(lines, default=1) * LEADING + 0.5) * self.size

    @cached_property
    def title_depth(self) -> float:
        """From the axis down to the top of its title."""
        return 5 + self.size * (1.35 + LEADING * max(map(len, self.favours), default=0))

    @property
    def legend_depth(self) -> float:
        return self.title_depth + 1.7 * self.size

    @property
    def statistics_depth(self) -> float:
        return self.legend_depth + self.legend[1]

    @property
    def footer(self) -> float:
        return self.statistics_depth + len(self.statistics) * 1.3 * self.size

    @property
    def pitch(self) -> float:
        return self.size * (1.1 + 0.38 * (len(self.sheet.series) if self.sheet.stacked else 1))

    def line(self, row: int, more: str = "") -> Line:
        kind, previous = self.sheet.rows[row], self.sheet.rows[row - 1] if row else None
        room = self.width - 2 * MARGIN if kind.spans else self.label_width
        label = text.wrap(self.sheet.labels[row] + more, room, self.size, kind.is_bold, _MOST_LINES)
        least = self.pitch if kind == Row.STUDY else 1.5 * self.size
        starts_block = kind in (Row.SUBGROUP, Row.POOLED) and previous not in (None, Row.POOLED)
        height = max(least, (len(label) * LEADING + 0.35) * self.size)
        return Line(row, label, height, 0.6 * self.size * starts_block)

    @cached_property
    def lines(self) -> list[Line]:
        return [self.line(row) for row in range(len(self.sheet.rows))]

    def overview(self) -> list[Line]:
        """Every study as a hairline, in order of effect."""
        rows, effects = self.sheet.rows, self.sheet.series[0].limits[:, 0]
        height, lines = 360 / rows.count(Row.STUDY), []
        for kind, run in groupby(range(len(rows)), rows.__getitem__):
            if kind == Row.STUDY:
                order = sorted((row for row in run if np.isfinite(effects[row])), key=effects.item)
                lines += [Line(row, (), height, is_thin=True) for row in order]
            else:
                lines += map(self.line, run)
        return lines

    def pages(self, room: float) -> list[list[Line]]:
        """Lines by page. A heading stays with its first study, and a total with the last."""
        rows = self.sheet.rows
        blocks: list[list[Line]] = []
        for line in self.lines:
            free = (
                rows[line.row] in (Row.STUDY, Row.SUBGROUP) and rows[line.row - 1] != Row.SUBGROUP
            )
            if free or not blocks:
                blocks.append([])
            blocks[-1].append(line)
        room -= self.header + self.footer + 2 * MARGIN + self.size
        pages: list[list[Line]] = [[]]
        heading = None
        for block in blocks:
            if starts_subgroup := rows[block[0].row] == Row.SUBGROUP:
                heading = block[0].row
            if pages[-1] and depth([*pages[-1], *block]) > room:
                goes_on = heading is not None and not starts_subgroup
                pages.append([self.line(heading or 0, " (continued)")] * goes_on)
            pages[-1] += block
        return pages


def depth(lines: Sequence[Line]) -> float:
    return sum(line.height + line.space_above for line in lines)


def fit(sheet: Sheet) -> Layout | None:
    """The layout with the largest type that fits the width asked for, if any does."""
    wanted = sheet.options.millimetres
    heading = text.width(sheet.heading, 1, True)
    labels = max(
        text.width(text.one_line(label)[:200], 1, kind.is_bold)
        for label, kind in zip(sheet.labels, sheet.rows, strict=True)
        if not kind.spans
    )
    labels = max(min(labels, _WIDEST_LABEL), heading)
    columns = _column_widths(sheet)
    for size, plot, narrowest in _COMPROMISES:
        fixed = sum(columns) * size + _overhead(sheet, size)
        if wanted is None:
            room = max((labels + _PLOT) * size, _LEAST_WIDTH - fixed) / size
        else:
            room = (wanted * MM - fixed) / size
        least = max(min(labels, narrowest), heading)
        if room >= plot + least:
            label = min(labels, max(least, room - 0.75 * _PLOT))
            widths = [width * size for width in columns]
            return Layout(sheet, size, label * size, widths, (room - label) * size)
    return None


def _overhead(sheet: Sheet, size: float) -> float:
    """The margins and the gap before the plot; and with no column after it, room for a tick."""
    is_bare = all(column.is_left for column in sheet.columns)
    return 2 * MARGIN + (_GAP + 2.5 * is_bare) * size


def _gaps(columns: Sequence[Column]) -> list[float]:
    groups = [column.group for column in columns]
    return [
        _GROUP_GAP if group and group == before else _GAP + 0.5 * bool(group or before)
        for before, group in zip(["", *groups], groups, strict=False)
    ]


def cell_widths(sheet: Sheet, column: Column) -> tuple[float, float]:
    """In ems, before and after the line on which brackets stand."""
    whole = before = after = 0.0
    for cell, kind in set(zip(column.cells, sheet.rows, strict=True)):
        if column.align == "bracket" and "[" in cell:
            estimate, interval = at_bracket(cell)
            before = max(before, text.width(estimate, 1, kind.is_bold) + SPACE)
            after = max(after, text.width(interval, 1, kind.is_bold))
        else:
            whole = max(whole, text.width(cell, 1, kind.is_bold))
    return max(before, whole - after), after


def _column_widths(sheet: Sheet) -> list[float]:
    """In ems, each with the gap before it."""
    gaps = _gaps(sheet.columns)
    widths = [
        gap + max(text.widest(column.heading.split("\n"), 1, True), sum(cell_widths(sheet, column)))
        for column, gap in zip(sheet.columns, gaps, strict=True)
    ]
    for group, members in groupby(range(len(widths)), lambda i: sheet.columns[i].group):
        first, *others = members
        needed = text.width(group, 1, True) + gaps[first] - sum(widths[i] for i in others)
        widths[first] = max(widths[first], needed if group else 0)
    return widths


def _covered(sheet: Sheet) -> np.ndarray:
    """What the axis must cover. An interval far wider than the rest runs off it, as an arrow."""
    totals = [total.limits for total in sheet.totals.values()]
    limits = np.vstack([*(series.limits for series in sheet.series), *totals]).astype(float)
    limits = limits[np.isfinite(limits).all(axis=1)]
    widths = limits[:, 2] - limits[:, 1]
    usual = np.median(widths[widths > 0]) if widths.any() else 0
    ordinary = limits[widths <= 3 * usual + np.ptp(limits[:, 0])]
    return np.concatenate([limits[:, 0], ordinary.ravel(), *sheet.parts.values()])
