"""`jarbes adjust`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls.arguments import INPUT, InputOptions, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import File, single
from jarbes_py.elicitation import adjust_for_bias
from jarbes_py.studies import to_csv
from jarbes_py.support.files import replacing


def adjust(
    file: File,
    elicitations: Annotated[str, typer.Argument(help="The filled-in output of `jarbes sheet`.")],
    form: output.Format = "text",
    out: Annotated[
        str | None, typer.Option(help="Write the adjusted studies to this CSV file.")
    ] = None,
    plots: output.Plots = None,
    **reading: Any,
) -> None:
    """Adjust studies for judged biases. The plots are forest, assessors and biases."""
    kinds = output.checked(plots, [out], [file, elicitations])
    result = adjust_for_bias(file, elicitations, **reading)
    if out:
        with replacing(out) as draft:
            draft.write_text(to_csv(result.adjusted[["study", "TE", "seTE"]], index=False), "utf-8")
    output.write_plots(result, kinds)
    output.show(result, result.summary(), form)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(adjust, declared(InputOptions, INPUT))
