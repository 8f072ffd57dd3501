"""A classical fit: its tables, its account and its plots."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from scipy import special

from jarbes_py.errors import InputError
from jarbes_py.probability.estimators import METHODS, Problem, Weighted, h_from_q
from jarbes_py.studies import Measure, Source, Studies, get_measure, load_studies
from jarbes_py.studies.covariates import Design, design, with_covariates
from jarbes_py.summary import account
from jarbes_py.support.wording import count, number, with_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def classical(
    data: Source,
    method: Annotated[str, "How to estimate tau: REML, DL, PM, or EE for none."] = "REML",
    *,
    formula: Annotated[str | None, "Covariates of the mean, such as '~ latitude'."] = None,
    knapp_hartung: Annotated[bool, "Use Knapp and Hartung's t intervals."] = False,
    **reading: Any,
) -> Classical:
    """Classical meta-analysis or meta-regression, with no priors and no sampling.

    `method` is "REML", "DL" (DerSimonian-Laird), "PM" (Paule-Mandel) or "EE" (common effect).
    Takes the options of `read_studies`.
    """
    if str(method).upper() not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    studies = with_covariates(load_studies(data, **reading), formula)
    found = None if formula is None else design(studies.table, formula)
    result = Classical(
        studies, found if found and found.names else None, method.upper(), knapp_hartung
    )
    if result._problem.df < knapp_hartung:
        raise InputError(
            "There are too few studies: there must be more than there are coefficients."
        )
    return result


@dataclass(frozen=True, repr=False)
class Classical:
    """The result of `classical`. Print it for an account in words."""

    data: Studies
    design: Design | None
    method: str
    knapp_hartung: bool

    @property
    def title(self) -> str:
        adjusted = ", Knapp-Hartung" * self.knapp_hartung
        return f"Classical meta-analysis ({METHODS[self.method]}{adjusted})"

    @property
    def measure(self) -> Measure:
        return get_measure(self.data.measure)

    @cached_property
    def _covariates(self) -> np.ndarray:
        return self.design.matrix if self.design else np.empty((len(self.data.table), 0))

    @cached_property
    def _problem(self) -> Problem:
        y, se = (self.data.table[name].to_numpy() for name in ("TE", "seTE"))
        centred = self._covariates - self._covariates.mean(axis=0)
        return Problem(y, se**2, np.column_stack([np.ones(len(y)), centred]))

    @cached_property
    def tau2(self) -> float:
        """The estimate of the between-study variance."""
        return self._problem.tau2(self.method)

    @cached_property
    def _fit(self) -> Weighted:
        return self._problem.at(self.tau2)

    def _estimate(self, row: np.ndarray, level: float, more: float = 0) -> list[float]:
        """A combination of the centred coefficients: mean, SD, limits and p-value."""
        df, scale = np.inf, 1.0
        if self.knapp_hartung:
            df, scale = self._problem.df, self._fit.q / self._problem.df
        mean = row @ self._fit.coefficients
        sd = np.sqrt(scale * row @ self._fit.covariance @ row + more)
        reach = sd * special.stdtrit(df, (1 + level) / 2)
        return [mean, sd, mean - reach, mean + reach, _p_value(mean, sd, df)]

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Estimates with confidence intervals. The row `mu_new` is the prediction interval."""
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
        unit = np.eye(self._problem.x.shape[1])
        rows = {"mu": self._estimate(np.r_[1, -self._covariates.mean(axis=0)], level)}
        if self.design:
            for name, row in zip(self.design.names, unit[1:], strict=True):
                rows[f"gamma[{name}]"] = self._estimate(row, level)
            rows["mu_average"] = self._estimate(unit[0], level)
        if self.method != "EE" and self._problem.df:
            rows["tau"] = [self.tau2**0.5, np.nan, *self._problem.q_profile(level) ** 0.5, np.nan]
            rows["mu_new"] = [*self._estimate(unit[0], level, self.tau2)[:4], np.nan]
        columns = ["mean", "sd", "lower", "upper", "p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("parameter")

    @property
    def pooled(self) -> np.ndarray:
        """The pooled effect, at the average of any covariates, and its 95% limits."""
        mean, _, lower, upper, _ = self._estimate(np.eye(self._problem.x.shape[1])[0], 0.95)
        return np.array([mean, lower, upper])

    def heterogeneity(self, level: float = 0.95) -> pd.DataFrame:
        """Cochran's Q, and I2 (in percent) and H: from tau as in metafor, and from Q."""
        df, common = self._problem.df, self._problem.at(0)
        rows: dict[str, list[float]] = {}
        if df:
            rows["Q"] = [common.q, np.nan, np.nan, df, special.chdtrc(df, common.q)]
            h = {"_from_Q": h_from_q(common.q, df, level)}
            if self.method != "EE":
                tau2 = np.r_[self.tau2, self._problem.q_profile(level)]
                h = {"": np.sqrt(1 + tau2 * common.trace / df)} | h
            for suffix, values in h.items():
                rows[f"I2{suffix}"] = [*100 * (1 - values**-2), np.nan, np.nan]
                rows[f"H{suffix}"] = [*values, np.nan, np.nan]
        columns = ["estimate", "lower", "upper", "df", "p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("statistic")

    def studies(self) -> pd.DataFrame:
        """Each study's effect and its weight in percent."""
        weights = 100 * self._fit.weights / self._fit.weights.sum()
        return self.data.table[["TE", "seTE"]].assign(weight=weights)

    def egger(self) -> pd.Series:
        """Egger's regression test for a lopsided funnel. NaN where it cannot be done."""
        se = np.sqrt(self._problem.variance)
        problem = Problem(
            self._problem.y, se**2, np.column_stack([self._problem.x, se - se.mean()])
        )
        found = pd.Series(np.nan, ["bias", "sd", "df", "p"], name="Egger")
        scaled = problem.x / np.maximum(abs(problem.x).max(axis=0), 1e-300)
        if problem.df > 0 and np.ptp(se) > 0 and np.linalg.matrix_rank(scaled) == scaled.shape[1]:
            fit = problem.at(0)
            bias, sd = fit.coefficients[-1], np.sqrt(fit.covariance[-1, -1] * fit.q / problem.df)
            found[:] = [bias, sd, problem.df, _p_value(bias, sd, problem.df)]
        return found

    def __repr__(self) -> str:
        table, natural = self.summary()[["mean", "lower", "upper"]], self.measure.natural
        where = " at the average covariates" * bool(self.design)
        result = [f"Pooled {self.measure.name}{where}: {with_interval(natural(self.pooled))}."]
        for name, row in table.iterrows():
            if name == "mu_new":
                result.append(
                    "Prediction interval: {} to {}.".format(*map(number, natural(row[1:])))
                )
            elif not name.startswith("mu"):
                result.append(
                    f"{name}{account.analysis_scale(self.measure)}: {with_interval(row)}."
                )
        checks, spread, egger = [], self.heterogeneity(), self.egger()
        if len(spread):
            q, i2 = spread.iloc[0], spread.iloc[1]
            checks.append(
                f"Q = {number(q['estimate'])} on {q['df']:.0f} df, p = {q['p']:.2g}; "
                f"I2 = {i2['estimate']:.0f}% ({i2['lower']:.0f}% to {i2['upper']:.0f}%)."
            )
        if egger.notna().all():
            checks.append(f"Egger's test for a lopsided funnel: p = {egger['p']:.2g}.")
        sections = {"Result": result, "Checks": checks, "Data": account.about_studies(self.data)}
        return account.as_text(f"{self.title} of {count(len(self.data.table))}", sections)

    def plot(self, kind: str = "forest", ax: Any = None) -> Figure:
        """Draw the "forest" or the "funnel" plot."""
        from jarbes_py.plots import rows, studies, style

        if kind not in ("forest", "funnel"):
            raise InputError(f"A classical fit has the plots 'forest' and 'funnel', not {kind!r}.")
        table, notes = self.studies(), [f"{self.title}.", *style.left_out(self.data.left_out)]
        if kind == "funnel":
            return style.finish(studies.funnel(table, self.measure, self.pooled[0], ax), notes, ax)
        where = " (average covariates)" * bool(self.design)
        series, totals = studies.observed(table), [rows.Total("Pooled" + where, self.pooled)]
        if "mu_new" in (summary := self.summary()).index:
            limits = summary.loc["mu_new", ["mean", "lower", "upper"]].to_numpy()
            totals.append(rows.Total("New study" + where, limits, is_prediction=True))
        everything = np.vstack([series.limits, *(total.limits for total in totals)])
        columns = {
            "Estimate [95% CI]": rows.as_text(self.measure, everything),
            "Weight": [f"{weight:.1f}%" for weight in table["weight"]],
        }
        figure = rows.forest(list(table.index), [series], self.measure, totals, columns, ax=ax)
        return style.finish(figure, notes, ax)


def _p_value(mean: float, sd: float, df: float) -> float:
    return 2 * special.stdtr(df, -abs(mean) / sd) if sd > 0 else np.nan
