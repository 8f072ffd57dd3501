"""The pooled effect in each subgroup of studies, and how the subgroups differ."""

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies import Measure
from jarbes_py.summary.tables import estimate, natural_scale
from jarbes_py.support.wording import count, percent, with_interval

LIMITS = ["median", "lower", "upper"]
DIFFERENCE = ["difference", "difference_lower", "difference_upper"]


def names(spec: Spec) -> list[str]:
    return [name for p in spec.with_role(Role.GROUP_MEAN)[:1] for name in spec.labels(p.dims[0])]


def checked_reference(reference: object, known: list[str]) -> str:
    name = known[0] if reference is None else str(reference)
    if name not in known:
        raise InputError(f"There is no subgroup {name!r}. Choose from {', '.join(known)}.")
    return name


def subgroups(
    spec: Spec,
    draws: Draws,
    reference: str | None = None,
    level: float = 0.95,
    back_transform: bool = False,
) -> pd.DataFrame:
    if not (known := names(spec)):
        raise InputError("This fit has no subgroups. Name their column with subgroups=.")
    reference = checked_reference(reference, known)
    natural, means = natural_scale(spec, back_transform), spec.pick(draws, Role.GROUP_MEAN)
    base = means[:, [known.index(reference)]]
    differences = natural(means - base) if spec.measure.is_ratio else natural(means) - natural(base)
    members = pd.Series(map(spec.study_of, spec.subgroups), list(spec.subgroups.values()), object)
    table = pd.DataFrame(index=pd.Index(known, name="subgroup"))
    table["studies"] = members.groupby(level=0).nunique()
    table[LIMITS] = estimate(natural(means), level).T
    table["reference"] = reference
    table[DIFFERENCE] = estimate(differences, level).T
    table["p_above"] = (means > base).mean(axis=0)
    table.loc[reference, [*DIFFERENCE, "p_above"]] = np.nan
    return table


def title(column: str, name: str) -> str:
    """A subgroup's name in a sentence, where a bare number would not do."""
    return name if any(map(str.isalpha, name)) else f"{column} {name}"


def contrast(measure: Measure) -> str:
    """What the difference between two subgroups is called on the reported scale."""
    return f"ratio of {measure.name}s" if measure.is_ratio else "difference"


def sentences(spec: Spec, draws: Draws) -> list[str]:
    if not names(spec):
        return []
    table, found = subgroups(spec, draws, back_transform=spec.measure.is_transformed), []
    for name, row in table.iterrows():
        own, base = (
            title(spec.facts.get("subgroup_column", "design"), x) for x in (name, row["reference"])
        )
        opening = f"{own} ({count(row['studies'])}): {spec.measure.name} "
        opening += with_interval(row[LIMITS])
        if name == row["reference"]:
            found.append(f"{opening}. This is the reference.")
            continue
        side, chance = max(
            ("higher", row["p_above"]), ("lower", 1 - row["p_above"]), key=lambda pair: pair[1]
        )
        found.append(
            f"{opening}. The probability that it is {side} than in {base} is "
            f"{percent(chance)}; {contrast(spec.measure)} {with_interval(row[DIFFERENCE], '')}."
        )
    return found
