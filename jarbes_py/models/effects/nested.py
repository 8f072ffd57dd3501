"""Several effects a study: rows vary around their study's effect, and studies around the mean."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.effects.normal import Effects, normal_effects
from jarbes_py.models.likelihoods import Counts, Likelihood
from jarbes_py.models.part import Guess, Part, merged
from jarbes_py.models.structure import MU_NEW, TAU, THETA
from jarbes_py.probability.priors import Uniform
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies import Studies, groupings
from jarbes_py.support.wording import listing

_MOST_WITH_COUNTS = 1500  # Studies. With more, the weights of their kernels take gigabytes.
_PARAMETERS = (
    replace(TAU, description="Total SD of the true effects"),
    Parameter("tau_study", Role.NESTED_HETEROGENEITY, "SD between studies", headline=True),
    Parameter("tau_row", Role.NESTED_HETEROGENEITY, "SD within a study", headline=True),
    MU_NEW,
    replace(THETA, description="True effect of a row"),
    Parameter("theta_study", Role.NEST_EFFECT, "True effect of a study", ("nest",), is_effect=True),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class NestedEffects(Effects):
    template = "bugs/effects/nested.j2"
    between = "tau_study"

    nesting: dict[str, str]
    study: np.ndarray  # Of each row, from 0.
    correlation: float  # Of one study's sampling errors.

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, study by study."""
        return self.study.argsort(kind="stable")

    @cached_property
    def firsts(self) -> np.ndarray:
        """Where each study begins in that order."""
        return np.r_[0, np.bincount(self.study).cumsum()[:-1]]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Over each study's rows, which run along the second axis."""
        return np.add.reduceat(values[:, self.order], self.firsts, axis=1)

    def pooled(self, y: np.ndarray, se: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each study's weighted mean of its rows, and the SE of that."""
        information = np.bincount(self.study, se**-2)
        return np.bincount(self.study, y / se**2) / information, information**-0.5

    def start(self, guess: Guess, theta: np.ndarray, rng: np.random.Generator) -> Point:
        means = np.bincount(self.study, theta) / np.bincount(self.study)
        own = {"theta_study": means, "row_share": rng.uniform(0.2, 0.8)}
        if self.correlation:
            own["shared_error"] = np.zeros(len(means))
        return super().start(guess, theta, rng) | own

    def computed(self, draws: Draws) -> Draws:
        tau, share = draws["tau"], draws["row_share"]
        return {"tau_study": tau * np.sqrt(1 - share), "tau_row": tau * np.sqrt(share)}


def study_effects(
    likelihood: Likelihood, defaults: Defaults, prior_tau: Any, cluster: Any, correlation: Any
) -> Effects:
    """Normal effects, nested if any study has several rows."""
    if not (isinstance(correlation, Real) and 0 <= float(correlation) < 1):
        raise InputError(f"sampling_correlation must be from 0 to below 1, not {correlation!r}.")
    plain, studies = normal_effects(defaults, prior_tau), likelihood.studies
    nesting = groupings.nesting(studies, cluster)
    if not nesting:
        if correlation:
            raise InputError(
                "sampling_correlation is that of one study's rows, and no study has several. "
                "Name the column of studies with cluster=."
            )
        return Effects(**merged(plain, unnested(studies)))
    if correlation and isinstance(likelihood, Counts):
        raise InputError(
            "The exact likelihood treats each row's patients as its own. To allow for "
            "sampling_correlation, give likelihood='normal' too."
        )
    study, names = pd.factorize(np.array(list(nesting.values())))
    if isinstance(likelihood, Counts) and len(names) > _MOST_WITH_COUNTS:
        raise InputError(
            f"Nested counts take at most {_MOST_WITH_COUNTS:,} studies, and there are "
            f"{len(names):,}. Give likelihood='normal', or cluster=False."
        )
    errors = f"correlate by {correlation:g}" if correlation else "are independent"
    return NestedEffects(
        nesting=nesting,
        study=study,
        correlation=float(correlation),
        priors=plain.priors | {"row_share": Uniform(0, 1)},
        parameters=_PARAMETERS,
        coords={"nest": tuple(map(str, names))},
        data={"S": len(names), "study": study + 1},
        facts={"sampling_correlation": float(correlation)},
        assumptions=(
            *plain.assumptions,
            f"These studies have several rows, which vary around their study's effect: "
            f"{_repeated(nesting)}. The rows' sampling errors {errors}. row_share is the share of "
            "the variance that lies within studies.",
        ),
    )


def unnested(studies: Studies) -> Part:
    """What a model that treats all rows as independent must admit."""
    if nesting := groupings.nesting(studies, None):
        words = (
            f"Rows are treated as independent, though some repeat a study: {_repeated(nesting)}."
        )
        return Part(assumptions=(words,))
    return Part()


def _repeated(nesting: dict[str, str]) -> str:
    rows = pd.Series(list(nesting.values())).value_counts().sort_index()
    return listing(rows.index[rows > 1], most=10)
