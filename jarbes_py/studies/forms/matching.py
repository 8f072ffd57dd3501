"""Choosing the form of a table, and the column for each of its roles."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.forms import packed
from jarbes_py.studies.forms.candidates import Candidates, arm_groups, find_candidates
from jarbes_py.studies.forms.definitions import FORMS, Form
from jarbes_py.studies.headers import key, stem
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

_RATIO_ROLES = ("OR", "RR", "HR", "IRR")
_ROLES = {key(role): role for role in (*headers.SPELLINGS, *_RATIO_ROLES)}


@dataclass(frozen=True)
class Match:
    form: Form
    columns: dict[str, str]  # role -> header
    revealed: str | None  # the measure that the headers name
    chosen: frozenset[str]  # the roles that the user assigned
    spare: dict[str, str]  # role -> a column that could play it, but is not needed


def standard_roles(columns: Mapping[str, str] | None) -> dict[str, str]:
    """The user's `columns=` under our own names of roles; `yi` and `event.e` will do."""
    if not isinstance(columns, Mapping | None):
        raise InputError('columns= takes a dict from role to header, such as {"TE": "hedges_g"}.')
    roles = {}
    for name, header in (columns or {}).items():
        role = _ROLES.get(key(name)) or next(iter(headers.spelled_roles(str(name))), None)
        if role is None:
            swapped = " The role comes first, then your header." * (key(header) in _ROLES)
            raise InputError(
                f"columns= has no role {name!r}.{swapped} The roles are {listed(_ROLES.values())}."
            )
        roles[role] = str(header)
    return roles


def resolve(table: pd.DataFrame, roles: Mapping[str, str]) -> dict[str, str]:
    """The table's own spelling of each header that the user named."""
    found: dict[str, str] = {}
    for role, header in roles.items():
        same = [header] if header in table else [n for n in table if key(n) == key(header)]
        if len(same) != 1:
            raise InputError(
                f"columns= gives {header!r} for {role}, but the table has "
                f"{'several such columns' if same else 'no such column'}. "
                f"Its columns are {listed(map(repr, table.columns), most=40)}."
            )
        if same[0] in found.values() and not packed.shape(table[same[0]]):
            raise InputError(f"columns= gives {header!r} two roles. Give each its own column.")
        found[role] = same[0]
    return found


def candidates_for(table: pd.DataFrame, given: Mapping[str, str]) -> Candidates:
    return find_candidates(table, _chosen(given))


def _chosen(given: Mapping[str, str]) -> dict[str, str]:
    return {"ratio" if role in _RATIO_ROLES else role: name for role, name in given.items()}


def match(
    table: pd.DataFrame, given: Mapping[str, str], measure: str | None, kinds: tuple[str, ...]
) -> Match | None:
    """The first form, among these kinds, that has its columns and can give the measure."""
    chosen, candidates = _chosen(given), candidates_for(table, given)
    if measure == "PLO" and not candidates["events"]:
        candidates["events"] = [name for name in table if key(name) in ("events", "event", "xi")]
    forms = [form for kind in kinds for form in FORMS if form.kind == kind]
    # Mapped columns outrank recognised ones. Others may be mapped too, for another model's use.
    wanted = max((len(chosen.keys() & form.roles) for form in forms), default=0)
    conflict = None
    for form in forms:
        options = _narrowed({role: candidates[role] for role in form.roles}, measure, chosen)
        if not all(options.values()) or len(chosen.keys() & form.roles) < wanted:
            continue
        if _unclear_scale(options, chosen) or _borrows_its_spread(options, chosen, candidates):
            continue
        columns = {role: names[0] for role, names in options.items()}
        revealed = headers.NAMED_EFFECTS.get(stem(columns.get("TE", "")))
        if "ratio" in columns:
            named = (role for role in _RATIO_ROLES if role in given)
            revealed = next(named, headers.RATIOS.get(stem(columns["ratio"])))
        possible = (revealed,) if revealed else form.measures
        if measure and possible and measure not in possible:
            conflict = conflict or _conflict(columns, possible, measure)
            continue
        _refuse_rivals(options)
        if not chosen.keys() & columns.keys():
            _refuse_a_third_arm(table, columns)
        if candidates["level"] and columns.keys() & {"lower", "interval"}:
            columns["level"] = candidates["level"][0]
        spare = {
            role: names[0]
            for role, names in candidates.items()
            if len(names) == 1 and names[0] not in columns.values()
        }
        return Match(form, columns, revealed, frozenset(chosen), spare)
    if conflict:
        raise conflict
    return None


