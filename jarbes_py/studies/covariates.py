"""From a formula and a table to a design matrix."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import cells
from jarbes_py.studies.collection import Studies
from jarbes_py.studies.formulas import Factor, Formula, Parsed, parse
from jarbes_py.studies.problems import Problems
from jarbes_py.support.wording import listed

MAX_COLUMNS = 200

type NewRows = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Design:
    """Covariates in their own units, one row a study, without the intercept's column."""

    formula: str
    names: tuple[str, ...]
    matrix: np.ndarray


def formula_columns(formula: Formula, table: pd.DataFrame) -> list[str]:
    """The columns of the table that a formula uses."""
    return parse(formula, table).columns


def with_covariates(studies: Studies, *formulas: Any) -> Studies:
    """The studies that have every covariate of these formulas."""
    used = [name for f in formulas if f is not None for name in formula_columns(f, studies.table)]
    return studies.complete(used) if used else studies


def design(table: pd.DataFrame, formula: Formula) -> Design:
    """Build the design matrix of a formula, such as "~ log(n) * design", or of a list of columns.

    A category is compared with the first in alphabetical order, unless the column is a pandas
    Categorical or the formula says ``relevel(design, "RCT")``.
    """
    parsed = parse(formula, table)
    names, matrix, _ = _encode(parsed, table[parsed.columns], len(table))
    _check_rank(names, matrix)
    return Design(parsed.text, names, matrix)


def reference_categories(table: pd.DataFrame, formula: Formula) -> dict[str, str]:
    """For each categorical covariate, the category that the others are compared with."""
    parsed = parse(formula, table)
    return _encode(parsed, table[parsed.columns], len(table))[2]


def design_rows(table: pd.DataFrame, formula: Formula, new_rows: NewRows) -> np.ndarray:
    """Encode new rows in the way that `design` encodes the table."""
    parsed = parse(formula, table)
    if isinstance(new_rows, Mapping) and not any(map(np.ndim, new_rows.values())):
        new_rows = [new_rows]
    try:
        new = pd.DataFrame(new_rows)
    except ValueError as error:
        raise InputError(f"The new rows do not make a table: {error}.") from None
    if absent := [name for name in parsed.columns if name not in new]:
        raise InputError(f"The new rows need a value for {listed(map(repr, absent))}.")

    labels = [*table.index, *(f"new row {row + 1}" for row in range(len(new)))]
    problems = Problems(labels)
    both = {}
    for name in parsed.columns:
        old, added = table[name], new[name]
        if old.dtype.kind in "iuf":
            added = pd.Series(_numbers(added, name, problems, offset=len(table)))
        elif isinstance(old.dtype, pd.CategoricalDtype) and added.isin(old.cat.categories).all():
            added = added.astype(old.dtype)
        both[name] = pd.concat([old, added]).array
    problems.raise_any()
    return _encode(parsed, pd.DataFrame(both, index=labels), len(table))[1][len(table) :]


def _numbers(column: pd.Series, name: str, problems: Problems, offset: int = 0) -> np.ndarray:
    values, unreadable = cells.numbers(column)
    for row in np.flatnonzero(unreadable):
        cell = column.iloc[row]
        problems.add(offset + int(row), f"{name} is {cell!r}, {cells.why_unreadable(cell)}")
    return values


