"""`jarbes models`"""

from collections.abc import Sequence

import typer

from jarbes_py.cli.building import single
from jarbes_py.models import ALIASES, MODELS, model_function


def models() -> None:
    """List the models."""
    for name in MODELS:
        print(f"{name:11} {(model_function(name).__doc__ or '').splitlines()[0]}")
    for alias, name in ALIASES.items():
        print(f"{alias:11} Another name for {name}.")


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(models)
