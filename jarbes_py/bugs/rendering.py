"""Render templates as scripts."""

import math
import re
import textwrap
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import jinja2

from jarbes_py.bugs.transforms import carrier
from jarbes_py.errors import InputError
from jarbes_py.support.resources import folder


def literal(value: Any, digits: int = 15) -> Any:
    """A number as every BUGS dialect reads it. Text passes through."""
    if isinstance(value, str | jinja2.Undefined):
        return value
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise TypeError(f"{value!r} cannot stand in a script")
    return portable(f"{float(value) + 0.0:.{digits}g}")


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
        auto_reload=own_folder is not None,
    )
    env.filters |= {"literal": literal, "comment": comment}
    env.globals["carrier"] = carrier
    return env


def render(template: str, **variables: Any) -> str:
    return environment().get_template(template).render(variables)


def render_own(own_folder: Path, templates: list[str], **variables: Any) -> str:
    """The first of the templates that exists, with the user's files taken before ours."""
    ours = {*environment().list_templates(), *templates}
    files = {path.relative_to(own_folder).as_posix() for path in own_folder.glob("bugs/**/*.j2")}
    if not files & ours:
        raise InputError(
            f"{own_folder} has no template that takes the place of one of ours. Copy files of "
            f"{folder('templates') / 'bugs'} into its folder bugs/, or write {templates[0]}."
        )
    try:
        return environment(own_folder).select_template(templates).render(variables)
    except jinja2.TemplateError as error:
        where = f" at line {error.lineno}" if hasattr(error, "lineno") else ""
        raise InputError(f"A template in {own_folder} has a mistake{where}: {error}") from None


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
