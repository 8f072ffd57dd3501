"""`jarbes sheet`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls.arguments import INPUT, InputOptions, declared
from jarbes_py.cli.building import File, single
from jarbes_py.elicitation import elicitation_sheet
from jarbes_py.studies import to_csv


def sheet(
    file: File,
    assessors: Annotated[
        list[str] | None, typer.Option("--assessor", help="A name. Repeatable.")
    ] = None,
    **reading: Any,
) -> None:
    """Print a blank sheet, as CSV, on which assessors can judge each study's biases."""
    table = elicitation_sheet(file, assessors or ["Assessor 1"], **reading)
    print(to_csv(table, index=False), end="")


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(sheet, declared(InputOptions, INPUT))
