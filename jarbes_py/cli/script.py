"""`jarbes script`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls import build_model
from jarbes_py.calls.arguments import SAMPLING
from jarbes_py.cli.building import File, for_each_model

Style = Annotated[str, typer.Option(help="'textbook', to learn from, or 'fast', which a fit runs.")]


def script(model: str, file: File, style: Style = "textbook", **options: Any) -> None:
    """Print the BUGS script of a model for a file of studies."""
    print(build_model(model, file, style=style, **options).script, end="")


def command(arguments: Sequence[str]) -> typer.Typer:
    return for_each_model(script, arguments, without=[SAMPLING])
