"""Figures of several fits together."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import densities, rows, studies, style
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies import Measure
from jarbes_py.summary import tables

Fits = Mapping[str, tuple[Spec, Draws]]


def intervals(table: pd.DataFrame, measure: Measure, ax: Axes | None = None) -> Figure:
    """A row for each fit, with a line through the first."""
    limits = table[["median", "lower", "upper"]].to_numpy(float)
    texts = [
        "failed" if not text else text + (" (not converged)" if settled is False else "")
        for text, settled in zip(rows.as_text(measure, limits), table["converged"], strict=True)
    ]
    figure = rows.forest(
        list(table.index),
        [rows.Series("Pooled", limits)],
        measure,
        columns={"Pooled [95% interval]": texts},
        heading=str(table.index.name).capitalize(),
        reference=limits[0, 0],
        ax=ax,
    )
    return style.finish(figure, ax=ax)


def overlay(fits: Fits, normals: Mapping[str, tuple[float, float]], ax: Axes | None) -> Figure:
    """The pooled effects' posteriors. `normals` gives classical fits by their mean and SD."""
    from scipy.special import ndtri

    curves = {name: spec.pick(draws, Role.POOLED) for name, (spec, draws) in fits.items()}
    scores = ndtri((np.arange(20_000) + 0.5) / 20_000)
    curves |= {name: mean + sd * scores for name, (mean, sd) in normals.items()}
    spec = next(iter(fits.values()))[0]
    return densities.overlay(curves, spec.studies.table["TE"].to_numpy(), spec.measure, ax)


def paired_forest(fits: Fits, ax: Axes | None) -> Figure:
    given = pd.concat(spec.all_studies.table[[]] for spec, _ in fits.values()).index.unique()
    reported = pd.concat(spec.studies.table[["TE", "seTE"]] for spec, _ in fits.values())
    reported = reported[~reported.index.duplicated()].reindex(given)
    series, totals = [studies.observed(reported, colour=style.GREY)], []
    looks = zip(cycle(style.COLOURS), cycle("o^Dv"))
    for (name, (spec, draws)), (colour, marker) in zip(fits.items(), looks, strict=False):
        limits = tables.studies(spec, draws).reindex(reported.index)
        limits = limits.reindex(columns=["theta", "theta_lower", "theta_upper"]).to_numpy()
        series.append(rows.Series(name[:40], limits, colour, marker))
        totals.append(rows.Total(name, tables.estimate(spec.pick(draws, Role.POOLED)), colour))
    texts = rows.as_text(spec.measure, np.vstack([series[0].limits, *(t.limits for t in totals)]))
    columns = {"Reported, and pooled": [cell or "Not estimable" for cell in texts]}
    return rows.forest(list(reported.index), series, spec.measure, totals, columns, ax=ax)
