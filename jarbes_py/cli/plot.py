"""`jarbes plot`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py import plots
from jarbes_py.calls.arguments import INPUT, InputOptions, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.cli.plot_options import check_used, with_plot_options
from jarbes_py.errors import InputError
from jarbes_py.results import loading
from jarbes_py.studies import to_csv


@with_plot_options
def plot(
    kind: Annotated[str, typer.Argument(help=f"One of {', '.join(plots.KINDS)}; or data.")],
    file: Annotated[
        str, typer.Argument(help="A saved fit; for the kind `data`, a file of studies.")
    ],
    out: Annotated[str | None, typer.Option(help="A .png, .svg, .pdf or .tiff file.")] = None,
    formula: Annotated[str | None, typer.Option(help="For `data`: covariates to plot.")] = None,
    *,
    looks: dict[str, Any],
    **reading: Any,
) -> None:
    """Draw a plot. Without --out, print the numbers behind it as CSV."""
    output.checked([f"{kind}={out}"] if out else None, [], [file])
    check_used(looks, ["forest" if kind == "data" else kind])
    if kind == "data":
        if not out:
            raise InputError("Give --out. For the numbers, use `jarbes read`.")
        plots.save(plots.plot_data(file, formula, **reading, **looks), out)
    elif out:
        plots.save(loading.load(file).plot(kind, **looks), out)
    else:
        print(to_csv(loading.load(file).plot_table(kind, **looks)), end="")


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(plot, declared(InputOptions, INPUT))
