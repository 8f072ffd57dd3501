"""`jarbes export`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from jarbes_py.calls import build_model
from jarbes_py.cli.building import File, for_each_model
from jarbes_py.cli.output import KeepColumns


def export(
    model: str,
    file: File,
    out: Annotated[str, typer.Option(help="The folder to write.")],
    to: Annotated[str, typer.Option(help="jags, nimble, openbugs or stan.")] = "jags",
    style: Annotated[str, typer.Option(help="'textbook', or for JAGS 'fast'.")] = "textbook",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Allow a folder that is in use.")
    ] = False,
    keep_columns: KeepColumns = None,
    **options: Any,
) -> None:
    """Write a folder that runs a model in another sampler."""
    built = build_model(model, file, **options)
    folder = built.export(out, to, overwrite=overwrite, keep_columns=keep_columns, style=style)
    print(f"Wrote {folder}. Its README.md says how to run it.")


def command(arguments: Sequence[str]) -> typer.Typer:
    return for_each_model(export, arguments, without=["cores", "progress", "backend"])
