"""The graph of a BUGS script: an arrow from each variable to those that depend on it."""

import re
from functools import cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jarbes_py.bugs.nodes import nodes, observed_in, without_comments
from jarbes_py.bugs.transforms import carrier
from jarbes_py.models.definition import Definition
from jarbes_py.plots import style


def parents_in(script: str, kept: set[str]) -> dict[str, set[str]]:
    """The parents of each kept variable, looking through those that are not kept."""
    defined = set(nodes(script))
    direct: dict[str, set[str]] = {}
    for line in without_comments(script).splitlines():
        for name in nodes(line)[:1]:
            used = re.findall(r"[A-Za-z][\w.]*", re.split(r"~|<-|=", line, maxsplit=1)[1])
            direct.setdefault(name, set()).update(set(used) & defined - {name})

    def through(name: str, seen: frozenset[str]) -> set[str]:
        found = direct.get(name, set()) - seen
        return set().union(*({x} if x in kept else through(x, seen | {x}) for x in found))

    return {name: through(name, frozenset([name])) for name in direct if name in kept}


def draw(script: str, definition: Definition) -> Figure:
    random, observed = nodes(script, "~"), observed_in(script, definition.data)
    reported = {parameter.name for parameter in definition.spec.parameters}
    # An SD stands for the node that it is computed from.
    carried = {carrier(name, prior).node: name for name, prior in definition.spec.priors.items()}
    random = [carried.get(name, name) for name in random]
    parents = parents_in(script, {*random, *reported, "w"})
    places = _places(parents)
    across = max(x for x, _ in places.values()) - min(x for x, _ in places.values())
    figure = style.figure(
        max(1.15 * across + 1.6, 5), 0.95 * max(y for _, y in places.values()) + 1.5
    )
    ax = figure.subplots()
    boxes = {}
    for name, place in places.items():
        box = {
            "boxstyle": "round,pad=0.45",
            "facecolor": "#CFE5F3" if name in observed else "white",
            "edgecolor": style.INK,
            "linestyle": "-" if name in random else ":",
        }
        index = re.search(rf"^[^#~<\n]*?\b{re.escape(name)}(\[\w+\])\)?\s*(~|<-)", script, re.M)
        label = name + (index[1] if index and index[1][1].isalpha() else "")
        boxes[name] = ax.text(*place, label, ha="center", va="center", fontsize=9, bbox=box)
    for name in places:
        for parent in parents[name]:
            long = places[parent][1] - places[name][1] > 1
            arrow: dict[str, Any] = {
                "arrowstyle": "-|>",
                "color": style.GREY,
                "connectionstyle": f"arc3,rad={0.2 * long}",
            }
            arrow |= {
                "patchA": boxes[parent].get_bbox_patch(),
                "patchB": boxes[name].get_bbox_patch(),
            }
            ax.annotate("", places[name], places[parent], arrowprops=arrow, zorder=4)
    xs, ys = np.transpose(list(places.values()))
    ax.set(xlim=(xs.min() - 0.7, xs.max() + 0.7), ylim=(-0.4, ys.max() + 0.4))
    ax.axis("off")
    return style.finish(figure, ["Shaded: data. Solid: random. Dotted: computed from its parents."])


def _places(parents: dict[str, set[str]]) -> dict[str, tuple[float, int]]:
    """Each variable stands above its children, and as near to them as its row allows."""
    children = {name: [x for x in parents if name in parents[x]] for name in parents}

    @cache
    def height(name: str, depth: int = 0) -> int:
        below = children[name] if depth < len(parents) else []
        return 1 + max((height(child, depth + 1) for child in below), default=-1)

    rows = {name: height(name) for name in parents}
    for name in parents:
        if not children[name] and parents[name]:  # A prediction stands just below its parents.
            rows[name] = max(min(rows[x] for x in parents[name]) - 1, 0)
    x = {name: float(i) for i, name in enumerate(parents)}
    for _ in range(8):
        for row in sorted(set(rows.values())):
            names = [name for name in parents if rows[name] == row]
            names.sort(key=lambda n: np.mean([x[m] for m in [*parents[n], *children[n]] or [n]]))
            x |= {name: i - (len(names) - 1) / 2 for i, name in enumerate(names)}
    return {name: (x[name], rows[name]) for name in parents}
