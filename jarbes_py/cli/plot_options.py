"""The options of the plots, for every command that draws one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from jarbes_py.calls.arguments import Argument, declared
from jarbes_py.errors import InputError
from jarbes_py.plots.options import ForestOptions

_ARGUMENTS = [
    *declared(ForestOptions, "forest"),
    Argument("covariate", str | None, None, "The covariate of the regression plot.", "regression"),
    Argument("intervals", bool, None, "Add 95% bands to the tau trace.", "tau_trace"),
]
# Those that are typed otherwise than they are passed.
_TYPED = {"ticks": str, "width": str}
_SHOWN = {
    "favours": "LEFT RIGHT",
    "arms": "TREATED CONTROL",
    "xlim": "LOW HIGH",
    **dict.fromkeys(["sort", "extra", "risk_of_bias", "covariate"], "COLUMN"),
    **dict.fromkeys(["width", "height"], "MM"),
}


def with_plot_options(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options. Its parameter `looks` gets those that were typed."""

    @wraps(function)
    def command(*arguments: Any, **values: Any) -> None:
        typed = {argument.name: values.pop(f"plot_{argument.name}") for argument in _ARGUMENTS}
        looks = {name: value for name, value in typed.items() if value is not None}
        if "ticks" in looks:
            looks["ticks"] = looks["ticks"].split(",")
        function(*arguments, looks=looks, **values)

    own = [p for p in inspect.signature(function).parameters.values() if p.name != "looks"]
    parameters = sorted([*own, *map(_parameter, _ARGUMENTS)], key=lambda p: p.kind)
    command.__dict__["__signature__"] = inspect.Signature(parameters)
    return command


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parameter(argument: Argument) -> inspect.Parameter:
    flag, kind = _flag(argument.name), _TYPED.get(argument.name, argument.type)
    option = typer.Option(
        f"{flag}/--no-{flag[2:]}" if kind is bool else flag,
        help=f"Plot: {argument.help}",
        metavar=_SHOWN.get(argument.name),
        show_default=False,
    )
    return inspect.Parameter(
        f"plot_{argument.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def looks_of(kind: str, looks: dict[str, Any]) -> dict[str, Any]:
    """The options that belong to this kind of plot."""
    own = {argument.name for argument in _ARGUMENTS if argument.group == kind}
    return {name: value for name, value in looks.items() if name in own}


def check_used(looks: dict[str, Any], kinds: list[str]) -> None:
    for argument in _ARGUMENTS:
        if argument.name in looks and argument.group not in kinds:
            raise InputError(
                f"{_flag(argument.name)} belongs to the {argument.group} plot, which was not asked "
                f"for. Ask for it, as in --plot {argument.group}={argument.group}.pdf."
            )
