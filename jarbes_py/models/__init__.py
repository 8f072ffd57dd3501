"""The models. Each is a function from studies and options to a `Definition`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, get_type_hints

from jarbes_py.errors import InputError
from jarbes_py.spec import Definition
from jarbes_py.studies import Studies

# Each is the function of that name in the file of that name.
MODELS = (
    "metarandom",
    "bcmeta",
    "bcmixmeta",
    "bcbnp",
    "bcdpmeta",
    "b3lmeta",
    "dpmeta",
    "dpmmeta",
    "dpmetareg",
    "metarisk",
    "hmr",
    "bchmr",
    "armmeta",
)
ALIASES = {"bmeta": "metarandom"}


def model_function(name: str) -> Callable[..., Definition]:
    name = ALIASES.get(name, name)
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose one of {', '.join(MODELS)}.")
    return getattr(import_module(f"{__name__}.{name}"), name)


def form_of(name: str) -> str:
    """The form of table that a model reads: its first argument's annotation, or "effects"."""
    studies = get_type_hints(model_function(name), include_extras=True)["studies"]
    return getattr(studies, "__metadata__", ["effects"])[0]


def options_of(name: str) -> set[str]:
    return set(inspect.signature(model_function(name)).parameters) - {"studies"}


def define(name: str, studies: Studies, options: dict[str, Any]) -> Definition:
    """A model's definition, whose spec records the options that make it again."""
    if unknown := sorted(set(options) - options_of(name)):
        known = ", ".join(sorted(options_of(name)))
        raise InputError(f"{name} has no option {unknown[0]!r}. It has {known}.")
    definition = model_function(name)(studies, **options)
    spec = definition.spec
    return replace(definition, spec=replace(spec, options=options | spec.options))
