"""The error for a table of no known form. It suggests only a `columns=` that was seen to work."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations, product

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.forms import packed, scales
from jarbes_py.studies.forms.candidates import Candidates, arm_groups
from jarbes_py.studies.forms.conversion import gives_effects
from jarbes_py.studies.forms.definitions import FORMS
from jarbes_py.studies.forms.matching import candidates_for
from jarbes_py.studies.forms.reading import Reading
from jarbes_py.studies.headers import ARM_OF, ARMS, key, stem
from jarbes_py.studies.measures import get_measure
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

type Guess = tuple[dict[str, str], str]  # roles, and what must be true for them to be right

_NEEDS = {
    "reported": "an effect with its standard error or limits (TE, seTE; or OR, lower, upper)",
    "counts": "2x2 counts (events_treat, n_treat, events_control, n_control)",
    "arms": "arm means (n_treat, mean_treat, sd_treat, n_control, mean_control, sd_control)",
    "correlation": "correlations (r, n)",
}
_EFFECT_WORDS = {
    "g",
    "d",
    "b",
    "y",
    "beta",
    "coef",
    "coefficient",
    "diff",
    "difference",
    "log",
    "ln",
}
_ON_SCALE = "if it is a difference between groups or the logarithm of a ratio"
_MOST_TRIED, _ROWS_TRIED = 24, 300


def no_form_found(
    table: pd.DataFrame, given: Mapping[str, str], measure: str | None, kinds: tuple[str, ...]
) -> InputError:
    table, candidates = table.iloc[:_ROWS_TRIED, :200], candidates_for(table, given)
    of_arms = list(_arm_guesses(table))
    # Where the columns describe arms, no one of them is an effect.
    has_arms = of_arms or any(candidates[f"{q}_control"] for q in ("mean", "events"))
    guesses = of_arms if has_arms else list(_effect_guesses(table, candidates))
    lines = {
        as_option({**given, **roles}): condition
        for roles, condition in guesses[:_MOST_TRIED]
        if all(name in table for name in (*given.values(), *roles.values()))
        and gives_effects(table, {**given, **roles}, measure, kinds)
    }
    needs = listed((_NEEDS[kind] for kind in kinds if kind in _NEEDS), "or")
    opening = f"This needs {needs}."
    if "reported" in kinds:
        opening = "No effect with its standard error was found."
    opening += f" The table's columns are {listed(map(repr, table.columns), most=40)}."
    if lines:
        choices = "".join(f"\n  {option} {why}" for option, why in list(lines.items())[:8])
        return InputError(f"{opening} Give{choices}")
    return InputError(f"{opening} {_what_is_missing(table, candidates, kinds, needs)}")


def _what_is_missing(
    table: pd.DataFrame, candidates: Candidates, kinds: tuple[str, ...], needs: str
) -> str:
    if any({"median", "iqr"} & set(headers.words(name)) for name in table):
        return "Medians and ranges must first be converted to means and standard deviations."
    forms = [form for form in FORMS if form.kind in kinds and len(form.roles) > 2]
    nearest = max(forms, key=lambda f: sum(2 * bool(candidates[r]) - 0.9 for r in f.roles))
    found = [role for role in nearest.roles if candidates[role]]
    missing = [role.replace("ratio", "the estimate") for role in nearest.roles if role not in found]
    if missing and len(found) >= len(missing):
        return f"They give {listed(found)}. Add {listed(missing)}, or name them with columns=."
    wanted = f"It needs {needs}. " * ("reported" in kinds)
    return f"{wanted}Rename the columns so, or give the header of each role with columns=."


def _arm_guesses(table: pd.DataFrame) -> Iterator[Guess]:
    """Two groups of columns that measure the same things, under names that we do not know."""
    groups = {group: held for group, held in arm_groups(table).items() if group}
    arm_of = {g: next((ARM_OF[w] for w in g.split() if w in ARM_OF), None) for g in groups}
    outcomes = [g for g, held in groups.items() if held.keys() & {"events", "mean"}][:8]
    for pair in permutations(outcomes, 2):
        if arm_of[pair[0]] == "control" or arm_of[pair[1]] == "treat":
            continue
        topics = [[w for w in group.split() if w not in ARM_OF] for group in pair]
        if all(map(arm_of.get, pair)) and topics[0] != topics[1]:
            continue
        roles: dict[str, str] = {}
        for arm, group in zip(ARMS, pair, strict=True):
            # "n drug" also counts the people of "pain mean drug".
            wider = [held for g, held in groups.items() if {*g.split()} < {*group.split()}]
            sizes = next(({"n": held["n"]} for held in wider if "n" in held), {})
            roles |= {
                f"{quantity}_{arm}": name for quantity, name in (sizes | groups[group]).items()
            }
        condition = f"to compare {pair[0]!r}, as the treated arm, with {pair[1]!r}"
        means = {arm: roles.get(f"mean_{arm}") for arm in ARMS}
        if any(f"{spread}_treat" in roles for spread in ("sd", "se", "var")):
            yield roles, condition
        elif all(name and packed.shape(table[name]) == "spread" for name in means.values()):
            for spread, meaning in (("sd", "SD"), ("se", "standard error")):
                second = {f"{spread}_{arm}": str(name) for arm, name in means.items()}
                yield roles | second, f"{condition}, if each cell holds a mean and its {meaning}"
        elif "events_treat" in roles:
            yield roles, condition


def _effect_guesses(table: pd.DataFrame, candidates: Candidates) -> Iterator[Guess]:
    numeric = list(table.select_dtypes("number"))
    errors = [n for n in table if stem(n) in headers.RATIO_ERRORS + headers.VAGUE_ERRORS]
    errors += [name for name in candidates["ratio"] if name in candidates["seTE"]]
    for ratio, error in product(candidates["ratio"][:1], errors[:1]):
        both = {headers.RATIOS.get(stem(ratio), "ratio"): ratio} if ratio == error else {}
        yield both | {"seTE": error}, "if that is the standard error of the log ratio"
        yield both | {"exp_seTE": error}, "if that is exp() of the standard error of the log ratio"
        yield both | {"se_ratio": error}, "if that is the standard error of the ratio itself"
    yield from _interval_guesses(table, candidates)

    by_key = {key(name): name for name in numeric}
    effects = [name for name in numeric if _may_be_effect(name, table[name])]
    is_of_arms = any(
        ARM_OF.get(w) == "control" for n in numeric for w in headers.words(n) if len(w) > 2
    )
    for name, (role, marks) in product(
        effects, (("seTE", ("se", "stderr")), ("variance", ("var", "v")))
    ):
        partners = (joined for mark in marks for joined in (mark + key(name), key(name) + mark))
        if partner := next((by_key[joined] for joined in partners if joined in by_key), None):
            if not is_of_arms:
                yield {"TE": name, role: partner}, _ON_SCALE
        elif len(candidates[role]) == 1 and not candidates["TE"]:
            is_named = _EFFECT_WORDS.intersection(headers.words(name))
            is_before = list(table).index(name) + 1 == list(table).index(candidates[role][0])
            if is_named or (is_before and (table[name] < 0).any() and not is_of_arms):
                yield {"TE": name}, _ON_SCALE

    if {"mean", "se"} <= by_key.keys():
        yield {"TE": by_key["mean"]}, "to pool the means of single groups, with no comparison"
    single = "for the proportion in a single group"
    events = [name for name in numeric if re.fullmatch("y|xi?|events?|cases", key(name))]
    if len(events) == 1 and len(candidates["n"]) == 1:
        yield {"events": events[0], "n": candidates["n"][0]}, single
    yield from (({"events": n}, single) for n in table if packed.shape(table[n]) == "fraction")


def _may_be_effect(name: str, column: pd.Series) -> bool:
    """Not a count, an arm's mean, a correlation, a ratio or anything else that we know."""
    words = set(headers.words(name))
    is_other = headers.is_known(name) or headers.arm_words(name).quantities - {"mean"}
    is_ratio = _ratio_named(name) and not words & {"log", "ln"}
    is_count = (column.dropna() % 1 == 0).all() and (column.dropna() >= 0).all()
    return not (is_other or is_ratio or is_count or words & {"r", "rho", "cor", "correlation"})


