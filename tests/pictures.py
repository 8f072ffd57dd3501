"""Read back what a figure holds."""

from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.text import Text


def drawn_texts(figure):
    """Each text that is really drawn, with its box in pixels."""
    found, draw = [], Text.draw

    def spy(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found.append((text, Text.get_window_extent(text, renderer)))

    with mock.patch.object(Text, "draw", spy), mock.patch.object(RendererAgg, "draw_text"):
        FigureCanvasAgg(figure).draw()
    return found


def words(figure):
    return [text.get_text() for text, _ in drawn_texts(figure)]


def assert_legible(figure):
    """No text leaves the figure, touches another, or is smaller than journals allow."""
    texts, boxes = zip(*drawn_texts(figure), strict=True)
    x0, y0, x1, y1 = np.array([box.extents for box in boxes]).T
    clipped = (x0 < 0) | (y0 < 0) | (x1 > figure.bbox.x1) | (y1 > figure.bbox.y1)
    assert not [texts[i].get_text() for i in np.flatnonzero(clipped)]
    touching = (x0[:, None] < x1) & (x0 < x1[:, None]) & (y0[:, None] < y1) & (y0 < y1[:, None])
    pairs = np.argwhere(np.triu(touching, 1))
    assert not [(texts[i].get_text(), texts[j].get_text()) for i, j in pairs]
    assert min(text.get_fontsize() for text in texts) >= 6
    return list(zip(texts, boxes, strict=True))


def collection(ax, label):
    (found,) = [one for one in ax.collections if one.get_label() == label]
    return found


def intervals(ax, label):
    """A forest's series as rows of estimate, lower, upper and height on the page."""
    dots = collection(ax, label)
    lines = ax.collections[list(ax.collections).index(dots) - 1]
    assert isinstance(lines, LineCollection)
    ends, points = np.array(lines.get_segments()), np.asarray(dots.get_offsets())
    assert np.array_equal(ends[:, 0, 1], points[:, 1])
    return np.column_stack([points[:, 0], ends[:, :, 0], points[:, 1]])


def diamonds(ax):
    """Rows of estimate, lower and upper."""
    return np.array([path.vertices[[1, 0, 2], 0] for path in collection(ax, "_totals").get_paths()])


def line(ax, label):
    (found,) = [one for one in ax.lines if one.get_label() == label]
    return np.asarray(found.get_xydata())
