"""`jarbes leave-one-out`"""

from collections.abc import Sequence
from typing import Any

import typer

from jarbes_py.calls.arguments import SAMPLING, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.sampling import Settings


def leave_one_out(
    saved: output.Saved, form: output.Format = "text", plot: output.Plot = None, **settings: Any
) -> None:
    """Refit a saved fit without each study in turn."""
    output.refit(saved, lambda fit: fit.leave_one_out(**settings), form, plot)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(leave_one_out, declared(Settings, SAMPLING))
