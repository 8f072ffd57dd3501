"""Write what is derived from the models' signatures: `python docs/generate.py`.

That is the stub from which editors read the model functions, the API reference, and the table
of R's arguments.
"""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import jarbes_py as jb
from jarbes_py.calls import arguments_of
from jarbes_py.calls.arguments import FROM_R, INPUT, MODEL, SAMPLING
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


def arguments_table(group: str, by_model: bool = True) -> str:
    users: dict[tuple[str, str], list[str]] = {}
    for model in MODELS:
        for a in arguments_of(model).values():
            if a.group == group:
                default = "" if a.default is None else f" Default: `{a.default!r}`."
                users.setdefault((f"`{a.name}`", a.help + default), []).append(model)
    rows = [("Argument", "Meaning", "Models"), *((*key, ", ".join(users[key])) for key in users)]
    return table(*(row if by_model else row[:2] for row in rows))


def first_line(thing: object) -> str:
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def call(name: str, thing: object) -> str:
    if not callable(thing) or isinstance(thing, type) and not issubclass(thing, jb.Normal.__base__):
        return f"`{name}`"
    parameters = inspect.signature(thing).parameters.values()
    shown = [
        "..." if p.kind == p.VAR_KEYWORD else p.name + "=" * (p.default is not p.empty)
        for p in parameters
        if p.name != "self"
    ]
    return f"`{name}({', '.join(shown)})`"


def members(owner: type) -> str:
    inherited = {k: v for base in reversed(owner.__mro__[:-1]) for k, v in vars(base).items()}
    public = {name: thing for name, thing in inherited.items() if name[0] != "_"}
    kept = {name: x for name, x in public.items() if type(x).__doc__ != x.__doc__}
    return table(("Member", "Meaning"), *((call(n, x), first_line(x)) for n, x in kept.items()))


def sections() -> dict[str, dict[str, str]]:
    others = sorted(set(jb.__all__) - {*MODELS, *ALIASES}, key=lambda name: (name < "a", name))
    public = [(call(name, getattr(jb, name)), first_line(getattr(jb, name))) for name in others]
    return {
        "docs/api.md": {
            "models": table(
                ("Model", "Meaning"), *((f"`{m}`", first_line(model_function(m))) for m in MODELS)
            ),
            "input": arguments_table(INPUT, by_model=False),
            "options": arguments_table(MODEL),
            "sampling": arguments_table(SAMPLING, by_model=False),
            "fit": members(jb.Fit),
            "model": members(jb.Model),
            "others": table(("Name", "Meaning"), *public),
        },
        "docs/coming-from-r.md": {"arguments": arguments_table(FROM_R)},
    }


def generated() -> dict[Path, str]:
    """The files as they should be."""
    files = {ROOT / "jarbes_py/api.pyi": stub()}
    for name, parts in sections().items():
        text = (ROOT / name).read_text()
        for key, part in parts.items():
            head, opening, rest = text.partition(f"<!-- generated: {key} -->\n")
            text = head + opening + part + rest[rest.index("<!-- end -->") :]
        files[ROOT / name] = text
    return files


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content)
