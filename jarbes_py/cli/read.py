"""`jarbes read`"""

import sys
from collections.abc import Sequence
from typing import Any

import typer

from jarbes_py.cli.building import File, single
from jarbes_py.studies import get_measure, load_studies, to_csv
from jarbes_py.studies.groupings import SAME_STUDY
from jarbes_py.studies.options import InputOptions
from jarbes_py.support.arguments import INPUT, declared


def read(file: File, **options: Any) -> None:
    """Print the studies of a file as they were understood: CSV with study, TE and seTE."""
    studies = load_studies(file, **options)
    scale = [f"TE is the {get_measure(studies.measure).scale_name}."] if studies.measure else []
    print(*scale, *studies.account(), sep="\n", file=sys.stderr)
    print(to_csv(studies.table.filter(["TE", "seTE", SAME_STUDY]), index=True), end="")


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(read, declared(InputOptions, INPUT))
