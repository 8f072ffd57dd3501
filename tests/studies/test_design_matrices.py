import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies.covariates import design, design_rows, formula_columns

TABLE = pd.DataFrame(
    {
        "n": [10, 20, 40, 80, 15, 33, 51],
        "design": ["RCT", "cohort", "RCT", "cohort", "RCT", "cohort", "RCT"],
        "mean.age": [50.0, 61, 47, 70, 55, 58, 66],
        "dose (mg)": [0, 5, 10, 5, 0, 10, 5],
        "same": 1.0,
        "slip": ["1", "2", "3", "4", "five", "6", "7"],
        "gap": [1, 2, None, 4, 5, 9, 7],
        "cased": ["rct", "RCT", "x", "x", "x", "x", "x"],
        "ranked": pd.Categorical(list("LHLHLHH"), ["L", "M", "H"]),
    },
    index=list("ABCDEFG"),
)
N, AGE, DOSE = (TABLE[name].to_numpy() for name in ("n", "mean.age", "dose (mg)"))
RCT = (TABLE["design"] == "RCT").to_numpy()


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        (
            "~ log(n) * design",
            {"log(n)": np.log(N), "design[RCT]": RCT, "log(n):design[RCT]": np.log(N) * RCT},
        ),
        ("mean.age + I(mean.age^2 / 2)", {"mean.age": AGE, "I(mean.age^2 / 2)": AGE**2 / 2}),
        ("TE ~ I((n - 1)**2)", {"I((n - 1)^2)": (N - 1) ** 2}),
        ("factor(`dose (mg)`)", {"dose (mg)[5]": DOSE == 5, "dose (mg)[10]": DOSE == 10}),
        (["dose (mg)", "n"], {"dose (mg)": DOSE, "n": N}),
        ("(n + mean.age)^2", {"n": N, "mean.age": AGE, "n:mean.age": N * AGE}),
        ("relevel(design, ref='RCT')", {"design[cohort]": ~RCT}),
        ("I(design == 'RCT')", {"I(design == 'RCT')": RCT}),
        ("ranked", {"ranked[H]": TABLE["ranked"] == "H"}),
        ("scale(n)", {"scale(n)": (N - N.mean()) / N.std(ddof=1)}),
    ],
)
def test_formulas(formula, columns):
    made = design(TABLE, formula)
    assert made.names == tuple(columns)
    assert_allclose(made.matrix, np.column_stack(list(columns.values())))
    assert_allclose(design(TABLE, made.formula).matrix, made.matrix)
    assert_allclose(design_rows(TABLE, formula, TABLE.iloc[[3]]), made.matrix[[3]])


def test_no_covariates():
    assert design(TABLE, "~ 1").matrix.shape == (7, 0)
    assert design_rows(TABLE, [], [{}, {}]).shape == (2, 0)


def test_columns_of_a_formula():
    assert formula_columns("log(N):design + n", TABLE) == ["n", "design"]


@given(st.permutations(range(7)))
def test_row_order_does_not_matter(order):
    made, shuffled = design(TABLE, "n * design"), design(TABLE.iloc[order], "n * design")
    assert made.names == shuffled.names
    assert_allclose(made.matrix[order], shuffled.matrix)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("n + same", "same is the same in every study"),
        ("n + design + I(2 * n + 1)", r"I\(2 \* n \+ 1\) is collinear with n,"),
        ("log(`dose (mg)`)", r"(?s)A: log\(dose \(mg\)\) is -inf.*E: "),
        ("height", "'height'"),
        ("n - 1", "intercept"),
        ("0 + design", "intercept"),
        ("n + n^2", r"I\(x\^2\)"),
        ("(n + design)^50", "too many"),
        ("n +* (", "cannot be understood"),
        ("n | design", "cannot be understood"),
        ("slip", "E: slip is 'five'"),
        ("gap", "C: no value for gap"),
        ("cased", "'RCT' and 'rct'"),
        ("log(design)", "text"),
        ("factor(2)", "constant"),
        ("factor(n) + mean.age", "only 7 studies"),
        ("print(n)", "cannot call print"),
        ("I(n.sum())", "cannot call"),
        ("I(n[0])", "cannot be used"),
        ("I((n).real)", "cannot be used"),
        ("I(n * 9**9**9)", "not a finite number"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(InputError, match=message):
        design(TABLE, formula)


def test_new_rows():
    rows = design_rows(TABLE, "n + design", {"n": ["5", 6], "design": "RCT"})
    assert_allclose(rows, [[5, 1], [6, 1]])
    assert_allclose(design_rows(TABLE, "ranked", {"ranked": "H"}), [[1]])
    for formula, new, message in [
        ("design", {"design": "survey"}, "'survey', but the fit knows only 'cohort' or 'RCT'"),
        ("ranked", {"ranked": "M"}, "'M'"),
        ("n + design", {"n": 5}, "'design'"),
        ("log(n)", {"n": 0}, "new row 1"),
        ("n", {"n": "many"}, "not a number"),
    ]:
        with pytest.raises(InputError, match=message):
            design_rows(TABLE, formula, new)
