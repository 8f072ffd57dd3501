"""Formulas such as "~ log(n) * design", split into terms and computed without `eval`."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.headers import key
from jarbes_py.support.wording import listed

Formula = str | Sequence[str]

_TOKEN = re.compile(
    r"""`([^`]+)`|("[^"]*"|'[^']*')|(?<![\w.])([^\W\d][\w.]*)(\s*(?:\(|=(?!=)))?|\^"""
)
_PLACEHOLDER = re.compile(r"""("[^"]*"|'[^']*')|\bcolumn_(\d+)\b""")
_MAX_LENGTH = 5_000
_MOST_TERMS, _MOST_POWER = 2_000, 20

_TRANSFORMS: dict[str, Callable[[Any], Any]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
_FUNCTIONS = (*_TRANSFORMS, "I", "center", "scale", "factor", "relevel")
_SYNONYMS = {"C": "factor", "as.factor": "factor", "ln": "log", "centre": "center"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Factor:
    """Values that are categories, and the one to compare the others with, if it was named."""

    values: pd.Series
    reference: Any = None


@dataclass(frozen=True)
class Parsed:
    text: str
    columns: list[str]
    terms: list[tuple[str, ...]]  # each a product of expressions, in which columns are numbered

    def readable(self, expression: str) -> str:
        """An expression with the columns' own names."""
        tidy = re.sub(r"^(?:factor|relevel)\((?:factor\()?(column_\d+)[,)].*", r"\1", expression)
        tidy = tidy.replace(" ** ", "^")
        return _PLACEHOLDER.sub(lambda m: m[1] or self.columns[int(m[2])], tidy)

    def evaluate(self, expression: str, read: Callable[[str, bool], pd.Series], fitted: int) -> Any:
        """Compute an expression from the columns that `read(name, as_is)` gives."""

        def number(node: ast.expr) -> Any:
            result = value(node)
            if isinstance(result, Factor | str) or result.dtype.kind not in "iufb":
                raise InputError(
                    f"In {self.readable(expression)}, {self.readable(ast.unparse(node))} "
                    "is text or a category, so it cannot be computed with."
                )
            return result.astype(float)

        def value(node: ast.expr, as_is: bool = False) -> Any:
            match node:
                case ast.Name(name) if name.startswith("column_"):
                    return read(self.columns[int(name.removeprefix("column_"))], as_is)
                case ast.Constant(int() | float() as constant):
                    return np.float64(str(constant))
                case ast.UnaryOp(ast.USub(), operand):
                    return -number(operand)
                case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                    return _OPERATORS[type(op)](number(left), number(right))
                case ast.Compare(
                    ast.Name() as left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(str(level))]
                ):
                    return _OPERATORS[type(op)](value(left, True).astype(str), level)
                case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                    return _OPERATORS[type(op)](number(left), number(right))
                case ast.Call(ast.Name(name), [argument], []) if name in _TRANSFORMS:
                    return _TRANSFORMS[name](number(argument))
                case ast.Call(ast.Name("I"), [argument], []):
                    return value(argument)
                case ast.Call(ast.Name("center" | "scale" as name), [argument], []):
                    x = number(argument)
                    own = np.atleast_1d(x)[:fitted]
                    return (x - own.mean()) / (own.std(ddof=1) or 1 if name == "scale" else 1)
                case ast.Call(ast.Name("factor"), [argument], []):
                    inner = value(argument, True)
                    return inner if isinstance(inner, Factor) else Factor(inner)
                case ast.Call(ast.Name("relevel"), [argument, ast.Constant(level)], []) | ast.Call(
                    ast.Name("relevel"), [argument], [ast.keyword("ref", ast.Constant(level))]
                ):
                    inner = value(argument, True)
                    return Factor(inner.values if isinstance(inner, Factor) else inner, level)
            raise InputError(
                f"{self.readable(expression)} cannot be used in a formula. It may hold columns, "
                f"numbers, arithmetic, one comparison, and {listed(_FUNCTIONS)}."
            )

        with np.errstate(all="ignore"):
            return value(ast.parse(expression, mode="eval").body)


def parse(formula: Formula, table: pd.DataFrame) -> Parsed:
    """Check a formula, or a list of column names, against the table and expand its terms."""
    columns: list[str] = []

    def placeholder(name: str) -> str:
        same = [name] if name in table else [n for n in table.columns if key(n) == key(name)]
        if len(same) != 1:
            raise InputError(
                f"The formula names {name!r}, but the table has no such column. Its columns are "
                f"{listed(map(repr, table.columns), most=40)}. "
                "Put a name with spaces in `backticks`."
            )
        if same[0] not in columns:
            columns.append(same[0])
        return f"column_{columns.index(same[0])}"

    def replace(token: re.Match[str]) -> str:
        quoted, string, name, opening = token.groups()
        if not opening:
            return placeholder(quoted or name) if quoted or name else string or "**"
        if opening.endswith("(") and _SYNONYMS.get(name, name) not in _FUNCTIONS:
            raise InputError(f"A formula cannot call {name}(). It may use {listed(_FUNCTIONS)}.")
        return _SYNONYMS.get(name, name) + opening.strip()

    if isinstance(formula, str) and formula in table:
        formula = [formula]
    if not isinstance(formula, str):
        terms = list(dict.fromkeys((placeholder(str(name)),) for name in formula))
        names = (n if re.fullmatch(r"[^\W\d][\w.]*", n) else f"`{n}`" for n in map(str, columns))
        return Parsed(f"~ {' + '.join(names) or 1}", columns, list(terms))

    right = re.sub(r"^\s*(TE|yi)?\s*~", "", formula).strip()
    if "~" in re.sub("`[^`]*`", "", right) or not 0 < len(right) <= _MAX_LENGTH:
        raise InputError(
            f'The formula {formula[:80]!r} should list covariates after one ~, as in "~ x + z", '
            f"in at most {_MAX_LENGTH:,} characters."
        )
    return Parsed(f"~ {right}", columns, _terms(_TOKEN.sub(replace, right), formula))


def _terms(code: str, formula: str) -> list[tuple[str, ...]]:
    from formulaic import Formula as Expanded

    try:
        _check_operators(code, formula)
        terms = [tuple(factor.expr for factor in term.factors) for term in Expanded(code)]
        for term in terms:
            for expression in term:
                ast.parse(expression, mode="eval")
    except InputError:
        raise
    except Exception:  # formulaic raises errors of several kinds, in terms of our placeholders
        raise InputError(
            f"The formula {formula!r} cannot be understood. Join columns with +, * or :, as in "
            '"~ log(n) * design", and check its brackets.'
        ) from None
    if ("1",) not in terms:
        raise InputError(
            f'The formula {formula!r} removes the intercept, which is mu. Take out "- 1" or "0 +".'
        )
    return [term for term in terms if term != ("1",)]


def _check_operators(code: str, formula: str) -> None:
    """Refuse x^2, which in a formula means plain x, and crossings that would never finish."""
    skeleton, depth = "", 0
    for piece in re.findall(r"\w+\(|\S", code):  # leaves out the arguments of calls
        skeleton += "" if depth else piece.rstrip("(") or piece
        if depth or len(piece) > 1:
            depth += piece.endswith("(") - (piece == ")")
    if re.search(r"\w\*\*", skeleton):
        raise InputError(f"In {formula!r}, write a power inside I(), as in I(x^2).")
    if (
        _most_terms(ast.parse(skeleton.replace(":", "@").replace("%in%", "@"), mode="eval").body)
        > _MOST_TERMS
    ):
        raise InputError(f"The formula {formula[:200]!r} has too many interactions to estimate.")


def _most_terms(node: ast.expr) -> float:
    """How many products an expansion works through, at most."""
    match node:
        case ast.BinOp(left, ast.Pow(), right):
            power = right.value if isinstance(right, ast.Constant) else _MOST_POWER
            return min(max(_most_terms(left), 2), 1e6) ** min(float(str(power)), _MOST_POWER)
        case ast.BinOp(left, op, right):
            a, b = (min(_most_terms(side), 1e6) for side in (left, right))
            return {ast.Mult: a * b + a + b, ast.MatMult: a * b}.get(type(op), a + b)
        case ast.UnaryOp(_, operand):
            return _most_terms(operand)
    return 1
