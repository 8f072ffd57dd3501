"""Render a model's templates."""

import math
import re
import textwrap
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2

from jarbes_py.errors import InputError
from jarbes_py.spec import Definition
from jarbes_py.support.resources import folder

STYLES = ("fast", "textbook")


def literal(value: Any) -> Any:
    """A number as every BUGS dialect reads it. Text passes through."""
    if isinstance(value, str | jinja2.Undefined):
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise TypeError(f"{value!r} cannot stand in a script")
    return portable(f"{float(value) + 0.0:.15g}")


def portable(number: str) -> str:
    """Python's text for a number, with its exponent as in 1.0E-3."""
    digits, _, exponent = number.partition("e")
    if not exponent:
        return digits
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent):+d}"


def comment(text: str, mark: str = "#", width: int = 92) -> str:
    """Any text as comment lines, in ASCII so that every engine reads it and none runs it."""
    plain = ascii(" ".join(text.split()) + "'\"")[1:-4].replace("\\'", "'")
    plain = plain.replace("*/", "* /").replace("/*", "/ *")
    return "\n".join(f"{mark} {line}" for line in textwrap.wrap(plain, width))


@cache
def environment(own_folder: Path | None = None) -> jinja2.Environment:
    """Our templates, behind those of the user's own folder."""
    folders = [own_folder, folder("templates")] if own_folder else [folder("templates")]
    env = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        undefined=jinja2.StrictUndefined,
        comment_start_string="{##",  # "{#" would eat BUGS that opens a block with a comment.
        comment_end_string="##}",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=literal,
    )
    env.filters |= {"literal": literal, "comment": comment}
    return env


def render(
    definition: Definition, template: str, own_folder: Path | None = None, **more: Any
) -> str:
    spec = definition.spec
    variables = {"spec": spec, "priors": spec.priors, **definition.context, **more}
    return environment(own_folder).get_template(template).render(variables)


def bugs_script(definition: Definition, style: str, own_folder: Path | None = None) -> str:
    if style not in STYLES:
        raise InputError(f"style must be 'fast' or 'textbook', not {style!r}.")
    if own_folder and not (own_folder / "bugs").is_dir():
        raise InputError(f"{own_folder} has no folder bugs/. Copy the templates' layout into it.")
    style = style if definition.has_fast else "textbook"
    try:
        text = render(definition, f"bugs/{definition.templates}/{style}.bug.j2", own_folder)
    except jinja2.TemplateError as error:
        if not own_folder:
            raise
        where = f" at line {error.lineno}" if hasattr(error, "lineno") else ""
        raise InputError(f"A template in {own_folder} has a mistake{where}: {error}") from None
    return indented(text)


def indented(script: str, comment_mark: str = "#") -> str:
    """Indent by braces, so that macros need not know where they stand."""
    lines: list[str] = []
    depth = 0
    for line in map(str.strip, script.splitlines()):
        if line or (lines and lines[-1] and not lines[-1].endswith("{")):
            code = line.partition(comment_mark)[0]
            lines.append("  " * (depth - code.startswith("}")) + line if line else "")
            depth += code.count("{") - code.count("}")
    return re.sub(r"\n\n( *\})", r"\n\1", "\n".join(lines).strip()) + "\n"
