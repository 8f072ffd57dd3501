"""Choosing the form of a table, and the column for each of its roles."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.advice import no_form_found
from jarbes_py.studies.forms import FORMS, Form
from jarbes_py.studies.headers import key
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

_RATIO_ROLES = ("OR", "RR", "HR")
_ROLES = {key(role): role for role in (*headers.SPELLINGS, *_RATIO_ROLES)}


@dataclass(frozen=True)
class Match:
    form: Form
    columns: dict[str, str]  # role -> header
    revealed: str | None  # the measure that the headers name
    chosen: frozenset[str]  # the roles that the user assigned


def standard_roles(columns: Mapping[str, str] | None) -> dict[str, str]:
    """The user's `columns=` under our own names of roles; `yi` and `event.e` will do."""
    if not isinstance(columns, Mapping | None):
        raise InputError('columns= takes a dict from role to header, such as {"TE": "hedges_g"}.')
    roles = {}
    for name, header in (columns or {}).items():
        spelled = (role for role, words in headers.SPELLINGS.items() if key(name) in words)
        role = _ROLES.get(key(name)) or next(spelled, None)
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
        if same[0] in found.values():
            raise InputError(f"columns= gives {header!r} two roles. Give each its own column.")
        found[role] = same[0]
    return found


def match(
    table: pd.DataFrame, given: Mapping[str, str], measure: str | None, kinds: tuple[str, ...]
) -> Match:
    """The first form, among these kinds, that has its columns and can give the measure."""
    named_ratio = next((role for role in _RATIO_ROLES if role in given), None)
    chosen = {"ratio" if r == named_ratio else r: h for r, h in given.items() if r != "study"}
    keys = {name: key(name) for name in table.columns if name not in given.values()}
    candidates = {
        role: [chosen[role]] if role in chosen else [n for n, k in keys.items() if k in words]
        for role, words in headers.SPELLINGS.items()
    }
    forms = [form for kind in kinds for form in FORMS if form.kind == kind]
    complete = [form for form in forms if all(candidates[role] for role in form.roles)]
    # Mapped columns outrank recognised ones. Others may be mapped too, for another model's use.
    wanted = max((len(chosen.keys() & form.roles) for form in forms), default=0)
    conflict = None
    for form in complete:
        if len(chosen.keys() & form.roles) < wanted:
            continue
        options = _narrowed({role: candidates[role] for role in form.roles}, measure)
        if _unclear_scale(options, chosen) or _splits_a_pair(options, chosen, keys.values()):
            continue
        columns = {role: names[0] for role, names in options.items()}
        revealed = (
            named_ratio or headers.RATIOS.get(key(columns["ratio"]))
            if "ratio" in columns
            else headers.NAMED_EFFECTS.get(key(columns.get("TE", "")))
        )
        possible = (revealed,) if revealed else form.measures
        if measure and possible and measure not in possible:
            conflict = conflict or _conflict(columns, possible, measure)
            continue
        _refuse_rivals(options)
        return Match(form, columns, revealed, frozenset(chosen))
    raise conflict or no_form_found(table, candidates, forms)


def _narrowed(options: dict[str, list[str]], measure: str | None) -> dict[str, list[str]]:
    """Among rival columns, keep those that belong together or that give the measure."""
    if "TE" in options:
        other = list(options)[1]
        for effect, spread in headers.PAIRS:
            pair = {
                "TE": [name for name in options["TE"] if key(name) == effect],
                other: [name for name in options[other] if key(name) == spread],
            }
            if all(pair.values()):
                return pair
    for role, measures in (("ratio", headers.RATIOS), ("TE", headers.NAMED_EFFECTS)):
        fitting = [n for n in options.get(role, []) if measure and measures.get(key(n)) == measure]
        if fitting:
            options[role] = fitting
    return options


def _splits_a_pair(
    options: dict[str, list[str]], chosen: Mapping[str, str], keys: Collection[str]
) -> bool:
    """Whether metafor's yi would get some other column's SE, though it has its own vi."""
    effects, errors = ({key(name) for name in options.get(role, [])} for role in ("TE", "seTE"))
    return "yi" in effects and "vi" in keys and "seTE" not in chosen and bool(errors - {"sei"})


def _unclear_scale(options: dict[str, list[str]], chosen: Mapping[str, str]) -> bool:
    """Whether a ratio has an SE whose header does not say that it is the logarithm's."""
    if "ratio" not in options or "seTE" not in options or "seTE" in chosen:
        return False
    return all(key(name) in headers.VAGUE_ERRORS for name in options["seTE"])


def _refuse_rivals(options: dict[str, list[str]]) -> None:
    for role, names in options.items():
        if len(names) > 1:
            choices = (as_option({headers.RATIOS.get(key(name), role): name}) for name in names)
            raise InputError(
                f"The columns {listed(map(repr, names))} could each be the {role}. "
                f"Choose with {listed(choices, 'or')}."
            )


def _conflict(columns: dict[str, str], possible: tuple[str, ...], measure: str) -> InputError:
    return InputError(
        f"The columns {listed(map(repr, columns.values()))} give {listed(possible, 'or')}, not "
        f"the {get_measure(measure).name} that measure={measure!r} asks for. "
        "Change measure= or leave it out."
    )
