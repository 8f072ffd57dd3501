"""`jarbes sensitivity`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls.arguments import SAMPLING, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.sampling import Settings


def sensitivity(
    saved: output.Saved,
    form: output.Format = "text",
    plot: output.Plot = None,
    prior_sweep: Annotated[
        bool, typer.Option("--prior-sweep", help="Move the prior of mu instead.")
    ] = False,
    **settings: Any,
) -> None:
    """Refit a saved fit under other assumptions."""
    variants = "prior_mu" if prior_sweep else None
    output.refit(saved, lambda fit: fit.sensitivity(variants, **settings), form, plot)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(sensitivity, declared(Settings, SAMPLING))
