"""Make commands whose options come from the Python API, so that there is no second list."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer

from jarbes_py.calls import Argument, arguments_of
from jarbes_py.errors import InputError
from jarbes_py.models import MODELS, model_function

File = Annotated[str, typer.Argument(help="A file of studies, or the name of a bundled data set.")]


def new_app(**settings: Any) -> typer.Typer:
    # Plain help: Rich's markup would swallow the brackets in formulas and parameter names.
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **settings
    )


def single(function: Callable[..., None], arguments: Iterable[Argument] = ()) -> typer.Typer:
    """A command from a function, whose `**options` become these arguments."""
    app = new_app()
    app.command()(with_options(function, arguments))
    return app


def for_each_model(
    function: Callable[..., None], given: Sequence[str], without: Iterable[str] = ()
) -> typer.Typer:
    """A subcommand for each model, from a function that takes the model's name first.

    `without` names arguments, or whole groups of them, that do not apply.
    """
    chosen = [name for name in given[:1] if not name.startswith("-")]
    app = new_app(help=function.__doc__, no_args_is_help=True)
    app.callback()(lambda: None)  # Keeps a lone subcommand from becoming the command.
    for name in chosen or MODELS:
        arguments = [a for a in arguments_of(name).values() if not {a.name, a.group} & {*without}]
        text = inspect.getdoc(model_function(name))
        app.command(name, help=text)(with_options(function, arguments, name))
    return app


def with_options(
    function: Callable[..., None], arguments: Iterable[Argument], *leading: Any
) -> Callable[..., None]:
    own = list(inspect.signature(function).parameters.values())[len(leading) :]
    own = [parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD]
    added = {a.name: a for a in arguments if a.name not in {p.name for p in own}}

    def run(**values: Any) -> None:
        options = {name: _value(added[name], values.pop(name)) for name in added}
        function(*leading, **values, **{k: v for k, v in options.items() if v is not None})

    run.__doc__ = function.__doc__
    run.__dict__["__signature__"] = inspect.Signature([*own, *map(_option, added.values())])
    run.__annotations__ = {}
    return run


def _types(argument: Argument) -> set[Any]:
    kind = argument.type
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
    return {get_origin(member) or member for member in members} - {NoneType}


def _option(argument: Argument) -> inspect.Parameter:
    types = _types(argument)
    flag = "--" + argument.name.replace("_", "-")
    flags, text = [flag], argument.help
    kind: Any = next(iter(types)) if types in ({bool}, {int}, {float}) else str
    if kind is bool:
        flags = [f"{flag}/--no-{flag[2:]}"]
    elif "_" in argument.name:
        flags.append(f"--{argument.name}")
    if dict in types:
        kind = list[str]
        text += " For a mapping, repeat the option, each time with NAME=VALUE."
    if argument.default is not None:
        text += f" Default: {argument.default}."
    option = typer.Option(*flags, help=text, show_default=False, metavar=_metavar(argument))
    return inspect.Parameter(
        argument.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _metavar(argument: Argument) -> str | None:
    return "PRIOR" if argument.name.startswith("prior_") else None


def _value(argument: Argument, value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if len(value) == 1 and "=" not in value[0] and str in _types(argument):
        return value[0]
    if bad := [item for item in value if "=" not in item]:
        raise InputError(f"--{argument.name} takes NAME=VALUE, not {bad[0]!r}.")
    return dict(item.rsplit("=", 1) for item in value) or None
