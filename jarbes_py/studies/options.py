"""The options of every function that reads studies."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class InputOptions:
    """How to read the studies."""

    measure: Annotated[
        str | None, "OR, RR, HR, IRR, RD, MD, SMD, COR or PLO. Ratios are reported as ratios."
    ] = None
    columns: Annotated[
        dict[str, str] | None, "The header of each column that has an unusual one, by its role."
    ] = None
    outcome: Annotated[
        str | None, "Which analysis (1.2) or subgroup (1.2.3) of a RevMan export to read."
    ] = None
    sheet: Annotated[str | None, "Which sheet of a workbook to read."] = None
    encoding: Annotated[str | None, "The encoding of a text file that is not UTF-8."] = None
