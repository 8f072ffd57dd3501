"""A whole report as one page of HTML, or an account as a piece of a notebook."""

import base64
import io
from functools import cache
from typing import Any

import jinja2
import pandas as pd

from jarbes_py.report.document import Document, Figure, Table, Text
from jarbes_py.support.resources import folder
from jarbes_py.support.wording import number


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(folder("templates") / "report")
    env = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    env.filters["image"] = _image
    env.tests["text"] = lambda block: isinstance(block, Text)
    env.tests["table"] = lambda block: isinstance(block, Table)
    return env


def page(document: Document) -> str:
    return _templates().get_template("page.html.j2").render(document=document)


def snippet(title: str, sections: dict[str, list[str]], summary: pd.DataFrame | None = None) -> str:
    table = None
    if summary is not None:
        rows = [
            [name, *map(_cell, row, summary, strict=True)] for name, *row in summary.itertuples()
        ]
        table = Table("", [summary.index.name, *summary], rows)
    template = _templates().get_template("notebook.html.j2")
    return template.render(title=title, sections=sections, table=table)


def _cell(value: float, column: str) -> str:
    return "" if pd.isna(value) else f"{value:.3f}" if column == "r_hat" else number(value)


def _image(figure: Figure) -> dict[str, Any]:
    picture, image = figure.draw(None), io.BytesIO()
    picture.savefig(image, format="svg", dpi=110)
    svg = base64.b64encode(image.getvalue()).decode()
    return {"svg": svg, "width": round(picture.get_figwidth() * 110)}
