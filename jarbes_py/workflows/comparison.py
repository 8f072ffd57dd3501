"""Several fits of one question, side by side."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.frequentist import Classical
from jarbes_py.results import Fit
from jarbes_py.workflows.refits import LIMITS, Refits, headline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Comparison(Refits):
    """The result of `compare`. `table` has a row for each fit, on the analysis scale."""

    fits: dict[str, Fit | Classical]

    def plot(self, kind: str = "posterior", ax: Any = None) -> Figure:  # type: ignore[override]
        """Draw the overlaid "posterior" densities, a paired "forest", or the "intervals"."""
        from jarbes_py.plots import several, studies, style

        fits = {name: fit for name, fit in self.fits.items() if isinstance(fit, Fit)}
        if kind not in ("posterior", "forest", "intervals"):
            raise InputError(f"The plots are 'posterior', 'forest' and 'intervals', not {kind!r}.")
        if kind == "intervals" or not fits:
            return super().plot(ax)
        pairs = {name: (fit.spec, fit.draws) for name, fit in fits.items()}
        if kind == "forest":
            figure = several.paired_forest(pairs, ax)
        else:
            others = self.table.drop(index=list(fits))
            sds = (others["upper"] - others["lower"]) / (2 * studies.Z)
            normals = {name: (others.loc[name, "mean"], sds[name]) for name in others.index}
            figure = several.overlay(pairs, normals, ax)
        notes = [style.NOT_CONVERGED] * (not all(fit.converged for fit in fits.values()))
        shared = dict.fromkeys(" ".join(style.notes_on(fit.spec)) for fit in fits.values())
        return style.finish(figure, [*notes, *filter(None, shared)], ax)


def compare(fits: Mapping[str, Fit | Classical] | Sequence[Fit | Classical]) -> Comparison:
    """Put fits side by side: their pooled effects, and LOO and DIC where those can be compared.

    `fits` holds results of model functions or of `classical`, by name or in a list. A higher
    `elpd_loo` or a lower `dic` predicts better. Both need the same data and kind of likelihood in
    every fit, and leave out the anchors, whose labels were assumed.
    """
    if not isinstance(fits, Mapping):
        names = [fit.spec.model if isinstance(fit, Fit) else "classical" for fit in fits]
        fits = {
            name + f" {i + 1}" * (names.count(name) > 1): fit
            for i, (name, fit) in enumerate(zip(names, fits, strict=True))
        }
    named = {str(name): fit for name, fit in fits.items()}
    if not named or not all(isinstance(fit, Fit | Classical) for fit in named.values()):
        raise InputError("compare takes fits by name, such as {'RE': fit, 'BC': other}.")
    measures = {fit.spec.measure if isinstance(fit, Fit) else fit.measure for fit in named.values()}
    if len(measures) > 1:
        kinds = " and ".join(sorted(measure.name for measure in measures))
        raise InputError(f"These fits are on different scales: {kinds}. Give them one measure=.")
    table = pd.DataFrame(map(_row, named.values()), pd.Index(list(named), name="fit"))
    scores = _scores({name: fit for name, fit in named.items() if isinstance(fit, Fit)})
    return Comparison(table.join(scores), measures.pop(), named)


def _row(fit: Fit | Classical) -> dict[str, Any]:
    if isinstance(fit, Fit):
        return headline(fit)
    limits = dict(zip(LIMITS, fit.pooled, strict=True))
    return {"mean": fit.pooled[0], **limits, "tau": fit.tau2**0.5, "converged": True}


def _scores(fits: dict[str, Fit]) -> pd.DataFrame:
    fits = {name: fit for name, fit in fits.items() if fit.log_likelihood}
    data = [fit.spec.studies.table[list(fit.spec.observed)].sort_index() for fit in fits.values()]
    anchors = {label for fit in fits.values() for label in fit.spec.anchors}
    if not data or not all(table.equals(data[0]) for table in data) or len(anchors) == len(data[0]):
        return pd.DataFrame()
    import arviz as az

    rows = {}
    for name, fit in fits.items():
        tree = fit.idata.sel(study=[label for label in data[0].index if label not in anchors])
        with warnings.catch_warnings(action="ignore"):  # The table reports what ArviZ warns of.
            loo = az.loo(tree, pointwise=True, reff=1.0)
        deviance = -2 * tree["log_likelihood"][fit.spec.observed[0]].sum("study").to_numpy()
        rows[name] = {
            "elpd_loo": loo.elpd,
            "loo_se": loo.se,
            "loo_reliable": bool(np.all(loo.pareto_k <= loo.good_k)),
            "dic": deviance.mean() + deviance.var() / 2,
        }
    return pd.DataFrame.from_dict(rows, "index")
