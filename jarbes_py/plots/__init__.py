"""Figures. Each kind is a module of `kinds`, with `applies`, `table` and `draw`."""

import inspect
from importlib import import_module
from types import ModuleType
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from jarbes_py.errors import InputError
from jarbes_py.plots import style
from jarbes_py.plots.studies import plot_data
from jarbes_py.plots.style import save
from jarbes_py.spec import Draws, Spec

__all__ = ["caption", "check_kind", "kinds_for", "plot", "plot_data", "save", "table"]

KINDS = (
    "forest",
    "posterior",
    "bias",
    "coclustering",
    "regression",
    "designs",
    "baseline_risk",
    "weights",
    "effect",
    "arms",
    "funnel",
    "predictive",
    "tau_trace",
    "prior",
    "chains",
)


def _module(kind: str) -> ModuleType:
    return import_module(f"{__name__}.kinds.{kind}")


def kinds_for(spec: Spec) -> list[str]:
    return [kind for kind in KINDS if _module(kind).applies(spec)]


def caption(kind: str) -> str:
    return " ".join((_module(kind).__doc__ or "").split())


def check_kind(spec: Spec, kind: str) -> None:
    if kind not in KINDS or not _module(kind).applies(spec):
        raise InputError(f"This model has no plot {kind!r}. It has {', '.join(kinds_for(spec))}.")


def _call(spec: Spec, draws: Draws, kind: str, what: str, options: dict[str, Any]) -> Any:
    check_kind(spec, kind)
    function = getattr(_module(kind), what)
    known = list(inspect.signature(function).parameters)[2:]
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"The plot {kind!r} has no option {unknown[0]}. It takes {', '.join(known) or 'none'}."
        )
    return function(spec, draws, **options)


def table(spec: Spec, draws: Draws, kind: str, **options: Any) -> pd.DataFrame:
    return _call(spec, draws, kind, "table", options)


def plot(spec: Spec, draws: Draws, kind: str, converged: bool = True, **options: Any) -> Figure:
    figure = _call(spec, draws, kind, "draw", options)
    notes = [] if converged else [style.NOT_CONVERGED]
    return style.finish(figure, notes + style.notes_on(spec), options.get("ax"))
