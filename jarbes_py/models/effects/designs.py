"""True effects that vary around the mean of their design."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.effects.nested import unnested
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.part import Classes, Guess
from jarbes_py.models.structure import MU_NEW, THETA
from jarbes_py.probability.conditionals import draw_effects
from jarbes_py.spec import Draws, Parameter, Role
from jarbes_py.studies import Studies

MOST_DESIGNS = 200
_PARAMETERS = (
    Parameter("tau_between", Role.HETEROGENEITY, "SD between designs", headline=True),
    Parameter("mu_design", Role.GROUP_MEAN, "Mean of a design", ("design",), True, True),
    Parameter("tau_within", Role.OTHER, "SD within a design", ("design",), headline=True),
    MU_NEW,
    THETA,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class DesignEffects(Effects):
    template = "bugs/effects/designs.j2"

    design: np.ndarray  # Of each study, from 0.

    def start(self, guess: Guess, theta: np.ndarray, rng: np.random.Generator) -> Point:
        means = np.bincount(self.design, theta) / np.bincount(self.design)
        return {
            "tau_between": guess.tau,
            "tau_within": guess.tau * rng.uniform(0.7, 1.5, len(means)),
            "mu_design": means,
            "theta": theta,
            "mu_new": guess.level,
        }

    def classes(self, draws: Draws, level: np.ndarray) -> Classes:
        means, sds = (draws[name][:, self.design, None] for name in ("mu_design", "tau_within"))
        return Classes(np.ones((1, 1, 1)), means, sds**2)

    def restored(self, draws: Draws, likelihood: Likelihood, rng: np.random.Generator) -> Draws:
        if "mu_design" in draws:
            return {}
        member = np.eye(self.design.max() + 1)[self.design]
        weights = 1 / (likelihood.se**2 + draws["tau_within"][:, self.design] ** 2)
        information = weights @ member
        averages = (weights * likelihood.y) @ member / information
        mu, between = draws["mu"][:, None], draws["tau_between"][:, None] ** 2
        return {"mu_design": draw_effects(averages, 1 / information, mu, between, rng)}

    def redraw(
        self, draws: Draws, level: np.ndarray, picked: np.ndarray, rng: np.random.Generator
    ) -> Draws:
        variance = draws["tau_between"] ** 2 + np.mean(draws["tau_within"] ** 2, axis=1)
        return {"mu_new": rng.normal(level, np.sqrt(variance))}


def design_effects(
    studies: Studies, defaults: Defaults, column: str, prior_between: Any, prior_within: Any
) -> DesignEffects:
    """`studies` come from `with_design`, which read the user's `column`."""
    design, names = pd.factorize(studies.table["design"], sort=True)
    if not 2 <= len(names) <= MOST_DESIGNS:
        raise InputError(
            f"b3lmeta needs from 2 to {MOST_DESIGNS} designs, and column {column!r} holds "
            f"{len(names)}. Name another column with design=, or use metarandom."
        )
    return DesignEffects(
        design=design,
        features=design[:, None],
        priors={
            "tau_between": defaults.scale("tau_between", prior_between),
            "tau_within": defaults.scale("tau_within", prior_within),
        },
        parameters=_PARAMETERS,
        coords={"design": tuple(names)},
        data={"D": len(names), "design": design + 1},
        facts={"subgroup_column": column},
        assumptions=(
            "Designs differ at random: none is taken to be the unbiased one.",
            *unnested(studies).assumptions,
        ),
    )


def with_design(studies: Studies, column: str) -> Studies:
    """The studies that have a design, with it as text in a column named `design`."""
    alike = [name for name in studies.table if str(name).strip().lower() == column.lower()]
    column = alike[0] if alike and column not in studies.table else column
    if column not in studies.table:
        raise InputError(
            f"b3lmeta needs the design of each study, and there is no column {column!r}. Name one "
            f"with design=. The columns are {', '.join(map(str, studies.table))}."
        )
    studies = studies.complete([column])
    values = studies.table[column]
    text = values.map("{:.15g}".format) if values.dtype.kind == "f" else values.astype(str)
    return replace(studies, table=studies.table.assign(design=text.str.strip()))
