import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies, read_table
from jarbes_py.studies.groupings import nesting, ratings, subgroups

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


HEADER = (
    "Analysis group,Analysis number,Analysis name,Subgroup,Study,Experimental cases,"
    "Experimental N,Control cases,Control N,Weight,Mean,CI start,CI end\n"
)
REVIEW = """<?xml version="1.0" encoding="ISO-8859-1"?><COCHRANE_REVIEW>
<STUDY ID="STD-1" NAME="Müller 2001" YEAR="2001"/><STUDY ID="STD-2" NAME="Li 2003" YEAR="2003"/>
<QUALITY_ITEM><NAME>Blinding</NAME><QUALITY_ITEM_DATA_ENTRY RESULT="YES" STUDY_ID="STD-1"/>
<QUALITY_ITEM_DATA_ENTRY RESULT="NO" STUDY_ID="STD-2"/></QUALITY_ITEM>
<COMPARISON NO="1"><CONT_OUTCOME NO="1" EFFECT_MEASURE="MD" TOTALS="YES"><NAME>Pain</NAME>
<CONT_SUBGROUP NO="1"><NAME>Adults</NAME><CONT_DATA STUDY_ID="STD-1" MEAN_1="5" SD_1="1.5"
TOTAL_1="25" MEAN_2="4" SD_2="2.4" TOTAL_2="36" EFFECT_SIZE="1" CI_START="0.02" CI_END="1.98"/>
</CONT_SUBGROUP><CONT_SUBGROUP NO="2"><NAME>Children</NAME><CONT_DATA STUDY_ID="STD-2" MEAN_1="5"
SD_1="1.5" TOTAL_1="25" MEAN_2="4" SD_2="2.4" TOTAL_2="36" EFFECT_SIZE="1" CI_START="0.02"
CI_END="1.98"/></CONT_SUBGROUP></CONT_OUTCOME>
<IV_OUTCOME NO="2" EFFECT_MEASURE="Hazard Ratio"><NAME>Death</NAME>
<IV_DATA STUDY_ID="STD-1" ESTIMATE="1" SE="0.5"/></IV_OUTCOME>
<IPD_OUTCOME NO="3" EFFECT_MEASURE="PETO_OR"><NAME>Relapse</NAME><IPD_DATA STUDY_ID="STD-1" O_E="4"
VAR="4" EVENTS_1="9" TOTAL_1="20" EVENTS_2="5" TOTAL_2="20" EFFECT_SIZE="2.718282"
CI_START="1.020220" CI_END="7.242612"/></IPD_OUTCOME></COMPARISON></COCHRANE_REVIEW>"""


@pytest.mark.parametrize(("outcome", "measure"), [("pain", "MD"), ("1.2", "HR"), ("1.3", "OR")])
def test_a_revman_5_review(saved, outcome, measure):
    studies = load_studies(saved(REVIEW, "a.rm5", "latin-1"), outcome=outcome)
    assert studies.measure == measure and ratings(studies)["Müller 2001"] == "low"
    assert_allclose(studies.table[["TE", "seTE"]].iloc[0], [1, 0.5])
    assert list(subgroups(studies)[1].values()) == ["Adults", "Children"] * (outcome == "pain")


def test_a_package_brings_its_settings_and_ratings(shared, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "CD1.zip", "w") as archive:
        for file in (shared / "data/revman").glob("web-*"):
            archive.write(file, f"analysis-data/{file.name}")
        archive.writestr(
            "CD1-risk-of-bias.csv", "Study,Domain (judgement): Blinding\nHart,High risk"
        )
    studies = load_studies(path, outcome="1.2")
    assert studies.measure == "SMD" and ratings(studies)["Hart"] == "high"


def test_subgroups_that_repeat_a_trial_are_read_apart(saved):
    row = "1,1,Death,{},A,6,14,6,14,{},1,0.425114,2.352311\n"
    apart = saved(HEADER + row.format("Early", 100) + row.format("Late", 100))
    with pytest.raises(
        InputError, match='count A more than once.*\n.*\n  outcome="1.1.2"  Death: Late'
    ):
        load_studies(apart)
    for outcome in ("1.1.2", "late"):
        assert load_studies(apart, outcome=outcome).table["subgroup"].to_dict() == {"A": "Late"}
    with pytest.raises(InputError, match="Delete rows"):
        load_studies(saved(HEADER + row.format("", 0) * 2))
    pooled = load_studies(saved(HEADER + row.format("Men", 50) + row.format("Women", 50)))
    assert nesting(pooled) == {"A": "A", "A (2)": "A"}


def test_petos_odds_ratio_keeps_its_counts_and_its_empty_study(saved):
    rows = "1,1,Death,,A,9,30,0,28,100,9.478059,2.313738,38.826179\n1,1,Death,,B,0,9,0,9,,,,"
    peto = load_studies(saved(HEADER + rows))
    assert peto.measure == "OR" and "events_treat" in peto.columns and len(peto.table) == 2
    assert peto.table["TE"].iloc[0] == pytest.approx(np.log(9.478059))
    assert load_studies(peto.frame()).notes == peto.notes and "Peto" in peto.notes[1]
    ordinary = load_studies(saved(HEADER + rows), measure="OR")
    assert ordinary.table["TE"].iloc[0] == pytest.approx(np.log(9.5 * 28.5 / (21.5 * 0.5)))


def test_an_analysis_of_non_events_is_recognised(saved):
    studies = load_studies(saved(HEADER + "1,1,Cure,,A,90,100,75,100,100,0.4,0.202859,0.788724"))
    assert studies.measure == "RR" and studies.table["events_treat"].iloc[0] == 10


def test_data_that_do_not_give_revmans_figures_are_refused(saved):
    row = "1,1,Death,,{},{},100,25,100,50,0.4,0.202859,0.788724\n"
    with pytest.raises(InputError, match="the data of B do not give"):
        load_studies(saved(HEADER + row.format("A", 10) + row.format("B", 11)))
