"""Mantel-Haenszel, Peto, subgroups and trim-and-fill against metafor, and their words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference

import jarbes_py as jb

METAFOR = reference("metafor")
ARMS = ["events_treat", "n_treat", "events_control", "n_control"]
# No events, an empty arm, a full arm, nothing but events, the other arm empty, and a plain study.
EDGES = pd.DataFrame(
    [
        [0, 10, 0, 12],
        [0, 20, 4, 20],
        [5, 5, 3, 8],
        [10, 10, 12, 12],
        [3, 30, 0, 15],
        [7, 40, 9, 35],
    ],
    pd.Index(list("ABCDEF"), name="study"),
    ARMS,
)


@pytest.fixture
def table(request):
    def find(name):
        if name in ("bcg", "magnesium", "edges"):
            return EDGES if name == "edges" else name
        return request.getfixturevalue("shared") / "data" / "reviews" / f"{name}.csv"

    return find


def cases(word):
    return [key for key in METAFOR if word(key.split())]


def close(found, key):
    assert np.hstack(found).astype(float) == pytest.approx(METAFOR[key], rel=1e-6, abs=1e-9)


def words(fit):
    return " ".join(str(fit).split())


@pytest.mark.parametrize("key", cases(lambda k: len(k) == 3 and k[1] in ("MH", "Peto")))
def test_counts_are_pooled_as_metafor_does(key, table):
    name, method, measure = key.split()
    fit = jb.classical(table(name), method, measure=measure)
    spread = fit.heterogeneity()
    close([fit.summary().loc["mu"], spread.loc["Q", ["estimate", "p"]], spread.iloc[1, 0]], key)
    close([fit.studies()["weight"].fillna(0)], f"{key} weights")


@pytest.mark.parametrize("key", cases(lambda k: "filled" in k))
def test_trim_and_fill_is_metafors(key, table):
    name, _, method = key.split()
    fit = jb.classical(table(name), method, columns={"TE": "yi"} if "1998" in name else None)
    filled = fit.trim_and_fill()
    close([len(filled.studies()) - len(fit.studies()), filled.pooled], key)


@pytest.mark.parametrize("key", cases(lambda k: "subgroups" in k))
def test_subgroups_are_metafors(key, table):
    name, _, method = key.split()
    fit = jb.classical(table(name), method, subgroups="allocation" if name == "bcg" else "grp")
    close(fit.subgroups()[["mean", "lower", "upper"]].to_numpy(), key)
    tests = fit.tests()[["statistic", "p"]]
    close([tests.loc["subgroups"], tests.iloc[-1]], f"{name} subgroup tests {method}")
    if key == "pignon2000 subgroups REML":
        assert "subgroup differences: Q = 8.51, df = 2, p = 0.014" in words(fit)


@pytest.mark.parametrize("test", ["z", "knha"])
def test_the_omnibus_test_is_metafors(test):
    fit = jb.classical("bcg", formula="~ latitude + allocation", knapp_hartung=test == "knha")
    close(fit.tests().loc["covariates", ["statistic", "p"]], f"bcg omnibus {test}")
    assert "allocation is “random” and not “alternate”" in words(fit)


def test_counts_get_harbords_test():
    test = jb.classical("magnesium", "MH").egger()
    close([test["bias"] / test["sd"], test["p"]], "magnesium Harbord")


def test_a_third_with_a_zero_cell_gets_a_common_effect():
    third, fewer = EDGES.loc[list("BFF")], EDGES.loc[list("BFFF")]
    methods = [jb.classical(t.reset_index(drop=True)).method for t in (third, fewer)]
    assert methods == ["MH", "REML"]
    text = words(jb.classical(EDGES))
    assert "This is a common effect" in text and "0.5 was added" not in text
    assert "Not estimable, since nobody or everybody had the event: A and D" in text
    assert "distorts the result" in words(jb.classical(EDGES, "REML"))
    assert jb.classical(EDGES.assign(events_treat=0)).method == "Peto"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("amlodipine", {"method": "MH"}, "needs the events"),
        (EDGES, {"method": "Peto", "measure": "RR"}, "gives OR"),
        (EDGES.assign(events_treat=0), {"method": "MH"}, "no finite answer"),
        (EDGES.assign(events_treat=0, events_control=0), {}, "no ratio"),
        ("bcg", {"method": "MH", "formula": "~ year"}, "neither formula="),
        ("bcg", {"subgroups": "allocation", "formula": "~ year"}, "not both"),
        ("bcg", {"subgroups": "dose"}, "names no column"),
        (EDGES.assign(site="x"), {"subgroups": "site"}, "holds 1"),
    ],
)
def test_what_cannot_be_done_is_refused(data, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.classical(data, **options)


def test_repeated_studies_are_named():
    table = pd.DataFrame({"study": list("AABC"), "TE": [1, 2, 3, 5], "seTE": 1})
    text = words(jb.classical(table))
    assert "4 effects from 3 studies" in text and "repeat a study (A) but are treated as" in text


def test_no_p_or_tau_is_printed_as_a_certain_zero():
    text = words(jb.classical(pd.DataFrame({"TE": [9, 9, 9, 9.0], "seTE": [0.1, 0.2, 0.1, 0.3]})))
    assert "p < 0.001" in text and "0 to 0" not in text and "Egger" not in text


def test_every_setting_is_in_the_methods():
    settings = [{"method": name} for name in ("REML", "DL", "PM", "EE", "MH", "Peto")]
    settings += [{"formula": "~ year"}, {"formula": "~ latitude"}, {"subgroups": "allocation"}]
    settings += [{"knapp_hartung": True}, {"measure": "OR"}]
    assert len({jb.classical("bcg", **each).methods() for each in settings}) == len(settings)


@given(
    st.lists(st.tuples(*[st.integers(0, 3)] * 4, st.sampled_from("xy")), min_size=1, max_size=6),
    st.sampled_from(["OR", "RR", "RD"]),
    st.sampled_from([None, "MH", "Peto"]),
)
def test_any_sparse_table_prints_or_is_refused_and_swapping_arms_reverses_it(rows, measure, method):
    table = pd.DataFrame([(a, a + b + 1, c, c + d + 1, g) for a, b, c, d, g in rows])
    table.columns = [*ARMS, "site"]
    options = {"measure": measure, "subgroups": "site" if table["site"].nunique() > 1 else None}
    try:
        fit = jb.classical(table, method, **options)
    except jb.InputError:
        return
    swapped = jb.classical(
        table.set_axis([*ARMS[2:], *ARMS[:2], "site"], axis=1), method, **options
    )
    assert -swapped.pooled[[0, 2, 1]] == pytest.approx(fit.pooled, abs=1e-9)
    assert "nan" not in words(fit) and "nan" not in fit.methods()
