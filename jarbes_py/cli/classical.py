"""`jarbes classical`"""

from collections.abc import Sequence
from typing import Any

import typer

from jarbes_py import frequentist
from jarbes_py.calls.arguments import INPUT, MODEL, InputOptions, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import File, single


def classical(
    file: File, form: output.Format = "text", plots: output.Plots = None, **options: Any
) -> None:
    """Run a classical meta-analysis. The plots are forest and funnel."""
    kinds = output.checked(plots, [], [file])
    result = frequentist.classical(file, **options)
    output.write_plots(result, kinds)
    output.show(result, result.summary(), form)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(
        classical, [*declared(frequentist.classical, MODEL), *declared(InputOptions, INPUT)]
    )