def _ratio_named(name: str) -> str | None:
    words = headers.words(name)
    found = (c for w, c in headers.RATIOS.items() if w in words or (len(w) > 3 and w in key(name)))
    return next(found, "ratio" if "ratio" in words else None)


def _interval_guesses(table: pd.DataFrame, candidates: Candidates) -> Iterator[Guess]:
    """Columns that lie in the middle of an interval, as they are or as logarithms."""
    pairs = [
        {"lower": a, "upper": b}
        for a, b in zip(candidates["lower"], candidates["upper"], strict=False)
    ]
    for name in table.select_dtypes("number"):
        upper = re.sub("low(er)?", lambda m: "upper" if m[1] else "high", key(name))
        others = (other for other in table if key(other) == upper != key(name))
        pairs += [{"lower": name, "upper": other} for other in others]
    pairs += [{"interval": name} for name in candidates["interval"] if name in table]
    tried = [(n, limits) for limits in pairs for n in table.select_dtypes("number")][:200]
    tried += [(n, {"interval": n}) for n in table if packed.shape(table[n]) == "estimate"]
    for name, limits in tried:
        if name in (limits.get("lower"), limits.get("upper")) or not {*limits.values()} <= {*table}:
            continue
        read = Reading(table, {"TE": name, **limits}, (), {}, get_measure(None), False)
        values = read["TE"], read["lower"], read["upper"]
        is_inside = (values[1] <= values[0]) & (values[0] <= values[2])
        if is_inside.sum() <= 0.8 * np.isfinite(sum(values)).sum():
            continue
        new = {r: n for r, n in limits.items() if n != name and candidates[r] != [n]}
        is_ratio = scales.natural_scale(*values, get_measure("RATIO"))
        if is_ratio or (is_ratio is None and _ratio_named(name)):
            yield {_ratio_named(name) or "ratio": name} | new, "if it is a ratio"
        else:
            yield {"TE": name} | new, _ON_SCALE
