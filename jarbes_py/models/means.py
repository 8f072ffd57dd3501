"""The mean of the true effects: one for all, a regression, or one for each subgroup."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import Defaults, inside, tidy
from jarbes_py.models.part import Part, merged
from jarbes_py.models.structure import MU
from jarbes_py.probability.estimators import Problem
from jarbes_py.probability.priors import Normal, Prior
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies import Studies, groupings
from jarbes_py.studies.covariates import Design, design

MOST_SUBGROUPS = 50
_FLAT = Normal(0, 1e6)
_WITH_COVARIATES = (
    Parameter("mu", Role.INTERCEPT, "Intercept", is_effect=True),
    Parameter("gamma", Role.COEFFICIENT, "Coefficient", ("covariate",), headline=True),
    Parameter("mu_average", Role.POOLED, "Pooled effect at the average covariates", (), True, True),
)
_SUBGROUP = Parameter("mu_subgroup", Role.GROUP_MEAN, "Pooled effect", ("subgroup",), True, True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Covariates(Part):
    """Covariates alone, for effects that bring their own means and slopes. There may be none."""

    template: ClassVar[str] = "bugs/means/none.j2"

    design: Design | None
    centred: np.ndarray  # The design matrix, less its column means.
    subgroups: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names if self.design else ()

    @property
    def pooled(self) -> str:
        return "mu_average" if self.names else "mu"

    @property
    def centre(self) -> np.ndarray:
        return self.design.matrix.mean(axis=0) if self.design else np.empty(0)

    def slopes_of(self, y: np.ndarray, se: np.ndarray) -> np.ndarray:
        """By weighted least squares."""
        if not self.names:
            return np.empty(0)
        sds = self.centred.std(axis=0)
        return Problem.of(y, se, self.centred / sds).at(0).coefficients[1:] / sds

    def explained(self, draws: Draws) -> np.ndarray:
        """What the covariates add to each row's mean, shaped (draw, row) or (1, 1)."""
        return np.zeros((1, 1))

    def start(self, level: float, slopes: np.ndarray) -> Point:
        return {}

    def derive(self, draws: Draws) -> Draws:
        return {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Mean(Covariates):
    """mu + x'gamma."""

    template = "bugs/means/regression.j2"

    stretch: np.ndarray | None = None  # gamma = stretch * slope, if the prior is per SD.
    slope_prior: Prior = _FLAT
    prior_on_intercept: bool = False  # The default prior is on the mean at the average covariates.
    subgroup_rows: np.ndarray | None = None  # Each subgroup's centred covariates.

    @property
    def slope(self) -> str:
        """The node that has the slopes' prior."""
        return "gamma" if self.stretch is None else "slope"

    @property
    def slope_sizes(self) -> np.ndarray:
        return np.ones(len(self.names)) if self.stretch is None else self.stretch

    @property
    def has_flat_slopes(self) -> bool:
        return self.stretch is not None and self.slope_prior == _FLAT

    def explained(self, draws: Draws) -> np.ndarray:
        return draws["gamma"] @ self.centred.T if self.names else np.zeros((1, 1))

    def start(self, level: float, slopes: np.ndarray) -> Point:
        if not self.names:
            return {"mu": inside(self.priors["mu"], level)}
        sampled = inside(self.slope_prior, slopes / self.slope_sizes)
        offset = self.prior_on_intercept * (sampled * self.slope_sizes) @ self.centre
        average = inside(self.priors["mu"], level - offset) + offset
        return {"mu_average": average, self.slope: sampled}

    def derive(self, draws: Draws) -> Draws:
        if self.subgroup_rows is None:
            return {}
        return {"mu_subgroup": draws["mu_average"][:, None] + draws["gamma"] @ self.subgroup_rows.T}


def covariates(studies: Studies, formula: Any) -> Covariates:
    found = _design(studies, formula)
    if found is None:
        return Covariates(design=None, centred=np.empty((len(studies.table), 0)), parameters=(MU,))
    centre = found.matrix.mean(axis=0)
    return Covariates(
        design=found,
        centred=found.matrix - centre,
        parameters=_WITH_COVARIATES,
        coords={"covariate": found.names},
        data={f"average_{j + 1}": value for j, value in enumerate(centre)},
    )


def regression(
    studies: Studies,
    defaults: Defaults,
    formula: Any = None,
    subgroups: Any = None,
    prior_mu: Any = None,
    prior_gamma: Any = None,
) -> Mean:
    column, groups = groupings.subgroups(studies, subgroups or False)
    own = _design(studies, formula) if column else None
    if column:
        _check_subgroups(column, groups)
        formula = f"{own.formula + ' +' if own else '~'} factor(`{column}`)"
    plain = covariates(studies, formula)
    priors = {"mu": defaults.location("mu", prior_mu)}
    if plain.design is None:
        if prior_gamma is not None:
            raise InputError("prior_gamma needs covariates. Give a formula, such as '~ year'.")
        return Mean(**merged(plain, Part(priors=priors)), design=None, centred=plain.centred)

    stretch, slope_prior = None, defaults.slope or _FLAT
    if prior_gamma is None:
        stretch = np.array([tidy(defaults.unit / sd) for sd in plain.centred.std(axis=0)])
        priors["gamma"] = Normal(0, defaults.times(slope_prior.arguments["sd"]))
    else:
        slope_prior = priors["gamma"] = defaults.location("gamma", prior_gamma)
    x = plain.centred * (1 if stretch is None else stretch)
    parts = [plain, Part(priors=priors, data={"X": x})]
    if stretch is not None and defaults.slope:
        parts.append(Part(assumptions=("The prior of gamma is per SD of each covariate.",)))
    rows = None
    if column:
        firsts = pd.Series(list(groups.values())).iloc[studies.table[column].argsort()]
        firsts = firsts.drop_duplicates()
        rows = plain.centred[firsts.index] * ~np.isin(plain.names, own.names if own else ())
        parts.append(
            Part(
                parameters=(_SUBGROUP,),
                coords={"subgroup": tuple(firsts)},
                facts={"subgroup_column": column},
                assumptions=("Each subgroup has its own pooled effect, and all share one tau.",),
            )
        )
    return Mean(
        **merged(*parts),
        design=plain.design,
        centred=plain.centred,
        subgroups=groups,
        stretch=stretch,
        slope_prior=slope_prior,
        prior_on_intercept=prior_mu is not None and bool(own or not column),
        subgroup_rows=rows,
    )


def _design(studies: Studies, formula: Any) -> Design | None:
    found = None if formula is None else design(studies.table, formula)
    return found if found and found.names else None


def _check_subgroups(column: str, groups: dict[str, str]) -> None:
    if not 2 <= (n := len(set(groups.values()))) <= MOST_SUBGROUPS:
        raise InputError(
            f"subgroups= needs from 2 to {MOST_SUBGROUPS} subgroups among the studies analysed, "
            f"and column {column!r} holds {n}. Name another column, or use formula= for a number."
        )
