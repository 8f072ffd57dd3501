"""Draws with their description: all of a fit that needs no sampler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Run, Spec
from jarbes_py.summary import absolute, account, cohort, methods, prediction, subgroups, tables
from jarbes_py.summary.convergence import Convergence, diagnose
from jarbes_py.support.files import PathLike

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Posterior:
    """A sampled model. Print it for an account in words.

    Attributes
    ----------
    spec : Spec
        The model, its data, priors and assumptions.
    draws : dict of numpy.ndarray
        Each parameter's draws, shaped (chain, draw, ...).
    run : Run
        The script, seed, chain lengths and versions.
    """

    spec: Spec
    draws: Draws
    run: Run
    # Called on first use, since most fits never need the pointwise log-likelihood.
    log_likelihood: Callable[[], np.ndarray] | None = None

    def __repr__(self) -> str:
        sections = account.fit_sections(self.spec, self.draws, self.run, self.convergence)
        return account.as_text(account.heading(self.spec), sections)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the log-likelihood's values, since the function that makes them is local."""
        pointwise = self.log_likelihood and partial(np.asarray, self.log_likelihood())
        return type(self), (self.spec, self.draws, self.run, pointwise)

    def _repr_html_(self) -> str:
        from jarbes_py import report

        sections = account.fit_sections(self.spec, self.draws, self.run, self.convergence)
        return report.snippet(account.heading(self.spec), sections, self.summary())

    @property
    def script(self) -> str:
        """The BUGS text that ran."""
        return self.run.script

    @property
    def seed(self) -> int | None:
        """The seed that gives these draws again."""
        return self.run.seed

    @cached_property
    def convergence(self) -> Convergence:
        """The worst R-hat and effective sample size, and what fell short."""
        return diagnose(self.spec, self.draws)

    @property
    def converged(self) -> bool:
        """Whether R-hat is at most 1.01 and there are enough effective draws."""
        return self.convergence.converged

    @cached_property
    def idata(self) -> xr.DataTree:
        """The posterior, the data and the pointwise log-likelihood, as ArviZ takes them."""
        from jarbes_py.storage.tree import to_tree

        pointwise = self.log_likelihood() if self.log_likelihood else None
        return to_tree(self.spec, self.draws, pointwise)

    def summary(
        self,
        parameters: str | Sequence[str] | None = None,
        *,
        level: float = 0.95,
        interval: str = "central",
        back_transform: bool = False,
    ) -> pd.DataFrame:
        """One row for each parameter, on the analysis scale.

        Parameters
        ----------
        parameters : str or list of str, optional
            By default, all but those with a value for each study.
        level : float
            The probability inside the interval.
        interval : {"central", "hdi"}
            Equal tails, or the shortest interval.
        back_transform : bool
            Show effects as ratios or correlations. Read their median: with few studies the mean
            of a ratio is huge.
        """
        table = tables.summary(self.spec, self.draws, parameters, level, interval, back_transform)
        return self._flagged(table)

    def studies(
        self, *, level: float = 0.95, interval: str = "central", back_transform: bool = False
    ) -> pd.DataFrame:
        """One row for each study, in input order. Takes the options of `summary`.

        `theta` is the posterior median of the study's true effect. Bias models add `theta_bias`,
        the same with its bias; `p_biased`; and `anchor`, which marks the labels that were assumed.
        A study that is not `estimable`, such as one with no events, has empty estimates.
        """
        table = tables.studies(self.spec, self.draws, level, interval, back_transform)
        return self._flagged(tables.with_every_row(self.spec, table))

    def subgroups(
        self, reference: str | None = None, *, level: float = 0.95, back_transform: bool = False
    ) -> pd.DataFrame:
        """The pooled effect in each subgroup or design, and its difference from a reference.

        `p_above` is the probability that it exceeds the reference's. With `back_transform`, the
        difference between two ratios is their ratio.

        Parameters
        ----------
        reference : str, optional
            The subgroup that the others are compared with. By default, the first.
        """
        table = subgroups.subgroups(self.spec, self.draws, reference, level, back_transform)
        return self._flagged(table)

    def absolute(self, control_risk: Any = None, *, level: float = 0.95) -> pd.DataFrame:
        """Events per 1,000 people without and with treatment, and the number needed to treat.

        Parameters
        ----------
        control_risk : float or list of float, optional
            The risk without treatment, such as 0.1. By default, the control groups' median.
        """
        return self._flagged(absolute.absolute(self.spec, self.draws, control_risk, level))

    def methods(self) -> str:
        """A paragraph for the methods section of a paper, with its references."""
        return str(methods.methods(self.spec, self.run, self.convergence))

    def probability(
        self,
        parameter: str,
        *,
        above: float | None = None,
        below: float | None = None,
        back_transform: bool = False,
    ) -> Any:
        """The posterior probability that a parameter lies above, below or between values.

        The values are on the analysis scale, unless `back_transform` is set. A vector, such as
        "theta", gives a Series; "theta[Guo et al. 2020]" picks one element.
        """
        return tables.probability(self.spec, self.draws, parameter, above, below, back_transform)

    def coclustering(self) -> pd.DataFrame:
        """The probability that two studies are in one cluster. Unbiased studies count as one."""
        return self._flagged(tables.coclustering(self.spec, self.draws))

    def predict(
        self, new_rows: Any, *, level: float = 0.95, back_transform: bool = False
    ) -> pd.DataFrame:
        """The mean effect, and the interval for a new study, at other values of the covariates.

        Parameters
        ----------
        new_rows : DataFrame or dict
            The covariates, such as `{"latitude": [20, 50]}`.
        """
        table = prediction.predict(self.spec, self.draws, new_rows, level, back_transform)
        return self._flagged(table)

    def effect(
        self,
        subgroup: Any = None,
        *,
        bias_correction: Any = cohort.BIAS_CORRECTION,
        level: float = 0.95,
        back_transform: bool = False,
    ) -> pd.DataFrame:
        """The log odds ratio and the untreated risk in subgroups of patients, for hmr and bchmr.

        Parameters
        ----------
        subgroup : dict, list of dict or DataFrame, optional
            Values of risk factors, such as `{"male": 1, "age": 70}`. The others are at their
            reference: 0, the first level, or the mean. By default, each 0/1 factor in turn.
        bias_correction : float or (float, float)
            How many times the cohort's bias to take away, or uniform bounds for that.
        """
        spec, draws = self.spec, self.draws
        return self._flagged(
            cohort.effect(spec, draws, subgroup, bias_correction, level, back_transform)
        )

    def samplers(self) -> pd.DataFrame:
        """The method that JAGS chose for each variable, and how many of its nodes use it."""
        nodes = [(node.partition("[")[0], name) for node, name in self.run.samplers.items()]
        table = pd.DataFrame(nodes, columns=["variable", "sampler"])
        return table.value_counts(sort=False).rename("nodes").reset_index("sampler")

    def save(self, path: PathLike, *, keep_columns: bool | str | Sequence[str] = False) -> Path:
        """Write a netCDF file that `jb.load` and ArviZ open.

        Only the columns in use are saved. `keep_columns` names others, or is True for all.
        """
        from jarbes_py.storage import netcdf

        return netcdf.save(self.idata, self.spec, self.run, path, keep_columns)

    def report(
        self, path: PathLike, *, control_risk: Any = None, sensitivity: Any = False, **forest: Any
    ) -> Path:
        """Write a report: one HTML file that works offline or, if named *.docx, a Word file.

        Parameters
        ----------
        control_risk : float or list of float, optional
            The risks without treatment at which to give effects per 1,000, as in `absolute`.
        sensitivity : bool, or the result of `sensitivity`
            Add a table of sensitivity analyses. True runs the default ones.
        **forest
            Options of the forest plot, such as `favours` and `sort`.
        """
        from jarbes_py import report
        from jarbes_py.report.content import content

        def document() -> report.Document:
            refits = self.sensitivity() if sensitivity is True else sensitivity
            if refits and not hasattr(refits, "table"):
                raise InputError("sensitivity must be True, or the result of fit.sensitivity().")
            fit = self.spec, self.draws, self.run, self.convergence
            table = refits.table if refits else None
            return content(
                *fit, self._other_estimates() | _classical(self.spec), control_risk, table, **forest
            )

        return report.write(path, document)

    def sensitivity(self, variants: Any = None, **settings: Any) -> Any:
        raise NotImplementedError("Refitting needs a Fit, which knows its model.")

    def plot(self, kind: str = "forest", **options: Any) -> Figure:
        """Draw a plot, such as "forest", "posterior" or "bias". One-panel plots take `ax`."""
        from jarbes_py import plots

        return plots.plot(self.spec, self.draws, kind, converged=self.converged, **options)

    def plot_table(self, kind: str = "forest", **options: Any) -> pd.DataFrame:
        """The numbers behind a plot."""
        from jarbes_py import plots

        return self._flagged(plots.table(self.spec, self.draws, kind, **options))

    def _other_estimates(self) -> dict[str, np.ndarray]:
        """What other methods make of the same studies, for the report."""
        return {}

    def _flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table that carries what its reader must know."""
        table.attrs = {
            "converged": self.converged,
            "direction": self.spec.direction,
            "anchors": dict(self.spec.anchors),
            "left_out": dict(self.spec.studies.left_out),
        }
        return table


def _classical(spec: Spec) -> dict[str, np.ndarray]:
    """The classical estimate from the same rows, where there is one to compare with."""
    from jarbes_py.frequentist import classical

    formula = spec.design.formula if spec.design else None
    try:
        fit = classical(spec.studies, formula=formula, subgroups=False)
    except InputError:
        return {}
    method = {"MH": "Mantel-Haenszel"}.get(fit.method, fit.method)
    name = f"Classical ({method}{', rows as independent' * bool(spec.nesting)})"
    return {name: fit.pooled} if fit.df > 0 else {}
