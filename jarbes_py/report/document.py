"""What a report is made of, whatever it is written as. Every string is plain text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jarbes_py.plots.picture import Picture


@dataclass(frozen=True)
class Text:
    """A "paragraph" for each line, or "bullets", or numbered "references", or "code"."""

    style: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # The first so many are words, and the others numbers.


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    draw: Callable[[float | None], Picture]  # Given the width of the page in mm, if it has one.


type Block = Text | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    finding: str
    brief: dict[str, list[str]]  # With the finding and the estimates, this is the first screen.
    sections: dict[str, list[Block]]
    estimates: dict[str, list[str]] = field(default_factory=dict)  # Each with its two limits.
    warning: str = ""

    def numbered(self) -> Iterator[tuple[str, list[tuple[str, Block]]]]:
        """The sections that hold anything, each table and figure with its number."""
        counters = {Table: count(1), Figure: count(1)}

        def label(block: Block) -> str:
            kind = type(block)
            return f"{kind.__name__} {next(counters[kind])}." if kind in counters else ""

        for heading, blocks in self.sections.items():
            if filled := [b for b in blocks if not isinstance(b, Text) or b.lines]:
                yield heading, [(label(block), block) for block in filled]


def bullets(lines: Sequence[str]) -> Text:
    return Text("bullets", lines)
