"""Options that are declared once, for Python and the command line alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

INPUT, MODEL, SAMPLING, FROM_R = "Input", "Model", "Sampling", "R's arguments"


@dataclass(frozen=True)
class Argument:
    name: str
    type: Any
    default: Any
    help: str
    group: str


def declared(source: Callable[..., Any], group: str) -> list[Argument]:
    """The annotated options of a function or dataclass."""
    hints = get_type_hints(source, include_extras=True)
    return [
        Argument(
            name, hints[name].__origin__, parameter.default, hints[name].__metadata__[0], group
        )
        for name, parameter in inspect.signature(source).parameters.items()
        if parameter.default is not parameter.empty
    ]
