"""Figures. Each kind is a module of `kinds`, with `applies`, `table` and `draw`.

The forest and the funnel are drawn from a `Review`, so classical fits share them. matplotlib is
loaded only when something is drawn.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.review import NOT_CONVERGED, Review
from jarbes_py.probability import counts
from jarbes_py.spec import Draws, Spec
from jarbes_py.studies import Source, groupings, load_studies
from jarbes_py.studies.covariates import formula_columns, with_covariates
from jarbes_py.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from jarbes_py.plots.picture import Picture

KINDS = (
    "forest",
    "mechanisms",
    "posterior",
    "bias",
    "selection",
    "coclustering",
    "regression",
    "subgroups",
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
_OF_A_REVIEW = ("forest", "funnel")


def _module(kind: str) -> ModuleType:
    return import_module(f"{__name__}.kinds.{kind}")


def kinds_for(spec: Spec) -> list[str]:
    return [kind for kind in KINDS if _module(kind).applies(spec)]


def caption(kind: str) -> str:
    return " ".join((_module(kind).__doc__ or "").split())


def check_kind(spec: Spec, kind: str) -> None:
    if kind not in KINDS or not _module(kind).applies(spec):
        raise InputError(f"This model has no plot {kind!r}. It has {', '.join(kinds_for(spec))}.")


def _check_options(kind: str, known: list[str], options: dict[str, Any]) -> None:
    if unknown := [name for name in options if name not in known]:
        raise InputError(
            f"The plot {kind!r} has no option {unknown[0]}. It takes {', '.join(known) or 'none'}."
        )


def _call(function: Callable[..., Any], kind: str, *fit: Any, **options: Any) -> Any:
    _check_options(kind, list(inspect.signature(function).parameters)[len(fit) :], options)
    return function(*fit, **options)


def table(spec: Spec, draws: Draws, kind: str, **options: Any) -> pd.DataFrame:
    check_kind(spec, kind)
    if kind in _OF_A_REVIEW:
        return review_table(_module(kind).review(spec, draws), kind, **options)
    return _call(_module(kind).table, kind, spec, draws, **options)


def plot(spec: Spec, draws: Draws, kind: str, converged: bool = True, **options: Any) -> Picture:
    from jarbes_py.plots import style

    check_kind(spec, kind)
    warning = [] if converged else [NOT_CONVERGED]
    if kind in _OF_A_REVIEW:
        review = _module(kind).review(spec, draws)
        notes = [*warning, *review.notes, *style.assumed(spec)]
        return plot_review(replace(review, notes=notes), kind, **options)
    figure = _call(_module(kind).draw, kind, spec, draws, **options)
    return style.finish(figure, warning + style.notes_on(spec), options.get("ax"))


def _shared(kind: str, options: dict[str, Any], *also: str) -> tuple[ModuleType, list[Any]]:
    """The module that draws a review, and what it takes besides."""
    if kind not in _OF_A_REVIEW:
        raise InputError(f"A classical fit has the plots 'forest' and 'funnel', not {kind!r}.")
    _check_options(kind, [*also, *(ForestOptions.names() if kind == "forest" else ())], options)
    return import_module(f"{__name__}.{kind}"), [ForestOptions(**options)] * (kind == "forest")


def review_table(review: Review, kind: str = "forest", **options: Any) -> pd.DataFrame:
    module, arguments = _shared(kind, options)
    return module.table(review, *arguments)


def plot_review(
    review: Review, kind: str = "forest", ax: Axes | None = None, **options: Any
) -> Picture:
    module, arguments = _shared(kind, options, "ax")
    return module.draw(review, *arguments, ax)


def plot_data(
    data: Source, formula: str | None = None, *, ax: Axes | None = None, **options: Any
) -> Picture:
    """A forest plot of the studies as reported; or, given a formula, each covariate's bubbles.

    Takes the options of `read_studies`, and those of a fit's forest plot.
    """
    looks = {name: options.pop(name) for name in ForestOptions.names() if name in options}
    studies = with_covariates(load_studies(data, **options), formula)
    if formula is not None and (names := formula_columns(formula, studies.table)):
        from jarbes_py.plots.studies import against

        _check_options("data", [], looks | ({"ax": ax} if ax and len(names) > 1 else {}))
        return against(studies, names, ax)
    table, code = studies.table, str(studies.measure)
    has_counts = code in counts.COLUMNS and set(counts.COLUMNS[code]) <= set(studies.columns)
    empty = list(table.index[~counts.is_estimable(table, code)]) if has_counts else []
    if len(empty) == len(table):
        raise InputError("No study says anything of the ratio, so there is nothing to draw.")
    review = Review(studies, not_estimable=empty, subgroups=groupings.subgroups(studies)[1])
    return plot_review(review, "forest", ax, **looks)


def save(figure: Any, path: PathLike) -> None:
    from jarbes_py.plots import picture

    picture.save(figure, path)
