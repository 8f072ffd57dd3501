"""Make commands whose options come from the Python API, so that there is no second list."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer

from jarbes_py.cli.flags import as_flags
from jarbes_py.errors import InputError
from jarbes_py.studies.catalogue import locate
from jarbes_py.support.arguments import Argument

DEFAULT_MODEL = "meta"

File = Annotated[str, typer.Argument(help="A file of studies, or the name of a bundled data set.")]


def new_app(**settings: Any) -> typer.Typer:
    # Plain help: Rich's markup would swallow the brackets in formulas and parameter names.
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **settings
    )


def single(
    function: Callable[..., None], arguments: Iterable[Argument] = (), *leading: Any
) -> typer.Typer:
    """A command from a function, whose `**options` become these arguments."""
    app = new_app()
    app.command()(with_options(function, arguments, *leading))
    return app


def for_each_model(
    function: Callable[..., None], given: Sequence[str], without: Iterable[str] = ()
) -> typer.Typer:
    """A subcommand for each model, from a function that takes the model's name first.

    `without` names arguments, or whole groups of them, that do not apply. If the command line
    names no model, this is the default model's command.
    """
    from jarbes_py.calls import arguments_of  # Not at the top, so that `jarbes read` starts fast.
    from jarbes_py.models import MODELS, model_function

    def arguments(name: str) -> list[Argument]:
        return [a for a in arguments_of(name).values() if not {a.name, a.group} & {*without}]

    chosen = [name for name in given[:1] if name != "--help"]
    if chosen and chosen[0] not in MODELS and not _is_meant_as_model(chosen[0]):
        return single(function, arguments(DEFAULT_MODEL), DEFAULT_MODEL)
    app = new_app(help=function.__doc__, no_args_is_help=True)
    app.callback()(lambda: None)  # Keeps a lone subcommand from becoming the command.
    for name in chosen or MODELS:
        text = inspect.getdoc(model_function(name))
        app.command(name, help=text)(with_options(function, arguments(name), name))
    return app


def _is_meant_as_model(word: str) -> bool:
    return word.isidentifier() and not locate(word).is_file()


def with_options(
    function: Callable[..., None], arguments: Iterable[Argument], *leading: Any
) -> Callable[..., None]:
    own = list(inspect.signature(function).parameters.values())[len(leading) :]
    own = [parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD]
    added = {a.name: a for a in arguments if a.name not in {p.name for p in own}}

    switches = {name: _switch(a) for name, a in added.items() if {str, bool} <= _types(a)}
    names = {*added, *(parameter.name for parameter in own)}

    def run(**values: Any) -> None:
        options = {name: _value(added[name], values.pop(name)) for name in added}
        options |= {name: False for name, off in switches.items() if values.pop(off.name)}
        try:
            function(*leading, **values, **{k: v for k, v in options.items() if v is not None})
        except InputError as error:
            raise InputError(as_flags(str(error), names)) from None

    run.__doc__ = function.__doc__
    parameters = [*own, *map(_option, added.values()), *switches.values()]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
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
    if {str, bool} <= types:
        text += " Give a column, or true."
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


def _switch(argument: Argument) -> inspect.Parameter:
    """The --no-x of an option that otherwise takes a column."""
    flag = argument.name.replace("_", "-")
    option = typer.Option(f"--no-{flag}", help=f"Turn off the default of --{flag}.")
    return inspect.Parameter(
        f"no_{argument.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=False,
        annotation=Annotated[bool, option],
    )


def _metavar(argument: Argument) -> str | None:
    return "PRIOR" if argument.name.startswith("prior_") else None


def _value(argument: Argument, value: Any) -> Any:
    if isinstance(value, str) and bool in _types(argument):
        return {"true": True, "false": False}.get(value.lower(), value)
    if not isinstance(value, list):
        return value
    if len(value) == 1 and "=" not in value[0] and str in _types(argument):
        return value[0]
    if bad := [item for item in value if "=" not in item]:
        raise InputError(f"--{argument.name} takes NAME=VALUE, not {bad[0]!r}.")
    # A header may hold "=", as in "Drug (n=40)"; elsewhere it is the name, a label, that may.
    split = str.split if argument.name == "columns" else str.rsplit
    return dict(split(item, "=", 1) for item in value) or None
