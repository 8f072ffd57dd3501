"""Several fits of one question, side by side."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.frequentist import Classical
from jarbes_py.workflows.refits import LIMITS, Fitted, Refits, headline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@runtime_checkable
class Fit(Fitted, Protocol):
    """What a comparison needs of a fit."""

    @property
    def log_likelihood(self) -> Any: ...
    @property
    def converged(self) -> bool: ...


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
    every fit, and leave out the anchors, whose labels were assumed. `elpd_diff` is a fit's
    `elpd_loo` less the best one's, and `diff_se` the standard error of that difference.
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
    specs = [fit.spec for fit in fits.values()]
    data = [spec.studies.table[list(spec.observed)].sort_index() for spec in specs]
    alike = all(
        table.equals(data[0])
        and (x.nesting, x.likelihood) == (specs[0].nesting, specs[0].likelihood)
        for table, x in zip(data, specs, strict=True)
    )
    anchors = {label for spec in specs for label in spec.anchors}
    free = [x for spec in specs[:1] for x in spec.labels(spec.observation_dim) if x not in anchors]
    if not (alike and free):
        return pd.DataFrame()
    import arviz as az

    rows, loos = {}, {}
    for name, fit in fits.items():
        labels = pd.Index(fit.spec.labels(fit.spec.observation_dim))
        pointwise = fit.log_likelihood()[..., labels.get_indexer(free)]
        deviance = -2 * pointwise.sum(axis=-1)
        tree = az.from_dict({"log_likelihood": {"study": pointwise}})
        with warnings.catch_warnings(action="ignore"):  # The table reports what ArviZ warns of.
            loo = loos[name] = az.loo(tree, pointwise=True, reff=1.0)
        rows[name] = {
            "elpd_loo": loo.elpd,
            "loo_se": loo.se,
            "loo_reliable": bool(np.all(loo.pareto_k <= loo.good_k)),
            "dic": deviance.mean() + deviance.var() / 2,
        }
    table = pd.DataFrame.from_dict(rows, "index")
    if len(loos) > 1:
        with warnings.catch_warnings(action="ignore"):
            ranked = az.compare(loos, method="pseudo-BMA", round_to="none")
        table.insert(2, "elpd_diff", -ranked["elpd_diff"].abs() + 0.0)
        table.insert(3, "diff_se", ranked["dse"])
    return table
