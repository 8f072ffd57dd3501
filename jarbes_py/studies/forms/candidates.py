"""Which columns could play each role, to judge by their headers and the shape of their cells."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from jarbes_py.studies import headers
from jarbes_py.studies.forms import packed
from jarbes_py.studies.headers import ARM_OF, ARMS, key

type Candidates = dict[str, list[str]]

_BOTH_ARMS = {"all", "overall", "both", "combined", "pooled", "study", "trial", "sum", "tot"}


def find_candidates(table: pd.DataFrame, chosen: Mapping[str, str]) -> Candidates:
    """The user's choice outranks a usual header, which outranks one that has the right words."""
    names = [name for name in table.columns if name not in chosen.values()]
    keys = {key(name) for name in table.columns}
    in_sets = {
        k: role for roles in headers.SETS if roles.keys() <= keys for k, role in roles.items()
    }
    spelled: Candidates = defaultdict(list)
    worded: Candidates = defaultdict(list)
    for name in names:
        own = [in_sets[key(name)]] if key(name) in in_sets else headers.spelled_roles(name)
        if several := _packed_roles(name, packed.shape(table[name])):
            own = [role for role in own if role in several]
        for role in own:
            spelled[role].append(name)
        for role in several or ([] if own else headers.worded_roles(name)):
            worded[role].append(name)
    found = {role: _without_shares(spelled[role] or worded[role]) for role in headers.SPELLINGS}
    found |= _unnamed_arm(table[names], found)
    for role, name in chosen.items():
        found |= {other: [name] for other in _partners(role, name, packed.shape(table[name]))}
    return found | {role: [name] for role, name in chosen.items()}


def arm_groups(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The columns of each thing that may be an arm, such as "aspirin", by quantity."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.columns:
        for quantity in quantities_in(name, packed.shape(table[name])):
            groups[headers.arm_words(name).group].setdefault(quantity, name)
    return groups


def quantities_in(header: str, shape: str | None) -> list[str]:
    """What a column holds of one arm."""
    said = headers.arm_words(header).quantities
    if shape == "fraction":
        return ["events", "time" if "time" in said else "n"]
    if shape == "share" or (shape == "spread" and "%" in header and not said - {"n", "events"}):
        return ["events"]
    if shape == "spread":
        return ["mean", *(spread if len(spread := said & {"sd", "se"}) == 1 else ())]
    return [quantity] if (quantity := headers.main_quantity(said)) else []


def _packed_roles(header: str, shape: str | None) -> list[str]:
    if shape is None:
        return []
    if shape == "interval":
        return ["interval"] * ("ci" in headers.words(header) or headers.is_known(header))
    effects = [r for r in headers.spelled_roles(headers.stem(header)) if r in ("TE", "ratio", "r")]
    if effects:
        return [*effects, *_partners(effects[0], header, shape)]
    arm = ARM_OF.get(headers.arm_words(header).group)
    return [f"{quantity}_{arm}" for quantity in quantities_in(header, shape)] if arm else []


def _partners(role: str, header: str, shape: str | None) -> list[str]:
    """The other roles that a column plays if it plays this one."""
    if role in ("TE", "ratio", "r"):
        has_error = shape == "spread" and "se" in headers.arm_words(header).quantities
        error = "se_r" if role == "r" else "seTE"
        return ["interval"] if shape == "estimate" else [error] * has_error
    quantity, mark, arm = role.partition("_")
    held = quantities_in(header, shape) if shape else []
    return [f"{other}{mark}{arm}" for other in held] if quantity in held else []


def _without_shares(names: list[str]) -> list[str]:
    """Of "Events" and "Events (%)", the count."""
    counts = [name for name in names if "%" not in name]
    return counts if len({key(name) for name in names}) == 1 and counts else names


def _unnamed_arm(table: pd.DataFrame, found: Candidates) -> Candidates:
    """Beside an arm called placebo, the only other group with the same columns is the treated."""
    held = {
        arm: {role.split("_")[0] for role in found if role.endswith(f"_{arm}") and found[role]}
        for arm in ARMS
    }
    for arm, other in (ARMS, ARMS[::-1]):
        if held[arm] or len(held[other]) < 2:
            continue
        alike = [
            columns
            for group, columns in arm_groups(table).items()
            if group and held[other] <= columns.keys()
            if not {*group.split(), group} & {*_BOTH_ARMS, *ARM_OF}
        ]
        if len(alike) == 1:
            return {f"{quantity}_{arm}": [alike[0][quantity]] for quantity in held[other]}
    return {}
