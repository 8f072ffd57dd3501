"""The three-level model: studies within designs."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.models.parts import options
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU, MU_NEW, THETA, spread_of
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.spec import Definition, Draws, Parameter, Role
from jarbes_py.studies import Studies

MOST_DESIGNS = 200


def b3lmeta(
    studies: Studies,
    *,
    design: Annotated[str, "The column that holds each study's design or type."] = "design",
    unit: options.Unit = None,
    prior_mu: options.PriorMu = None,
    prior_tau_between: Annotated[
        options.AnyPrior, "Prior for the SD between designs. Default: HalfCauchy(0.5 u)."
    ] = None,
    prior_tau_within: Annotated[
        options.AnyPrior, "Prior for the SD within each design. Default: HalfCauchy(0.5 u)."
    ] = None,
) -> Definition:
    """Three-level meta-analysis of studies of different designs.

    True effects vary around the mean of their design, and those means vary around mu.
    Needs a column `design` with at least two designs.
    """
    studies = _with_design(studies, design)
    draft = Draft.of_effects("b3lmeta", "Three-level meta-analysis", studies, unit, least=2)
    y, noise = draft.y, draft.se**2
    groups, names = pd.factorize(studies.table["design"], sort=True)
    if not 2 <= len(names) <= MOST_DESIGNS:
        raise InputError(
            f"b3lmeta needs from 2 to {MOST_DESIGNS} designs, and column {design!r} holds "
            f"{len(names)}. Name another column with design=, or use metarandom."
        )
    member = np.eye(len(names))[groups]
    draft.location("mu", prior_mu)
    draft.scale("tau_between", prior_tau_between)
    draft.stride(draft.priors["tau_between"].quantile(0.9))  # Few designs leave mu that loose.
    draft.scale("tau_within", prior_tau_within)
    draft.coords["design"] = tuple(names)
    draft.parameters += [
        MU,
        Parameter("tau_between", Role.HETEROGENEITY, "SD between designs", headline=True),
        Parameter("mu_design", Role.GROUP_MEAN, "Mean of a design", ("design",), True, True),
        Parameter("tau_within", Role.OTHER, "SD within a design", ("design",), headline=True),
        MU_NEW,
        THETA,
    ]
    draft.assumptions.append("Designs differ at random: none is taken to be the unbiased one.")
    order, last = groups.argsort(kind="stable"), np.bincount(groups).cumsum()
    zeros = np.zeros(len(names))
    draft.data |= {"D": len(names), "design": groups + 1, "y_sorted": y[order]}
    draft.data |= {"variance_sorted": noise[order], "first": np.r_[0, last[:-1]] + 1, "last": last}
    draft.data |= {"design_zero": zeros, "tau_within_zero": zeros}

    def start(rng: np.random.Generator) -> Start:
        spread = spread_of(draft, y)
        level = rng.normal(np.median(y), spread / 2)
        return {
            "mu": level,
            "tau_between": spread * rng.uniform(0.3, 1.5),
            "tau_within": spread * rng.uniform(0.3, 1.5, len(names)),
            "mu_design": y @ member / member.sum(axis=0),
            "theta": y,
            "mu_new": level,
        }

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        between, within = draws["tau_between"] ** 2, draws["tau_within"] ** 2
        weights = 1 / (noise + within[:, groups])
        information = weights @ member
        averages = (weights * y) @ member / information
        means = draw_effects(averages, 1 / information, draws["mu"][:, None], between[:, None], rng)
        return {
            "mu_design": means,
            "theta": draw_effects(y, noise, means[:, groups], within[:, groups], rng),
            "mu_new": rng.normal(draws["mu"], np.sqrt(between + within.mean(axis=1))),
        }

    def log_likelihood(draws: Draws) -> np.ndarray:
        variance = noise + draws["tau_within"][:, groups] ** 2
        return normal_log_density(y - draws["mu_design"][:, groups], variance)

    return draft.finish(start, monitors=(), redraw=redraw, log_likelihood=log_likelihood)


def _with_design(studies: Studies, column: str) -> Studies:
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
