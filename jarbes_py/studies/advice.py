"""The error for a table of no known form, with the `columns=` that would read it."""

import re
from collections.abc import Iterator

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import headers
from jarbes_py.studies.forms import Form
from jarbes_py.studies.headers import key
from jarbes_py.studies.problems import as_option
from jarbes_py.support.wording import listed

_NEEDS = {
    "counts": "2x2 counts (events_treat, n_treat, events_control, n_control)",
    "arms": "arm means (n_treat, mean_treat, sd_treat, n_control, mean_control, sd_control)",
    "correlation": "correlations (r, n)",
}


def no_form_found(
    table: pd.DataFrame, candidates: dict[str, list[str]], forms: list[Form]
) -> InputError:
    kinds = dict.fromkeys(form.kind for form in forms)
    has = f"The table's columns are {listed(map(repr, table.columns), most=40)}."
    if "reported" in kinds:
        if error := _ratio_with_unclear_error(table, candidates):
            return error
        opening = "No effect with its standard error was found."
        guesses = list(_guesses(table, candidates))
    else:
        needs = listed((_NEEDS[kind] for kind in kinds if kind in _NEEDS), "or")
        opening, guesses = f"This needs {needs}.", []

    if guesses:
        advice = "If it fits, give " + listed(guesses, "or", most=8) + "."
    else:
        nearest = max(forms, key=lambda f: sum(2 * bool(candidates[r]) - 0.9 for r in f.roles))
        missing = {role: "<header>" for role in nearest.roles if not candidates[role]}
        if "ratio" in missing:
            missing["TE"] = missing.pop("ratio")
        advice = f"Say which column is which with {as_option(missing)}." if missing else ""
    return InputError(f"{opening} {has} {advice}".strip())


def _ratio_with_unclear_error(
    table: pd.DataFrame, candidates: dict[str, list[str]]
) -> InputError | None:
    errors = [n for n in table if key(n) in headers.RATIO_ERRORS + headers.VAGUE_ERRORS]
    if not (candidates["ratio"] and errors):
        return None
    ratio, error = candidates["ratio"][0], errors[0]
    above_one = (pd.to_numeric(table[error], errors="coerce").dropna() > 1).all()
    return InputError(
        f"{ratio!r} is a ratio, and {error!r} beside it can mean three things. Say which:\n"
        f"  {as_option({'seTE': error})} if it is the standard error of the log ratio\n"
        f"  {as_option({'exp_seTE': error})} if it is exp() of that standard error"
        f"{', as its values, all above 1, suggest' * bool(above_one)}\n"
        f"  {as_option({'se_ratio': error})} if it is the standard error of the ratio itself"
    )


def _guesses(table: pd.DataFrame, candidates: dict[str, list[str]]) -> Iterator[str]:
    numeric = {key(name): name for name in table.select_dtypes("number")}
    for word, name in numeric.items():
        for role, marks in (("seTE", ("se", "stderr")), ("variance", ("var", "v"))):
            for partner in (joined for mark in marks for joined in (mark + word, word + mark)):
                if partner in numeric:
                    yield as_option({"TE": name, role: numeric[partner]})

    limits = [names[0] for names in (candidates["lower"], candidates["upper"]) if names]
    if len(limits) == 2 and set(limits) <= set(numeric.values()):
        lower, upper = (table[name] for name in limits)
        for word, name in numeric.items():
            if name not in limits and table[name].between(lower, upper).mean() > 0.8:
                ratios = (c for w, c in headers.RATIOS.items() if len(w) > 3 and w in word)
                yield as_option({next(ratios, "TE"): name})

    for role in ("seTE", "variance"):
        if len(candidates[role]) == 1 and not candidates["TE"]:
            names = list(table.columns)
            before = names[max(names.index(candidates[role][0]) - 1, 0)]
            if before in numeric.values() and before != candidates[role][0]:
                yield as_option({"TE": before})

    events = [n for w, n in numeric.items() if re.fullmatch("y|xi?|events?|cases", w)]
    if events and candidates["n"]:
        option = as_option({"events": events[0], "n": candidates["n"][0]})
        yield f"{option} for the proportion in a single group"
