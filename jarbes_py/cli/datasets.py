"""`jarbes datasets`"""

import textwrap
from collections.abc import Sequence

import typer

from jarbes_py import studies
from jarbes_py.cli.building import single


def datasets() -> None:
    """List the bundled data sets. Give the name of one wherever a file is asked for."""
    for name, row in studies.datasets().iterrows():
        print(name)
        for text in (row["description"], f"Source: {row['source']}"):
            print(textwrap.indent(textwrap.fill(text, 86), "  "))


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(datasets)
