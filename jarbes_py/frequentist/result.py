"""A classical fit and its tables."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from jarbes_py.errors import InputError
from jarbes_py.frequentist import words
from jarbes_py.frequentist.counts import MEASURES, Counts
from jarbes_py.probability import asymmetry
from jarbes_py.probability.estimators import Problem, Weighted, h_from_q
from jarbes_py.studies import Measure, Studies, get_measure, groupings
from jarbes_py.studies.covariates import Design
from jarbes_py.summary import absolute
from jarbes_py.summary.account import as_text
from jarbes_py.summary.subgroups import DIFFERENCE, checked_reference
from jarbes_py.summary.tables import checked_level
from jarbes_py.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ESTIMATE = ["mean", "sd", "lower", "upper", "p"]


@dataclass(frozen=True, repr=False)
class Classical:
    """The result of `classical`. Print it for an account in words."""

    data: Studies
    design: Design | None
    method: str
    knapp_hartung: bool
    groups: dict[str, str] = field(default_factory=dict)  # Each row's subgroup.
    subgroup_column: str = ""
    is_default: bool = False  # Whether the data chose the method.

    def __repr__(self) -> str:
        return as_text(words.heading(self), words.sections(self))

    @property
    def title(self) -> str:
        adjusted = ", Knapp-Hartung" * self.knapp_hartung
        kind = ", common effect" * (self.method in MEASURES)
        return f"Classical meta-analysis ({words.METHODS[self.method]}{kind}{adjusted})"

    @property
    def measure(self) -> Measure:
        return get_measure(self.data.measure)

    @property
    def has_tau(self) -> bool:
        """Whether the true effects may differ, and there are enough studies to say how much."""
        return self.method not in ("EE", *MEASURES) and self.df > 0

    @property
    def df(self) -> int:
        """The degrees of freedom of Q."""
        return self._problem.df

    @cached_property
    def _counts(self) -> Counts | None:
        """The counts, under a method that pools them."""
        return Counts.of(self.data) if self.method in MEASURES else None

    @cached_property
    def _effects(self) -> np.ndarray:
        if counts := self._counts:
            effects = counts.scores() if self.method == "Peto" else counts.effects()
            return np.where(counts.estimable, effects, np.nan)
        return self.data.table[["TE", "seTE"]].to_numpy().T

    @cached_property
    def _covariates(self) -> np.ndarray:
        return self.design.matrix if self.design else np.empty((len(self.data.table), 0))

    @cached_property
    def _problem(self) -> Problem:
        y, se = self._effects
        if self._counts:
            return Problem.of(y[self._counts.varies], se[self._counts.varies])
        return Problem.of(y, se, self._covariates)

    @cached_property
    def tau2(self) -> float:
        """The estimate of the between-study variance."""
        return self._problem.tau2(self.method) if self.has_tau else 0.0

    @cached_property
    def _fit(self) -> Weighted:
        if not (counts := self._counts):
            return self._problem.at(self.tau2)
        estimate, variance, weights = counts.mantel_haenszel()
        problem = self._problem
        if self.method == "Peto" and len(problem.y):
            return replace(problem.at(0), weights=self._effects[1] ** -2)
        q = np.sum((problem.y - estimate) ** 2 / problem.variance)
        return Weighted(weights, np.array([estimate]), np.array([[variance]]), q)

    def _estimate(self, row: np.ndarray, level: float, more: float = 0) -> list[float]:
        """A combination of the centred coefficients: mean, SD, limits and p-value."""
        mean, variance = self._fit.combination(row)
        if self.knapp_hartung:
            return _inference(mean, variance * self._fit.q / self.df + more, level, self.df)
        return _inference(mean, variance + more, level)

    def _pooled(self, level: float = 0.95, more: float = 0) -> list[float]:
        return self._estimate(np.eye(self._problem.x.shape[1])[0], level, more)

    @property
    def pooled(self) -> np.ndarray:
        """The pooled effect, at the average of any covariates, and its 95% limits."""
        return np.take(self._pooled(), [0, 2, 3])

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Estimates with confidence intervals. The row `mu_new` is the prediction interval."""
        rows = {"mu": self._estimate(np.r_[1, -self._covariates.mean(axis=0)], level)}
        if self.design:
            slopes = np.eye(self._problem.x.shape[1])[1:]
            for name, row in zip(self.design.names, slopes, strict=True):
                rows[f"gamma[{name}]"] = self._estimate(row, level)
            rows["mu_average"] = self._pooled(level)
        for name, part in self.by_subgroup.items():
            rows[f"mu_subgroup[{name}]"] = part._pooled(level)
        if self.has_tau:
            rows["tau"] = [self.tau2**0.5, np.nan, *self._problem.q_profile(level) ** 0.5, np.nan]
            rows["mu_new"] = [*self._pooled(level, self.tau2)[:4], np.nan]
        return pd.DataFrame.from_dict(rows, "index", columns=_ESTIMATE).rename_axis("parameter")

    def heterogeneity(self, level: float = 0.95) -> pd.DataFrame:
        """Cochran's Q, and I2 (in percent) and H: from tau as in metafor, and from Q."""
        rows: dict[str, list[float]] = {}
        if self.df > 0 and np.isfinite(q := (self._problem.at(0) if self.has_tau else self._fit).q):
            rows["Q"] = [q, np.nan, np.nan, self.df, special.chdtrc(self.df, q)]
            h = {"_from_Q": h_from_q(q, self.df, checked_level(level))}
            if self.has_tau:
                tau2 = np.r_[self.tau2, self._problem.q_profile(level)]
                h = {"": np.sqrt(1 + tau2 / self._problem.typical_variance)} | h
            for suffix, values in h.items():
                rows[f"I2{suffix}"] = [*100 * (1 - values**-2), np.nan, np.nan]
                rows[f"H{suffix}"] = [*values, np.nan, np.nan]
        columns = ["estimate", "lower", "upper", "df", "p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("statistic")

    def studies(self) -> pd.DataFrame:
        """Each study's effect and its weight in percent: empty where it is not `estimable`."""
        y, se = self._effects
        weights = np.where(np.isnan(y), np.nan, 100 * self._fit.weights)
        total = np.nansum(self._fit.weights) or np.nan
        table = pd.DataFrame(
            {"TE": y, "seTE": se, "weight": weights / total}, self.data.table.index
        )
        if self.groups:
            table["subgroup"] = pd.Series(self.groups)
        return table.assign(estimable=~np.isnan(y)) if np.isnan(y).any() else table

    @cached_property
    def by_subgroup(self) -> dict[str, Classical]:
        """Each subgroup pooled by itself, in order of appearance."""
        parts = {}
        for name, table in self.data.table.groupby(self.groups, sort=False):
            adjusted = self.knapp_hartung and len(table) > 1
            parts[name] = Classical(replace(self.data, table=table), None, self.method, adjusted)
        return parts

    def subgroups(self, reference: str | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Each subgroup pooled by itself, and its difference from the `reference`: the first."""
        if not self.groups:
            raise InputError("This fit has no subgroups. Name their column with subgroups=.")
        known = sorted(self.by_subgroup, key=lambda x: np.isnan(self.by_subgroup[x].pooled[0]))
        reference = checked_reference(reference, known)
        base, base_sd, *_ = self.by_subgroup[reference]._pooled()
        rows, nesting = {}, groupings.nesting(self.data)
        for name, part in self.by_subgroup.items():
            own, spread = part._pooled(level), part.heterogeneity()["estimate"]
            gap, _, *rest = _inference(own[0] - base, own[1] ** 2 + base_sd**2, level)
            rows[name] = [
                *(
                    len({nesting.get(row, row) for row in part.data.table.index}),
                    *own,
                    part.tau2**0.5 if part.has_tau else np.nan,
                ),
                *(spread.iloc[1] if len(spread) else np.nan, reference),
                *([np.nan] * 4 if name == reference else [gap, *rest]),
            ]
        columns = ["studies", *_ESTIMATE, "tau", "I2", "reference", *DIFFERENCE, "difference_p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("subgroup")

    def tests(self) -> pd.DataFrame:
        """The omnibus test of the covariates, and the test for differences between subgroups.

        "subgroups" shares one tau among them, as metafor does, and "subgroups_separate" gives each
        its own, as RevMan does. A statistic is chi-squared, or F where it has `df_residual`.
        """
        rows = {"covariates": self._omnibus()} if self.design else {}
        if self.groups and self.has_tau:
            dummies = pd.get_dummies(list(self.groups.values()), drop_first=True, dtype=float)
            design = Design("", tuple(dummies), dummies.to_numpy())
            joint = Classical(self.data, design, self.method, self.knapp_hartung)
            rows["subgroups"] = joint._omnibus()
        pooled = np.array([part._pooled()[:2] for part in self.by_subgroup.values()]).reshape(-1, 2)
        if len(pooled := pooled[pooled[:, 1] > 0]) > 1:
            q, df = Problem.of(*pooled.T).at(0).q, len(pooled) - 1
            name = "subgroups_separate" if self.has_tau else "subgroups"
            rows[name] = [q, df, np.nan, special.chdtrc(df, q)]
        columns = ["statistic", "df", "df_residual", "p"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("test")

    def _omnibus(self) -> list[float]:
        slopes, df = self._fit.coefficients[1:], len(self._fit.coefficients) - 1
        q = slopes @ np.linalg.solve(self._fit.covariance[1:, 1:], slopes)
        if not self.knapp_hartung:
            return [q, df, np.nan, special.chdtrc(df, q)]
        f = q / df * self.df / self._fit.q if self.df and self._fit.q else np.nan
        return [f, df, self.df, special.fdtrc(df, self.df, f)]

    def absolute(self, control_risk: Any = None, *, level: float = 0.95) -> pd.DataFrame:
        """Events per 1,000 people, and the number needed to treat. See `Fit.absolute`."""
        limits = np.take(self._pooled(level), [0, 2, 3])
        risks = absolute.checked_risks(self.data, control_risk)
        return absolute.per_1000(self.measure, dict.fromkeys(risks, limits))

    def egger(self) -> pd.Series:
        """Egger's regression test for a lopsided funnel. NaN where it cannot be done.

        Under MH and Peto it is Harbord's form, since sparse counts tilt the usual one.
        """
        problem, name = self._problem, "Egger"
        if counts := self._counts:
            problem, name = Problem.of(*counts.scores()[:, counts.varies]), "Harbord"
        return pd.Series(asymmetry.egger(problem), ["bias", "sd", "df", "p"], name=name)

    def trim_and_fill(self) -> Classical:
        """The fit with the studies added that would even the funnel, named "Filled 1" and so on."""
        method = self.method if self.has_tau else "EE"
        missing = None
        if not self.design and self.method != "MH":
            missing = asymmetry.missing_studies(self._problem, method)
        if missing is None:
            raise InputError(
                "Trim-and-fill has no answer here. It needs at least three studies whose standard "
                "errors differ, no covariates, a method other than MH, and a search that settles."
            )
        own = self.studies()[["TE", "seTE"]].dropna()
        labels = pd.Index([f"Filled {i + 1}" for i in range(len(missing[0]))], str, name="study")
        table = pd.concat([own, pd.DataFrame(np.transpose(missing), labels, own.columns)])
        note = f"Trim-and-fill added {len(labels)} of these; they are not real studies."
        filled = Studies(table, self.data.measure, notes=(note,), left_out=self.data.left_out)
        return Classical(filled, None, method, self.knapp_hartung)

    def methods(self) -> str:
        """A paragraph for the methods section of a paper, with its references."""
        return str(words.methods(self))

    def report(self, path: PathLike, *, control_risk: Any = None, **forest: Any) -> Path:
        """Write a report, as HTML or, if the name ends in .docx, for Word. See `Fit.report`."""
        from jarbes_py import report
        from jarbes_py.frequentist import presenting

        return report.write(path, lambda: presenting.report(self, control_risk, forest))

    def plot(self, kind: str = "forest", ax: Any = None, **options: Any) -> Figure:
        """Draw the "forest" or the "funnel" plot. The forest takes the options of a fit's."""
        from jarbes_py import plots
        from jarbes_py.frequentist import presenting

        return plots.plot_review(presenting.review(self, kind), kind, ax, **options)

    def plot_table(self, kind: str = "forest", **options: Any) -> pd.DataFrame:
        """The numbers behind a plot."""
        from jarbes_py import plots
        from jarbes_py.frequentist import presenting

        return plots.review_table(presenting.review(self, kind), kind, **options)


def _inference(mean: float, variance: float, level: float, df: float = np.inf) -> list[float]:
    sd = np.sqrt(variance)
    reach = sd * special.stdtrit(df, (1 + checked_level(level)) / 2)
    p = 2 * special.stdtr(df, -abs(mean) / sd) if sd > 0 else np.nan
    return [mean, sd, mean - reach, mean + reach, p]
