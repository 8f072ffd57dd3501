"""Variants of a fit, sampled in parallel and set side by side."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from jarbes_py.errors import OUR_FILES, ConvergenceWarning, InputError
from jarbes_py.models import define
from jarbes_py.sampling import Settings
from jarbes_py.spec import Draws, Role, Run, Sampled, Spec
from jarbes_py.studies import Measure, Studies
from jarbes_py.summary.convergence import diagnose
from jarbes_py.summary.tables import estimate
from jarbes_py.support.wording import listing
from jarbes_py.workflows.fitting import sample
from jarbes_py.workflows.parallel import run_all

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Variant = tuple[str, Studies, dict[str, Any]]  # A model's name, its studies and its options.
LIMITS = ["median", "lower", "upper"]


class Fitted(Protocol):
    """What a workflow needs of a fit."""

    @property
    def spec(self) -> Spec: ...
    @property
    def draws(self) -> Draws: ...
    @property
    def run(self) -> Run: ...
    @property
    def convergence(self) -> Any: ...


@dataclass(frozen=True, repr=False)
class Refits:
    """The pooled effect of several fits. `table` has a row for each, on the analysis scale."""

    table: pd.DataFrame
    measure: Measure

    def _shown(self) -> pd.DataFrame:
        shown = self.table.dropna(axis=1, how="all").drop(columns="mean", errors="ignore")
        shown[LIMITS] = self.measure.natural(shown[LIMITS])
        return shown.rename(columns={"median": self.measure.name})

    def __repr__(self) -> str:
        return self._shown().to_string(float_format="{:.3g}".format, na_rep="")

    def _repr_html_(self) -> str:
        return self._shown().to_html(float_format="{:.3g}".format, na_rep="")

    def plot(self, ax: Any = None) -> Figure:
        """The pooled effect and its 95% interval in each fit."""
        from jarbes_py.plots.several import intervals

        return intervals(self.table, self.measure, ax)


def headline(fit: Fitted) -> dict[str, Any]:
    """A fit as one row."""
    spec = fit.spec
    if not spec.name_of(Role.POOLED):
        raise InputError("This fit has no pooled effect to compare.")
    pooled = spec.pick(fit.draws, Role.POOLED)
    row: dict[str, Any] = {
        "mean": pooled.mean(),
        **dict(zip(LIMITS, estimate(pooled), strict=True)),
    }
    for column, role in (("tau", Role.HETEROGENEITY), ("p_bias", Role.BIAS_SHARE)):
        row[column] = np.median(spec.pick(fit.draws, role)) if spec.name_of(role) else np.nan
    return row | {"converged": (fit.convergence or diagnose(spec, fit.draws)).converged}


def sample_variant(variant: Variant, settings: Settings) -> Sampled:
    model = define(*variant, standard_order=settings.style == "fast")
    return sample(model, replace(settings, progress=False))


def _headline_of(variant: Variant, settings: Settings) -> dict[str, Any]:
    return headline(sample_variant(variant, replace(settings, cores=1)))


def refit(
    fit: Fitted, variants: dict[str, Variant], first: str, what: str, settings: Settings
) -> Refits:
    """A row for the fit, named `first`, and one for each variant. `what` heads the names."""
    jobs = [(variant, settings) for variant in variants.values()]
    rows = [headline(fit)]
    rows += run_all(_headline_of, jobs, "Refitting", settings.cores, settings.progress)
    rows = [{"error": str(row)} if isinstance(row, Exception) else row for row in rows]
    table = pd.DataFrame(rows, pd.Index([first, *variants], name=what), [*rows[0], "error"])
    if unsettled := list(table.index[~table["converged"].eq(True)]):
        message = f"These fits failed or did not converge; see the table: {listing(unsettled)}."
        warnings.warn(message, ConvergenceWarning, skip_file_prefixes=OUR_FILES)
    return Refits(table, fit.spec.measure)
