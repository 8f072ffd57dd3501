"""`jarbes read-draws`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.results import loading


def read_draws(
    folder: Annotated[str, typer.Argument(help="A folder written by `jarbes export`, and run.")],
    form: output.Format = "text",
    report: output.Report = None,
    save: output.Save = None,
    plots: output.Plots = None,
) -> None:
    """Summarise the finished run in an exported folder."""
    kinds = output.checked(plots, [report, save], [])
    output.finish(loading.read_draws(folder), form, report, save, kinds)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(read_draws)
