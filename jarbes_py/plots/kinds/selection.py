"""How likely a result is to be published, by its p-value, relative to the most significant ones.
The bands are 95% intervals. A flat line at 1 means no selection.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr

from jarbes_py.plots import style, text
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.tables import estimate

_FEWEST_DRAWS = 200
_AVERAGED = "Averaged over the explanations"
_GIVEN = {"selection": "If there is publication bias", "hacking": "If there is p-hacking"}


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.PUBLICATION_WEIGHT))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    omega = spec.pick(draws, Role.PUBLICATION_WEIGHT)
    curves = {_GIVEN[kind]: omega for kind in spec.biases if kind in _GIVEN}
    if spec.name_of(Role.MECHANISM):
        kinds = np.array(spec.labels("mechanism"))[spec.pick(draws, Role.MECHANISM).astype(int)]
        curves = {_AVERAGED: omega} | {
            name: omega[kinds == kind]
            for kind, name in _GIVEN.items()
            if np.sum(kinds == kind) >= _FEWEST_DRAWS
        }
    upper, lower = np.transpose(list(pairwise([np.inf, *spec.facts["cuts"], -np.inf])))
    bands = pd.DataFrame(
        {"z_from": lower, "z_to": upper}, list(map(_band, lower, upper, strict=True))
    )
    parts = {
        name: bands.assign(**dict(zip(("median", "lower", "upper"), estimate(x), strict=True)))
        for name, x in curves.items()
    }
    return pd.concat(parts, names=["curve", "band"])


def _band(lower: float, upper: float) -> str:
    """In two-sided p-values. z is positive in the direction that selection favours."""
    if lower < 0 < upper:
        return "Any other result" if np.isinf(lower) else f"z {lower:.3g} to {upper:.3g}"
    least, most = (float(f"{p:.2g}") for p in sorted(2 * ndtr(-np.abs([lower, upper]))))
    words = f"p {least:g} to {most:g}" if least else f"p below {most:g}"
    if most == 1:
        words = f"p above {least:g}" if least else "any p"
    return words if lower >= 0 else f"Other direction, {words}".removesuffix(", any p")


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    ax = style.panel(ax, 2.9, bottom=0.75)
    curves = table(spec, draws).groupby("curve", sort=False)
    for (name, part), colour, dashes in zip(curves, style.COLOURS, ("-", "--", ":"), strict=False):
        edges = np.arange(len(part) + 1)
        ax.stairs(part["upper"], edges, baseline=part["lower"], fill=True, color=colour, alpha=0.15)
        ax.stairs(part["median"], edges, baseline=None, color=colour, ls=dashes, lw=2, label=name)
    room = style.points_across(ax) / len(part) - 4
    bands = part.index.get_level_values("band")
    ax.set_xticks(
        edges[1:] - 0.5, ["\n".join(text.wrap(x, room, style.SIZE, most=3)) for x in bands]
    )
    ax.set(xlim=(0, len(part)), ylim=(0, 1.05), ylabel="Relative chance of publication")
    ax.set_xlabel("A study's result (two-sided p, in the direction that selection favours)")
    style.legend(ax)
    return style.figure_of(ax)
