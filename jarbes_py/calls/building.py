"""Sort a call's arguments, read its studies and define its model."""

import inspect
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from jarbes_py.calls.arguments import FROM_R, INPUT, MODEL, SAMPLING, arguments_of
from jarbes_py.calls.r_arguments import translate
from jarbes_py.errors import InputError, InputWarning
from jarbes_py.models import define, form_of, model_function
from jarbes_py.probability.priors import Prior
from jarbes_py.results import Fit, Model
from jarbes_py.sampling import Settings
from jarbes_py.studies import Source, load_studies, read_table


def build_model(name: str, data: Source, **given: Any) -> Model:
    """The model that a call with these arguments describes."""
    arguments = arguments_of(name)
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in given.items():
        key = key.replace(".", "_")
        if key not in arguments:
            raise InputError(_unknown(name, key))
        argument = arguments[key]
        if argument.type is bool and value not in (True, False, None):
            raise InputError(f"{key} must be True or False, not {value!r}.")
        if value is not None and not (isinstance(value, str) and value == argument.default):
            groups[argument.group][key] = value
    settings = Settings(**groups[SAMPLING])
    if not groups[FROM_R].pop("two_by_two", True):
        groups[INPUT]["columns"] = _first_four_columns(data, groups[INPUT])
    studies = load_studies(data, form=form_of(name), **groups[INPUT])

    def default_priors(options: dict[str, Any]) -> Mapping[str, Prior]:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return define(name, studies, options).spec.priors

    options = translate(groups[FROM_R], groups[MODEL], arguments.keys(), default_priors)
    return Model(define(name, studies, options, standard_order=settings.style == "fast"), settings)


def _first_four_columns(data: Source, reading: dict[str, Any]) -> dict[str, str]:
    if "columns" in reading:
        raise InputError("two_by_two=False and columns= both choose the columns. Give only one.")
    table = read_table(data, sheet=reading.get("sheet"), encoding=reading.get("encoding"))
    roles = ("events_control", "n_control", "events_treat", "n_treat")
    return dict(zip(roles, table.columns, strict=False))


def _unknown(model: str, key: str) -> str:
    close = get_close_matches(key, list(arguments_of(model)), n=1)
    hint = f"Did you mean {close[0]}?" if close else f"help(jb.{model}) lists its arguments."
    return f"{model} has no argument {key!r}. {hint}"


def public_function(name: str) -> Callable[..., Any]:
    """The function that users call, with every argument in its signature and docstring."""

    def function(data: Source, *, sample: bool = True, **given: Any) -> Fit | Model:
        model = build_model(name, data, **given)
        return model.fit() if sample else model

    keyword = inspect.Parameter.KEYWORD_ONLY
    options = {a.name: a.default for a in arguments_of(name).values()} | {"sample": True}
    signature = inspect.Signature(
        [
            inspect.Parameter("data", inspect.Parameter.POSITIONAL_OR_KEYWORD),
            *(inspect.Parameter(key, keyword, default=value) for key, value in options.items()),
        ]
    )
    function.__name__ = function.__qualname__ = name
    function.__module__ = "jarbes_py.api"
    function.__doc__ = _docstring(name)
    function.__dict__["__signature__"] = signature
    return function


def _docstring(name: str) -> str:
    def entry(title: str, text: str) -> str:
        return f"{title}\n{textwrap.indent(textwrap.fill(text, 88), '    ')}"

    arguments = arguments_of(name).values()
    return "\n".join(
        [
            inspect.getdoc(model_function(name)) or "",
            "\nParameters\n----------",
            entry("data", "A DataFrame, the path of a file, or the name of a bundled data set."),
            *(entry(a.name, a.help) for a in arguments if a.group != FROM_R),
            entry("sample", "If False, return the Model without sampling it."),
            "\nOther Parameters\n----------------",
            *(entry(a.name, f"As in R. {a.help}") for a in arguments if a.group == FROM_R),
            "\nReturns\n-------\nFit",
        ]
    )
