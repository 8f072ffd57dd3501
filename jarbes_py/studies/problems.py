"""Telling the user about every bad row at once."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from jarbes_py.errors import OUR_FILES, InputError, InputWarning
from jarbes_py.support.wording import count, listed


def as_option(columns: Mapping[str, str]) -> str:
    """The `columns=` that a user would type."""
    return f"columns={json.dumps(columns, ensure_ascii=False)}"


def warn_left_out(left_out: Mapping[str, str]) -> None:
    if left_out:
        rows = listed((f"{label} ({why})" for label, why in left_out.items()), most=30)
        warnings.warn(
            f"Left out of the analysis: {rows}.",
            InputWarning,
            skip_file_prefixes=OUR_FILES,
        )


@dataclass
class Problems:
    """What is wrong with which study, gathered for one error."""

    labels: Sequence[str]
    found: dict[int, list[str]] = field(default_factory=dict)

    def add(self, row: int, message: str) -> None:
        self.found.setdefault(row, []).append(message)

    def flag(self, rows: np.ndarray, message: str, *values: np.ndarray) -> None:
        """Record a problem in the marked rows, whose `values` fill the message's {} in turn."""
        for row in np.flatnonzero(rows):
            self.add(int(row), message.format(*(f"{value[row]:.10g}" for value in values)))

    def raise_any(self, *advice: str) -> None:
        if self.found:
            lines = [
                f"  {self.labels[row]}: {message}"
                for row in sorted(self.found)
                for message in self.found[row]
            ]
            title = f"{count(len(self.found))} cannot be used. Correct or remove:"
            raise InputError("\n".join([title, *lines, *advice]))
