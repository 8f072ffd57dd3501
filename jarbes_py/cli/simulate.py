"""`jarbes simulate`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls.arguments import MODEL, declared
from jarbes_py.cli.building import single
from jarbes_py.studies import simulation, to_csv


def simulate(
    biased: Annotated[float, typer.Option(help="The share of studies that are biased.")] = 0.3,
    sample_sizes: Annotated[
        list[int] | None, typer.Option("--sample-size", help="A size to draw from. Repeatable.")
    ] = None,
    bias_sizes: Annotated[
        list[float] | None,
        typer.Option("--bias-size", help="Three times: the mild, large and extreme bias."),
    ] = None,
    **options: Any,
) -> None:
    """Print simulated studies as CSV, some with a mild, large or extreme bias."""
    table = simulation.simulate(
        biased=biased, sample_sizes=sample_sizes, bias_sizes=bias_sizes, **options
    )
    print(to_csv(table, index=False), end="")


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(simulate, declared(simulation.simulate, MODEL))
