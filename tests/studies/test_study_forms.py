"""Which columns are used, on which scale, and what is refused."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError, InputWarning
from jarbes_py.studies import load_dataset, load_studies, read_studies, read_table

COVID = load_dataset("covid_hypertension")
COVID.attrs = {}
TE, SE = COVID["TE"].to_numpy(), COVID["seTE"].to_numpy()
LOG_LIMITS = {"lower": TE - 1.959964 * SE, "upper": TE + 1.959964 * SE}
LIMITS = {side: np.exp(values) for side, values in LOG_LIMITS.items()}


def refusal(source, **options):
    with pytest.raises(InputError) as error:
        load_studies(pd.DataFrame(source) if isinstance(source, dict) else source, **options)
    return str(error.value)


def assert_covid(studies, measure):
    assert_allclose(studies.table[["TE", "seTE"]], np.c_[TE, SE], atol=2e-6)
    assert studies.measure == measure


@pytest.mark.parametrize(
    ("table", "options", "measure"),
    [
        ({"Effect Size": TE, "SE.effect": SE}, {}, None),
        ({"_meta_es": TE, "_meta_se": SE, "estimate": -TE}, {}, None),
        ({"yi": TE, "vi": SE**2, "se": SE * 9}, {}, None),
        ({"log(OR)": TE, "SE": SE}, {}, "OR"),
        ({"HR": np.exp(TE), "seTE": SE}, {}, "HR"),
        ({"Odds ratio": np.exp(TE), **LIMITS}, {}, "OR"),
        ({"estimate": np.exp(TE), **LIMITS}, {"measure": "RR"}, "RR"),
        ({"estimate": TE, **LOG_LIMITS}, {"measure": "RR"}, "RR"),
        ({"estimate": TE, **LOG_LIMITS}, {}, None),
        ({"x": np.exp(TE), **LIMITS}, {"columns": {"hr": "X"}}, "HR"),
        ({"OR": np.exp(TE), "se": SE * np.exp(TE)}, {"columns": {"se_ratio": "se"}}, "OR"),
        ({"TE": -TE, "g": TE, "seTE": SE}, {"columns": {"TE": "g"}}, None),
        ({"r": np.tanh(TE), **{k: np.tanh(v) for k, v in LOG_LIMITS.items()}}, {}, "COR"),
    ],
)
def test_reported_forms(table, options, measure):
    assert_covid(load_studies(pd.DataFrame(table), **options), measure)


def test_interval_in_one_cell(saved):
    studies = load_studies(saved('study,MD,95% CI\nA,-1,-3 to 1\nB,-3,"(-5, -1)"\nC,3,1–5\n'))
    assert_allclose(studies.table["seTE"], 2 / 1.959964, rtol=1e-6)


def test_table_1_as_printed_asks_what_its_se_is():
    printed = COVID[["study", "design", "OR", "seOR", "n"]]
    assert 'columns={"exp_seTE": "seOR"}' in refusal(printed)
    assert_covid(load_studies(printed, columns={"exp_seTE": "seOR"}), "OR")
    assert "exp_seTE" in refusal(printed, columns={"seTE": "seOR"})
    assert 'columns={"OR": "OR"}' in refusal(printed, columns={"TE": "OR", "seTE": "seOR"})
    assert "exp_seTE" in refusal(printed.rename(columns={"seOR": "SE"}), measure="OR")


@pytest.mark.parametrize(
    ("table", "options", "advice"),
    [
        ({"TE": TE, "vi": SE**2}, {"columns": {"seTE": "vi"}}, '{"variance": "vi"}'),
        ({"TE": TE, "se": SE**2, **LOG_LIMITS}, {}, '{"variance": "se"}'),
        ({"estimate": np.exp(TE), **LIMITS}, {}, 'measure="OR"'),
        ({"estimate": np.exp(TE), "se": SE}, {"measure": "OR"}, '{"OR": "estimate"}'),
        ({"TE": np.exp(TE), "seTE": SE, **LIMITS}, {}, "holds ratios"),
        ({"TE": np.exp(TE), "seTE": SE, "OR": np.exp(TE)}, {}, "holds ratios"),
        ({"OR": TE - 1, "seTE": SE}, {}, "must be above 0"),
        ({"OR": np.exp(TE), **LIMITS}, {"measure": "RR"}, "give OR"),
        ({"TE": TE, "te": -TE, "seTE": SE}, {}, '{"TE": "te"}'),
        ({"TE": TE, "seTE": SE}, {"columns": {"TE": "g"}}, "no such column"),
        ({"g": TE, "seTE": SE}, {"columns": {"g": "TE"}}, "role comes first"),
        ({"TE": TE, "seTE": SE}, {"form": "counts"}, "needs 2x2 counts"),
    ],
)
def test_doubtful_columns_are_not_guessed(table, options, advice):
    assert advice in refusal(table, **options)


def test_only_the_form_used_reveals_the_measure():
    bcg = read_table("bcg")
    assert load_studies(bcg).measure is None
    assert load_studies("bcg").measure == "RR"
    for studies in (load_studies("bcg", form="counts"), load_studies("bcg", measure="OR")):
        assert studies.measure == "OR"
        assert studies.table["TE"].iloc[0] == pytest.approx(np.log(4 * 128 / (119 * 11)))
    assert "no data from which" in refusal("covid_hypertension", measure="RR")


def test_a_namesake_of_a_bundled_file_has_no_measure(saved):
    assert load_studies(saved("TE,seTE\n1,2\n", "bcg.csv")).measure is None


def test_metafors_ci_is_a_count():
    table = load_studies(pd.DataFrame({"ai": [4], "bi": [119], "ci": [11], "di": [128]})).table
    assert table.iloc[0, 2:].to_dict() == {
        "events_treat": 4,
        "n_treat": 123,
        "events_control": 11,
        "n_control": 139,
    }


def test_a_factor_is_read_by_its_labels():
    table = pd.DataFrame({"TE": pd.Categorical(["0.5", "-2"]), "seTE": [1, 1]})
    assert list(load_studies(table).table["TE"]) == [0.5, -2]


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("TE,seTE", "1,1", ["1,0", "1,-2", "x,1", "inf,1", "1,0.5²", "1_0,1", ",-1"]),
        ("yt,nt,yc,nc", "1,9,2,9", ["10,9,1,9", "-1,9,1,9", "1.5,9,1,9", "0,0,1,9"]),
        ("OR,lower,upper", "2,1,4", ["5,1,4", "2,4,1", "1,0,4", "1,1,1"]),
        ("n1,m1,sd1,n2,m2,sd2", "9,1,1,9,1,1", ["9,1,-1,9,1,1", "1,1,1,9,1,1", "9,1,1e200,9,1,1"]),
        ("r,n", "0.2,9", ["1,9", "0.2,3"]),
        ("p,n,sign", "0.2,9,1", ["0,9,1", "<0.05,9,1", "0.2,9,2"]),
    ],
)
def test_one_error_lists_every_bad_study(saved, header, good, bad):
    rows = [f"study,{header}", f"good,{good}", *(f"bad{i},{row}" for i, row in enumerate(bad))]
    message = refusal(saved("\n".join(rows)))
    assert re.findall(r"^  (\w+):", message, re.M) == [f"bad{i}" for i in range(len(bad))]


def test_an_error_names_study_column_and_value(saved):
    assert "Li: Std Err is -0.2, but" in refusal(saved("study,TE,Std Err\nLi,1,-0.2\n"))


def test_missing_and_pooled_rows_are_left_out_by_name(saved):
    path = saved("study,TE,seTE\nA,1,1\nB,NA,1\nC,2,\nTotal (95% CI),1,1\n")
    with pytest.warns(InputWarning, match=r"Total.*B \(no TE\) and C \(no seTE\)"):
        studies = load_studies(path)
    assert list(studies.table.index) == ["A"] and len(studies.left_out) == 3


@pytest.mark.parametrize(
    ("extra", "index", "labels"),
    [
        ({"author": ["a", "b", "c"], "Study": ["x", "x", "x (2)"]}, None, ["x", "x (3)", "x (2)"]),
        ({"trial": [1.0, 2.0, None]}, None, ["1", "2", "row 3"]),
        ({"note": ["a", "b", "c"]}, ["p", "q", "r"], ["p", "q", "r"]),
        ({"design": ["a", "a", "b"], "who": ["007", "NA", "12"]}, None, ["007", "NA", "12"]),
        ({}, [7, 3, 5], ["1", "2", "3"]),
    ],
)
def test_labels(extra, index, labels):
    table = pd.DataFrame({**extra, "TE": [1, 2, 3], "seTE": 1}, index=index)
    assert list(read_studies(table)["study"]) == labels


def test_risk_of_bias_items_are_not_counts():
    table = pd.DataFrame({"yt": [1], "nt": 9, "yc": 2, "nc": 9, "R1": 3, "R2": 0})
    assert load_studies(table, form="counts").columns["events_treat"] == "yt"
