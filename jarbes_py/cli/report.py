"""`jarbes report`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.results import loading


def report(saved: output.Saved, out: Annotated[str, typer.Option(help="The HTML file.")]) -> None:
    """Write the HTML report of a saved fit."""
    output.checked(None, [out], [saved])
    fit = loading.load(saved)
    fit.report(out)
    raise typer.Exit(0 if fit.converged else output.NOT_CONVERGED)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(report)
