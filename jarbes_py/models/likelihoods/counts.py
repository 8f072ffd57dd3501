"""Counts of events, with their exact likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import Defaults
from jarbes_py.models.likelihoods.normal import Likelihood
from jarbes_py.probability import counts
from jarbes_py.probability.priors import Normal
from jarbes_py.studies import Studies
from jarbes_py.support.wording import listed

MOST_ROWS = 10_000
_RATIO_SD = 2.82  # 95% of ratios then lie between 1/250 and 250.
_STIJNEN_2010 = (
    "Stijnen T, Hamza TH, Özdemir P (2010). Random effects meta-analysis of event outcome in the "
    "framework of the generalized linear mixed model with applications in sparse data. Statistics "
    "in Medicine 29:3046-3067."
)
_WORDS = {
    "OR": "noncentral hypergeometric, given each study's total of events",
    "IRR": "binomial, given each study's total of events",
    "PLO": "binomial",
    "RR": "binomial in each arm, with a flat prior for each study's log risk",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Counts(Likelihood):
    name = "exact"
    template = "bugs/likelihoods/counts.j2"

    measure: str

    @cached_property
    def log_likelihoods(self) -> list[counts.LogLikelihood]:
        return counts.log_likelihoods(self.studies.table, self.measure)

    def defaults(self, unit: Any) -> Defaults:
        # With no events in one arm throughout, or in one subgroup, a flat prior has no answer.
        flat = super().defaults(unit)
        mu = flat.mu if self.measure == "PLO" else Normal(0, flat.times(_RATIO_SD))
        return replace(flat, mu=mu, slope=Normal(0, _RATIO_SD))

    def start(self) -> Point:
        if self.measure != "RR":
            return {}
        a, n_1, c, n_2 = counts.cells(self.studies.table, self.measure)
        return {"baseline": np.log(np.maximum((a + 0.5) / (n_1 + 1), (c + 0.5) / (n_2 + 1)))}


@dataclass(frozen=True, kw_only=True, eq=False)
class Differences(Likelihood):
    """Risk differences, which stay normal, but take their standard errors from the counts."""

    name = "exact"


def check_for_dhyper(studies: Studies) -> None:
    """JAGS multiplies two cells as 32-bit integers, and is silently wrong where they overflow."""
    a, n_1, c, n_2 = counts.cells(studies.table, "OR")
    most = np.minimum(np.minimum(n_1, a + c), 2 * a + 200)  # Treated events that it may weigh.
    if (too_large := most * (n_2 - a - c + most) >= 2**31).any():
        raise InputError(
            f"The counts of {listed(studies.table.index[too_large], most=6)} (events_treat times "
            "n_control) are too large for JAGS's hypergeometric distribution, which the textbook "
            "script uses. Give style='fast' if you chose the style, or else likelihood='normal'."
        )


def came_from_counts(studies: Studies) -> bool:
    needed = counts.COLUMNS.get(studies.measure or "")
    return needed is not None and all(x in studies.columns and x in studies.table for x in needed)


def counts_likelihood(given: Studies) -> Likelihood:
    measure = _checked_measure(given)
    given = given.without_zero_cell_note()
    if measure == "RD":
        return _differences(given)
    estimable = counts.is_estimable(given.table, measure)
    studies = replace(given, table=given.table[estimable])
    table = studies.table
    y, se = table[["TE", "seTE"]].to_numpy(float).T
    judged_y, judged_se = counts.score_effects(table, measure)
    data = {name: table[name].to_numpy(float) for name in counts.COLUMNS[measure]}
    if measure in ("OR", "IRR"):  # A script may not compute a node from what it gives a law.
        data["events"] = data["events_treat"] + data["events_control"]
    return Counts(
        studies=studies,
        given=None if estimable.all() else given,
        measure=measure,
        y=y,
        se=se,
        judged_y=judged_y,
        judged_se=judged_se,
        judged_step=None if measure == "PLO" else counts.score_steps(table, measure),
        observed=counts.COLUMNS[measure],
        data=data | {"N": len(y), "y": y, "se": se},
        assumptions=(f"Events are {_WORDS[measure]}. Nothing is added to any cell.",),
        citations=(_STIJNEN_2010,) if measure in ("OR", "IRR", "PLO") else (),
    )


def _differences(studies: Studies) -> Differences:
    y, se = counts.steady_differences(studies.table)
    return Differences(
        studies=studies,
        y=y,
        se=se,
        judged_y=y,
        judged_se=se,
        observed=counts.COLUMNS["RD"],
        data={"N": len(y), "y": y, "se": se},
        assumptions=(
            "Each risk difference is taken to be normal. Its variance is the binomial one, at "
            "risks that are shrunk towards those of all studies. Nothing is added to any cell.",
        ),
    )


def _checked_measure(studies: Studies) -> str:
    measure, table = studies.measure or "", studies.table
    needed = counts.COLUMNS.get(measure, ())
    if not needed or any(name not in table or table[name].isna().any() for name in needed):
        raise InputError(
            "likelihood='exact' needs every study's counts of events, and one of the measures "
            f"{listed(counts.COLUMNS, 'or')}. Give those, or leave likelihood= out."
        )
    if len(table) > MOST_ROWS:
        raise InputError(
            f"The exact likelihood takes at most {MOST_ROWS:,} rows, and there are "
            f"{len(table):,}. Fit them in groups, or give likelihood='normal'."
        )
    cells = counts.cells(table, measure)
    if (broken := (cells[:: 2 if measure == "IRR" else 1] % 1 != 0).any(axis=0)).any():
        raise InputError(
            f"The counts of {listed(table.index[broken], most=6)} are not whole numbers. Round "
            f"{listed(needed)}, or give likelihood='normal'."
        )
    events, sizes = cells[::2], cells[1::2]
    none, all_had = not events.any(), measure != "IRR" and (events == sizes).all()
    if none or all_had or not counts.is_estimable(table, measure).any():
        which = "No study has any event" if none else "In each study everyone or no one had it"
        raise InputError(
            f"{which} ({listed(needed[::2])}), so there is nothing to pool. Check those columns, "
            "or report the counts as they are."
        )
    return measure