def _narrowed(options: Candidates, measure: str | None, chosen: Collection[str]) -> Candidates:
    """Among rival columns, keep those that belong together or that give the measure."""
    if "TE" in options:
        other = list(options)[1]
        for effect, spread in headers.PAIRS:
            pair = {
                "TE": [name for name in options["TE"] if key(name) == effect],
                other: [name for name in options[other] if key(name) == spread],
            }
            if all(pair.values()) and len(options) == 2:
                return pair
    role, names = next(iter(options.items()))
    if fitting := [n for n in names if measure and headers.MEASURES.get(stem(n)) == measure]:
        options[role] = names = fitting
    if role == "o_minus_e" and "variance" not in chosen:
        options["variance"] = [n for n in options["variance"] if _is_log_rank(n)]
    if len(names) == 1:
        for limit in options.keys() & {"lower", "upper", "interval"} - set(chosen):
            options[limit] = _limits_of(names[0], options[limit])
    return options


def _limits_of(effect: str, limits: list[str]) -> list[str]:
    """The limits that are in the effect's own cell or that name it, or else name no other."""
    own = stem(effect)
    named = [name for name in limits if name == effect or headers.limited(name) == own]
    measure = headers.MEASURES.get(own)
    return named or [
        name
        for name in limits
        if not measure or headers.MEASURES.get(headers.limited(name), measure) == measure
    ]


def _is_log_rank(variance: str) -> bool:
    return key(variance) in headers.LOG_RANK_VARIANCES


def _borrows_its_spread(options: Candidates, chosen: Collection[str], others: Candidates) -> bool:
    """Whether yi would get another column's SE though it has its vi, or an effect the V of O-E."""
    if "TE" not in options:
        return False
    if "variance" in options and others["o_minus_e"] and "TE" not in chosen:
        return all(map(_is_log_rank, options["variance"]))
    effects, errors = ({key(name) for name in options.get(role, [])} for role in ("TE", "seTE"))
    has_vi = "vi" in map(key, others["variance"])
    return "yi" in effects and has_vi and "seTE" not in chosen and bool(errors - {"sei"})


def _unclear_scale(options: Candidates, chosen: Collection[str]) -> bool:
    """Whether a ratio has an SE whose header does not say that it is the logarithm's."""
    if "ratio" not in options or "seTE" not in options or "seTE" in chosen:
        return False
    return all(stem(n) in headers.VAGUE_ERRORS or n in options["ratio"] for n in options["seTE"])


def _refuse_rivals(options: Candidates) -> None:
    for role, names in options.items():
        if len(names) > 1:
            roles = (headers.RATIOS.get(stem(n), role) if role == "ratio" else role for n in names)
            choices = (as_option({own: name}) for own, name in zip(roles, names, strict=True))
            raise InputError(
                f"The columns {listed(map(repr, names))} could each be the {role}. "
                f"Choose with {listed(choices, 'or')}."
            )


def _refuse_a_third_arm(table: pd.DataFrame, columns: dict[str, str]) -> None:
    """Arm 1 is the treated and arm 2 the control only if no other arm has a number."""
    numbered = {arm: own for arm, own in arm_groups(table).items() if arm.isdigit()}
    used = {q for q, name in numbered.get("1", {}).items() if name in columns.values()}
    arms = sorted(arm for arm, own in numbered.items() if used and used <= own.keys())
    if len(arms) > 2:
        raise InputError(
            f"The table has arms {listed(arms)}, and a meta-analysis compares two. If arm 1 is the "
            f"treated and arm 2 the control, give {as_option(columns)}. Otherwise put the headers "
            "of your two arms in their place."
        )


def _conflict(columns: dict[str, str], possible: tuple[str, ...], measure: str) -> InputError:
    return InputError(
        f"The columns {listed(map(repr, dict.fromkeys(columns.values())))} give "
        f"{listed(possible, 'or')}, not the {get_measure(measure).name} that measure={measure!r} "
        "asks for. Change measure= or leave it out."
    )
