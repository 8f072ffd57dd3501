"""The arguments of each model function, gathered from where they are declared."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_type_hints

from jarbes_py.calls.r_arguments import accepted_by
from jarbes_py.models import form_of, model_function
from jarbes_py.sampling import Settings

INPUT, MODEL, SAMPLING, FROM_R = "Input", "Model", "Sampling", "R's arguments"


@dataclass(frozen=True)
class Argument:
    name: str
    type: Any
    default: Any
    help: str
    group: str


@dataclass(frozen=True)
class InputOptions:
    """How to read the studies."""

    measure: Annotated[
        str | None, "OR, RR, HR, RD, MD, SMD or COR. Ratios are then reported as ratios."
    ] = None
    columns: Annotated[
        dict[str, str] | None, "The header of each column that has an unusual one, by its role."
    ] = None
    outcome: Annotated[str | None, "Which analysis of a RevMan export to read."] = None
    sheet: Annotated[str | None, "Which sheet of a workbook to read."] = None
    encoding: Annotated[str | None, "The encoding of a text file that is not UTF-8."] = None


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


@cache
def arguments_of(model: str) -> dict[str, Argument]:
    own = declared(model_function(model), MODEL)
    from_r = [
        Argument(r.name, r.type | None, None, r.meaning(targets), FROM_R)
        for r, targets in accepted_by({argument.name for argument in own})
    ]
    if form_of(model) == "counts":
        text = "If False, the first four columns are yc, nc, yt and nt, whatever their headers."
        from_r.append(Argument("two_by_two", bool, None, text, FROM_R))
    everything = [*declared(InputOptions, INPUT), *own, *declared(Settings, SAMPLING), *from_r]
    return {argument.name: argument for argument in everything}
