"""`jarbes prior`"""

from collections.abc import Sequence
from typing import Any

import typer

from jarbes_py.calls.arguments import INPUT, MODEL, InputOptions, declared
from jarbes_py.cli.building import File, single
from jarbes_py.workflows.evidence import prior_from_studies


def prior(file: File, **options: Any) -> None:
    """Print a prior for the pooled effect, built from other studies, to give to --prior-mu."""
    print(repr(prior_from_studies(file, **options)))


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(prior, [*declared(prior_from_studies, MODEL), *declared(InputOptions, INPUT)])
