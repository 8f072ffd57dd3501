"""The models: parts, their composition, and the presets that users call by name."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, get_type_hints

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.studies import Studies

if TYPE_CHECKING:
    from jarbes_py.models.average import Average
    from jarbes_py.models.definition import Definition

# Each is the function of that name, in the file of that name in `presets`.
MODELS = (
    "meta",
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


def model_function(name: str) -> Callable[..., Any]:
    name = ALIASES.get(name, name)
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose one of {', '.join(MODELS)}.")
    return getattr(import_module(f"{__name__}.presets.{name}"), name)


def form_of(name: str) -> str:
    """The form of table that a model reads: its first argument's annotation, or "effects"."""
    studies = get_type_hints(model_function(name), include_extras=True)["studies"]
    return getattr(studies, "__metadata__", ["effects"])[0]


def options_of(name: str) -> set[str]:
    return set(inspect.signature(model_function(name)).parameters) - {"studies"}


def define(
    name: str, studies: Studies, options: dict[str, Any], standard_order: bool = False
) -> Definition | Average:
    """A model whose spec records the options that make it again.

    In the standard order, its scripts see the same data however the rows were arranged.
    """
    from jarbes_py.models.average import Average, Member
    from jarbes_py.models.definition import definition_of

    if unknown := sorted(set(options) - options_of(name)):
        known = ", ".join(sorted(options_of(name)))
        raise InputError(f"{name} has no option {unknown[0]!r}. It has {known}.")
    name, table = ALIASES.get(name, name), studies.table
    if standard_order:
        table = table.iloc[np.lexsort((table.index.to_numpy(str), table["seTE"], table["TE"]))]
    built = model_function(name)(replace(studies, table=table), **options)
    if not isinstance(built, list):
        return definition_of(built, name, options, studies)
    members = (
        Member(
            c.name,
            c.prior,
            c.structure,
            definition_of(c.structure, name, options | c.options, studies),
        )
        for c in built
    )
    return Average(tuple(members), options)
