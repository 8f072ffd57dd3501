"""`jarbes compare`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.results import loading
from jarbes_py.workflows import comparison


def compare(
    saved: Annotated[list[str], typer.Argument(help="Files written by `jarbes fit --save`.")],
    form: output.Format = "text",
    plots: output.Plots = None,
) -> None:
    """Compare saved fits. The plots are posterior, forest and intervals."""
    kinds = output.checked(plots, [], saved)
    stems = [Path(file).stem for file in saved]
    names = stems if len(set(stems)) == len(stems) else saved
    result = comparison.compare(dict(zip(names, map(loading.load, saved), strict=True)))
    output.write_plots(result, kinds)
    output.show(result, result.table, form)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(compare)
