import numpy as np
import pytest
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies, read_table

FIVE = """Comparison Number,Outcome Number,Subgroup Number,Name,Data Type,Effect Measure,\
Events 1,Total 1,Events 2,Total 2,Effect Estimate,SE,CI Start,CI End,df
1,0,0,Drug,,,,,,,,,,,
1,1,0,Death,DIC,RR,6,20,6,20,1,,0.4,2.5,1
1,1,1,Adults,,,2,10,4,10,0.5,,0.1,2,0
1,1,1,A,,,2,10,4,10,0.5,0.74,0.117,2.139,
1,1,2,Children,,,4,10,2,10,2,,0.5,8,0
1,1,2,B,,,4,10,2,10,2,0.74,0.467,8.557,
1,10,0,Relapse,IV,Hazard Ratio,0,0,0,0,1,,0.5,2,1
1,10,0,A,,,0,0,0,0,2,0.5,0.750636,5.328817,
1,10,0,B,,,0,0,0,0,0.5,0.25,0.306316,0.816151,
"""
WEB = """Analysis group,Analysis number,Analysis name,Study,GIV Mean,GIV SE,Experimental cases,\
Experimental N,Control cases,Control N,O-E,Variance,Mean
1,1,Death,A,0,0,2,10,4,10,0,0,0.5
1,2,Relapse,A,0.693147,0.5,0,0,0,0,0,0,2
1,3,Survival,A,0,0,2,10,4,10,-2,4,0.606531
"""


def test_aspirin_is_the_same_in_both_formats(shared):
    five, web = (
        load_studies(shared / "data/revman" / name, outcome="aspirin")
        for name in ("revman5.csv", "web-data-rows.csv")
    )
    assert five.measure == web.measure == "OR" and len(five.table) == 7
    assert_allclose(five.table["TE"], web.table.loc[five.table.index, "TE"])
    printed = read_table(shared / "data/revman/revman5.csv").iloc[2:9]
    assert_allclose(np.exp(five.table["TE"]), printed["Effect Estimate"], atol=1e-8)
    assert_allclose(five.table["seTE"], printed["SE"], atol=1e-8)


def test_means_give_revmans_differences(shared):
    studies = load_studies(shared / "data/revman/revman5.csv", outcome="1.2")
    printed = read_table(shared / "data/revman/revman5.csv").iloc[10:]
    assert_allclose(studies.table[["TE", "seTE"]], printed[["Effect Estimate", "SE"]], atol=1e-8)


def test_several_analyses_are_listed(saved):
    with pytest.raises(InputError, match='outcome="1.1"  Death\n  outcome="1.10"  Relapse'):
        load_studies(saved(FIVE))


def test_subgroup_rows_are_not_studies(saved):
    studies = load_studies(saved(FIVE), outcome="1.1")
    assert studies.table["subgroup"].to_dict() == {"A": "Adults", "B": "Children"}
    assert studies.measure == "RR"
    assert_allclose(np.exp(studies.table["TE"]), [0.5, 2])


def test_a_ratio_stands_beside_the_error_of_its_logarithm(saved):
    studies = load_studies(saved(FIVE), outcome="relapse")
    assert studies.measure == "HR"
    assert_allclose(studies.table[["TE", "seTE"]], [[np.log(2), 0.5], [-np.log(2), 0.25]])


@pytest.mark.parametrize(
    ("outcome", "measure", "effect"),
    [("1.1", "RR", np.log(0.5)), ("1.2", "RATIO", np.log(2)), ("1.3", "RATIO", -0.5)],
)
def test_web_rows_show_their_measure(saved, outcome, measure, effect):
    studies = load_studies(saved(WEB), outcome=outcome)
    assert studies.measure == measure
    assert_allclose(studies.table["TE"], effect, atol=1e-6)


def test_a_trimmed_export_is_not_taken_for_plain_effects(saved):
    table = read_table(saved(FIVE))
    with pytest.raises(InputError, match="lacks the column for study"):
        load_studies(table.drop(columns="Name"))
    with pytest.raises(InputError, match="holds ratios"):
        load_studies(table.iloc[[0, 7, 8], 3:])
