"""A pooled effect as events per 1,000 people, and as a number needed to treat."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.probability.links import LINKS
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies import Measure, Studies
from jarbes_py.summary.cohort import effect_at
from jarbes_py.summary.sizes import both_arms
from jarbes_py.summary.tables import estimate
from jarbes_py.support.wording import number

# The risk with treatment, from the risk without it and the reported effect.
_TREATED: dict[str | None, Callable[[float, np.ndarray], np.ndarray]] = {
    "OR": lambda risk, ratio: 1 - (1 - risk) / (1 - risk + risk * ratio),
    "RR": lambda risk, ratio: risk * ratio,
    "HR": lambda risk, ratio: 1 - (1 - risk) ** ratio,
    "RD": lambda risk, difference: risk + difference,
}
METHOD = "Absolute effects apply the pooled effect and its limits to an assumed control risk."
_COLUMNS = ["control", "treated", "treated_lower", "treated_upper", "difference", "lower", "upper"]


def typical_risk(studies: Studies) -> tuple[float, str] | None:
    """The control risk that stands for these studies, and what it is."""
    events, people = both_arms(studies, "events"), both_arms(studies, "n")
    if studies.measure not in _TREATED or events is None or people is None:
        return None
    risks = {
        "the median of the control groups": np.median(events[1] / people[1]),
        "that of all control groups together": events[1].sum() / people[1].sum(),
    }
    return next(((float(risk), name) for name, risk in risks.items() if 0 < risk < 1), None)


def checked_risks(studies: Studies, given: Any) -> list[float]:
    if studies.measure not in _TREATED:
        raise InputError(
            "Absolute effects need an odds ratio, risk ratio, hazard ratio or risk difference. "
            "If the effects are one of these, say so with measure='OR', 'RR', 'HR' or 'RD'."
        )
    if given is None and not (typical := typical_risk(studies)):
        raise InputError(
            "The table gives no typical risk without treatment. Give one, such as control_risk=0.1."
        )
    risks = np.ravel(typical[0] if given is None and typical else given)
    if risks.dtype.kind != "f" or not risks.size or not np.all((risks > 0) & (risks < 1)):
        raise InputError(
            f"control_risk must lie between 0 and 1, such as 0.1 for 10%, not {given!r}."
        )
    return risks.tolist()


def per_1000(measure: Measure, limits: dict[float, np.ndarray]) -> pd.DataFrame:
    """`limits` has the effect and its interval, on the analysis scale, for each control risk."""
    rows = {}
    for risk, effect in limits.items():
        treated = np.clip(_TREATED[measure.code](risk, measure.natural(effect)), 0, 1)
        rows[risk] = 1000 * np.r_[risk, treated, treated - risk]
    table = pd.DataFrame.from_dict(rows, "index", columns=_COLUMNS).rename_axis("control_risk")
    return table.assign(nnt=1000 / table["difference"].abs())


def absolute(
    spec: Spec, draws: Draws, control_risk: Any = None, level: float = 0.95
) -> pd.DataFrame:
    if not spec.name_of(Role.POOLED):
        raise InputError("This fit has no pooled effect to turn into an absolute one.")

    def effects(risk: float) -> np.ndarray:
        if spec.name_of(Role.BASELINE_SLOPE):
            return effect_at(spec, draws, LINKS[spec.facts["link"]].forward(risk))
        return spec.pick(draws, Role.POOLED)

    risks = checked_risks(spec.all_studies, control_risk)
    return per_1000(spec.measure, {risk: estimate(effects(risk), level) for risk in risks})


def people(value: float) -> str:
    """A number in every 1,000."""
    return f"{value:,.0f}" if value >= 9.95 or value == 0 else number(value, 2)


def change(value: float) -> str:
    return f"{people(abs(value))} {'fewer' if value < 0 else 'more'}"


def sentences(studies: Studies, table: pd.DataFrame, interval: str = "95% interval") -> list[str]:
    typical, found = typical_risk(studies), []
    for risk, row in table.iterrows():
        source = f" ({typical[1]})" if typical and typical[0] == risk else ""
        needed = needed_to_treat(row)
        found.append(
            f"At a control risk of {people(row['control'])} per 1,000{source}, that is "
            f"{change(row['difference'])} events per 1,000 ({interval} {change(row['lower'])} to "
            f"{change(row['upper'])}).{needed and f' Number needed to treat: {needed}.'}"
        )
    return found


def needed_to_treat(row: pd.Series) -> str:
    """Where the interval includes no effect, it runs out to infinity and back (Altman 1998)."""
    if not np.all(limits := row[["difference", "lower", "upper"]].to_numpy()):
        return ""
    middle, lower, upper = (f"{math.ceil(round(1000 / abs(x), 6)):,}" for x in limits)
    if limits[1] < 0 < limits[2]:
        reach = f"from {lower} for one fewer, through no effect, to {upper} for one more"
    else:
        reach = f"{lower} to {upper}" if limits[0] < 0 else f"{upper} to {lower}"
    return f"{middle} for one event {'fewer' if limits[0] < 0 else 'more'} ({reach})"
