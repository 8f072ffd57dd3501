"""Write what is derived from the models' signatures: `python docs/generate.py`.

That is the stub from which editors read the model functions, and the table of R's arguments.
"""

import inspect
import re
import subprocess
import sys
from pathlib import Path

from jarbes_py.calls import arguments_of
from jarbes_py.calls.arguments import FROM_R
from jarbes_py.models import ALIASES, MODELS, model_function

ROOT = Path(__file__).parents[1]
STUB_HEAD = """\
# Written by docs/generate.py. Change the models' own signatures instead.
from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, overload

from pandas import DataFrame

from jarbes_py.probability.priors import Prior
from jarbes_py.results import Fit, Model
from jarbes_py.studies import Source
"""


def type_name(kind: object) -> str:
    text = kind.__name__ if isinstance(kind, type) else str(kind)
    return re.sub(r"[\w.]+\.(?=\w)", "", text)


def stub() -> str:
    parts = [STUB_HEAD]
    for name in MODELS:
        options = "".join(
            f"{a.name}: {type_name(a.type)}{' | None' * (a.name == 'two_by_two')} = {a.default!r}, "
            for a in arguments_of(name).values()
        )
        parts += [
            f"@overload\ndef {name}(data: Source, *, {options}sample: Literal[True] = True)"
            " -> Fit:",
            f'    """{inspect.getdoc(model_function(name))}\n"""'.replace("\n", "\n    "),
            f"@overload\ndef {name}(data: Source, *, sample: Literal[False], **options: Any)"
            " -> Model: ...",
        ]
    text = "\n".join([*parts, *(f"{alias} = {name}" for alias, name in ALIASES.items())])
    for step in (["check", "--fix", "--quiet", "--select=I,F401"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--stdin-filename", "jarbes_py/api.pyi"]
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text


def table(*rows: tuple[str, ...]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]) + "\n"


def r_arguments() -> str:
    users: dict[tuple[str, str], list[str]] = {}
    for model in MODELS:
        for a in arguments_of(model).values():
            if a.group == FROM_R:
                users.setdefault((f"`{a.name}`", a.help), []).append(model)
    rows = ((*key, "all" if len(x) == len(MODELS) else ", ".join(x)) for key, x in users.items())
    return table(("Argument", "Meaning", "Models"), *rows)


def generated() -> dict[Path, str]:
    """The files as they should be."""
    page = ROOT / "docs/coming-from-r.md"
    head, opening, rest = page.read_text("utf-8").partition("<!-- generated: arguments -->\n")
    text = head + opening + r_arguments() + rest[rest.index("<!-- end -->") :]
    return {ROOT / "jarbes_py/api.pyi": stub(), page: text}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")