def _encode(
    parsed: Parsed, table: pd.DataFrame, fitted: int
) -> tuple[tuple[str, ...], np.ndarray, dict[str, str]]:
    """Names, matrix and reference categories. Rows after the first `fitted` are new."""
    if not parsed.terms:
        return (), np.empty((len(table), 0)), {}
    from formulaic import model_matrix

    problems = Problems(table.index)
    for name in table.columns:
        problems.flag(table[name].isna().to_numpy(), "no value for " + _literal(name))

    def read(name: str, as_is: bool) -> pd.Series:
        """A column of mostly numbers is numeric, and its other cells are slips, not categories."""
        column = table[name]
        if as_is or column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
            return column
        sample = cells.texts(column.iloc[: min(fitted, 500)])
        measured = sum(cells.is_number(c) and not cells.CODE.fullmatch(c) for c in sample)
        if measured <= len(sample) / 2:
            return column
        found = Problems(table.index)
        values = _numbers(column, name, found)
        found.raise_any(f"If {name} holds categories, write factor({name}) in the formula.")
        return pd.Series(values, index=table.index)

    problems.raise_any()
    expressions = list(dict.fromkeys(part for term in parsed.terms for part in term))
    names = [parsed.readable(expression) for expression in expressions]
    data = {}
    for number, (expression, name) in enumerate(zip(expressions, names, strict=True)):
        value = parsed.evaluate(expression, read, fitted)
        if not np.ndim(value.values if isinstance(value, Factor) else value):
            raise InputError(f"{name} in the formula is a constant. Remove it.")
        if not isinstance(value, Factor) and value.dtype.kind in "iufb":
            data[f"x{number}"] = values = value.to_numpy(dtype=float)
            problems.flag(
                ~np.isfinite(values), _literal(name) + " is {}, not a finite number", values
            )
        else:
            factor = value if isinstance(value, Factor) else Factor(value)
            data[f"x{number}"] = _categories(factor, name, fitted, problems)
    problems.raise_any()

    terms = [[f"x{expressions.index(part)}" for part in term] for term in parsed.terms]
    levels = {x: list(v.categories) for x, v in data.items() if isinstance(v, pd.Categorical)}
    size = sum(math.prod(len(levels.get(x, "12")) - 1 for x in term) for term in terms)
    if size > MAX_COLUMNS:
        raise InputError(
            f"The formula {parsed.text!r} makes {size:,} columns, and the limit is {MAX_COLUMNS}. "
            "Use fewer interactions, or group the categories."
        )
    # formulaic sees numbered levels only, so that no text of the user's can confuse its names.
    for x, found in levels.items():
        data[x] = pd.Categorical.from_codes(data[x].codes, range(len(found)))
    matrix = model_matrix(" + ".join(map(":".join, terms)), pd.DataFrame(data), context={})

    def readable(part: re.Match[str]) -> str:
        level = f"[{levels[part[1]][int(part[3])]}]" if part[3] else ""
        return names[int(part[2])] + level

    headers = (re.sub(r"(x(\d+))(?:\[(?:T\.)?(\d+)\])?", readable, n) for n in matrix.columns[1:])
    references = {names[int(x[1:])]: found[0] for x, found in levels.items()}
    return tuple(headers), np.array(matrix, dtype=float)[:, 1:], references


def _literal(name: str) -> str:
    return str(name).replace("{", "{{").replace("}", "}}")


def _categories(factor: Factor, name: str, fitted: int, problems: Problems) -> pd.Categorical:
    values = cells.texts(factor.values)
    own = factor.values.iloc[:fitted]
    if isinstance(own.dtype, pd.CategoricalDtype) or own.dtype.kind in "iuf":
        levels = list(dict.fromkeys(cells.texts(own.drop_duplicates().sort_values())))
    else:
        levels = sorted(set(values[:fitted]), key=lambda level: (level.casefold(), level))
    for first, second in zip(levels, levels[1:], strict=False):
        if first.casefold() == second.casefold():
            raise InputError(
                f"{name} has both {first!r} and {second!r}. Spell each category in one way."
            )
    if len(levels) < 2:
        raise _constant(name)
    choices = listed(map(repr, levels), "or", most=20)
    if factor.reference is not None:
        if (reference := cells.text(factor.reference)) not in levels:
            raise InputError(f"{name} has no category {reference!r}. Choose {choices}.")
        levels.sort(key=lambda level: level != reference)
    codes = pd.Index(levels).get_indexer(values)
    for row in np.flatnonzero(codes < 0):
        problems.add(int(row), f"{name} is {values[row]!r}, but the fit knows only {choices}")
    return pd.Categorical.from_codes(codes, levels)


def _constant(name: str) -> InputError:
    return InputError(
        f"{name} is the same in every study, so its effect cannot be estimated. "
        "Remove it from the formula."
    )


def _check_rank(names: tuple[str, ...], matrix: np.ndarray) -> None:
    if not names:
        return
    for name, column in zip(names, matrix.T, strict=True):
        if np.ptp(column) <= 1e-12 * np.abs(column).max():
            raise _constant(name)
    if len(names) >= len(matrix):
        raise InputError(
            f"The formula has {len(names) + 1} coefficients (the intercept, "
            f"{listed(names, most=10)}) but there are only {len(matrix)} studies. Use fewer terms."
        )
    centred = matrix - matrix.mean(axis=0)
    centred /= np.abs(centred).max(axis=0)
    triangle = np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r")
    for j in np.flatnonzero(np.abs(np.diag(triangle)) < 1e-9)[:1]:
        weights = np.linalg.solve(triangle[:j, :j], triangle[:j, j])
        others = (name for name, weight in zip(names, weights, strict=False) if abs(weight) > 1e-6)
        raise InputError(
            f"{names[j]} is collinear with {listed(others)}, so their effects cannot be told "
            "apart. Remove one of them from the formula."
        )
