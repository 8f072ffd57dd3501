"""How the studies differ: by how much, and whether with their size."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jarbes_py.probability import counts
from jarbes_py.probability.asymmetry import egger
from jarbes_py.probability.estimators import Problem
from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.sizes import both_arms
from jarbes_py.support.wording import p_value

_LEAST_STUDIES = 6


class SmallStudyTest(NamedTuple):
    name: str  # Of its author.
    slope: float
    p: float

    @property
    def is_telling(self) -> bool:
        return bool(self.p < 0.1)

    def __str__(self) -> str:
        test = f"({self.name}'s test, {p_value(self.p)})"
        if not self.is_telling:
            return f"Small studies are not shown to differ from large ones {test}."
        verb = "report" if self.p < 0.05 else "may report"
        way = "higher" if self.slope > 0 else "lower"
        return f"Small studies {verb} {way} values than large ones {test}."


def i_squared(spec: Spec, draws: Draws) -> np.ndarray | None:
    """The draws of I2 in percent, where one SD describes how the true effects differ."""
    if (typical := typical_variance(spec)) is None:
        return None
    variance = spec.pick(draws, Role.HETEROGENEITY) ** 2
    return 100 * variance / (variance + typical)


def typical_variance(spec: Spec) -> float | None:
    has_tau = spec.name_of(Role.HETEROGENEITY) == "tau" and not spec.name_of(Role.ARM_MEAN)
    if not has_tau or isinstance(spec.priors.get("tau"), Fixed):
        return None
    y, se = _scores(spec) if spec.likelihood == "exact" else _reported(spec)
    problem = _problem(y, se, _covariates(spec))
    return problem.typical_variance if problem else None


def small_study_test(spec: Spec) -> SmallStudyTest | None:
    """Whether the effects change with their standard errors. A study counts once."""
    name, (y, se) = "Egger", _reported(spec)
    if not spec.measure.has_no_effect:
        return None
    # A standard error that depends on the observed effect makes a lopsided funnel by itself.
    if "events_treat" in spec.studies.columns and spec.measure.code in counts.COLUMNS:
        name, (y, se) = "Harbord", _scores(spec)
    elif spec.measure.code == "SMD" and (n := both_arms(spec.studies, "n")) is not None:
        se = np.sqrt((1 / n).sum(axis=0))
    rows = pd.DataFrame(np.column_stack([y, se, _covariates(spec)]))
    studies = rows.groupby(np.array(list(map(spec.study_of, spec.labels("study"))))).mean()
    y, se, *_ = values = studies.to_numpy().T
    problem = _problem(y, se, values[2:].T)
    if problem is None or len(problem.y) < _LEAST_STUDIES:
        return None
    slope, _, _, p = egger(problem)
    return None if np.isnan(p) else SmallStudyTest(name, slope, p)


def _reported(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    return spec.studies.table["TE"].to_numpy(), spec.studies.table["seTE"].to_numpy()


def _scores(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):  # A study with no events gives NaN.
        return counts.score_effects(spec.studies.table, str(spec.measure.code))


def _covariates(spec: Spec) -> np.ndarray:
    return spec.design.matrix if spec.design else np.empty((len(spec.studies.table), 0))


def _problem(y: np.ndarray, se: np.ndarray, covariates: np.ndarray) -> Problem | None:
    """The regression on the informative rows, if they outnumber and determine its coefficients."""
    known = np.isfinite(y + se)
    if known.sum() < 2:
        return None
    varying = covariates[known][:, np.ptp(covariates[known], axis=0) > 0]
    problem = Problem.of(y[known], se[known], varying / varying.std(axis=0))
    is_determined = problem.df > 0 and np.linalg.matrix_rank(problem.x) == problem.x.shape[1]
    return problem if is_determined else None
