"""Advice that was written for Python, in the words of the command line."""

import json
import re
import shlex
from collections.abc import Collection

_TEXT = r'"(?:[^"\\]|\\.)*"'
_OPTION = re.compile(
    rf"""(?<![\w-])(?P<name>\w+)=(?!=)(?:(?P<mapping>\{{(?:{_TEXT}: {_TEXT}(?:, )?)+\}})"""
    r"""|"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>True|False|-?\d+(?:\.\d+)?)\b|(?![\w(\[{]))"""
    r"(?: \(--[\w-]+\))?"
)


def as_flags(message: str, options: Collection[str]) -> str:
    """`measure="OR"` becomes `--measure OR`, where the command has that option."""

    def flag(found: re.Match[str]) -> str:
        if found["name"] not in options:
            return found[0]
        name = found["name"].replace("_", "-")
        if found["mapping"]:
            pairs = json.loads(found["mapping"]).items()
            return " ".join(f"--{name} {shlex.quote(f'{role}={header}')}" for role, header in pairs)
        value = found["double"] or found["single"] or found["bare"]
        if found["bare"] == "False":
            return f"--no-{name}"
        return (
            f"--{name} {shlex.quote(value)}" if value and found["bare"] != "True" else f"--{name}"
        )

    return _OPTION.sub(flag, message)
