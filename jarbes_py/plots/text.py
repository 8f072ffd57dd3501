"""Fonts, and fitting text to a width. Lengths are in points."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

_JOURNAL_FONTS = ("Arial", "Liberation Sans")  # Alike in every width.
_OTHER_SCRIPTS = (
    "Noto Sans CJK",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "Arial Unicode",
    "PingFang",
)
_SLACK = 1.02  # For kerning, and for a viewer's own font.


@cache
def _families(other_scripts: bool) -> list[str]:
    installed = sorted(font_manager.get_font_names())
    first = [name for name in _JOURNAL_FONTS if name in installed][:1]
    found = (next((x for x in installed if x.startswith(f)), None) for f in _OTHER_SCRIPTS)
    return [*first, "DejaVu Sans", *filter(None, found if other_scripts else ()), "sans-serif"]


def families(text: str = "") -> list[str]:
    """The installed fonts that between them can write this text."""
    return _families(any(c > "\u052f" and not "\u2000" <= c < "\u2300" for c in text))


@cache
def _advance(character: str, bold: bool) -> float:
    """A character's width in ems. Summing these is far cheaper than laying out each text."""
    font = FontProperties(family=families(character), weight="bold" if bold else "normal", size=1)
    with_it, without = (
        text_to_path.get_text_width_height_descent(sample, font, False)[0]
        for sample in (f"|{character}|", "||")
    )
    return with_it - without


def width(text: str, size: float, bold: bool = False) -> float:
    return _SLACK * size * sum(_advance(character, bold) for character in text)


def widest(texts: Iterable[str], size: float, bold: bool = False) -> float:
    return max((width(text, size, bold) for text in set(texts)), default=0)


def one_line(text: Any) -> str:
    return "".join(c if c.isprintable() else " " for c in str(text))


def _fitting(text: str, room: float, size: float, bold: bool) -> int:
    """How many characters fit, and at least one."""
    for count, character in enumerate(text):
        room -= width(character, size, bold)
        if room < -1e-6:
            return max(count, 1)
    return len(text)


def wrap(text: str, room: float, size: float, bold: bool = False, most: int = 99) -> list[str]:
    """Lines no wider than `room`. Past `most` the middle goes, as a label's end holds its year."""
    lines: list[str] = []
    rest = one_line(text).strip()
    while (count := _fitting(rest, room, size, bold)) < len(rest):
        if len(lines) == most - 1:
            half = (room - width("…", size, bold)) / 2
            head, tail = (_fitting(x, half, size, bold) for x in (rest, rest[::-1]))
            return [*lines, f"{rest[:head]}…{rest[-tail:]}"]
        space = rest.rfind(" ", 1, count + 1)
        cut = space if space > 0 else count
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    return [*lines, rest]
