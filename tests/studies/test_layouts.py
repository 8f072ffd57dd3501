"""Tables as reviewers lay them out. Expected values are worked by hand from the same numbers."""

import json
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies, read_studies

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.InputWarning")

# 12/150 against 21/148
OR = np.log(12 * 127 / (138 * 21)), np.sqrt(1 / 12 + 1 / 138 + 1 / 21 + 1 / 127), "OR"
RR = np.log(12 * 148 / (150 * 21)), np.sqrt(1 / 12 - 1 / 150 + 1 / 21 - 1 / 148), "RR"
IRR = np.log(12 * 148 / (150 * 21)), np.sqrt(1 / 12 + 1 / 21), "IRR"
# 5 (SD 1.5, SE 0.3) in 25 people against 4 (SD 2.4, SE 0.4) in 36
MD = 1, 0.5, "MD"
HR = {level: (np.log(0.8), np.log(1.25) / z, "HR") for level, z in ((95, 1.959964), (90, 1.644854))}


def check(studies, expected):
    assert_allclose(studies.table[["TE", "seTE"]].iloc[0], expected[:2], rtol=1e-5)
    assert studies.measure == expected[2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Study,Placebo,Aspirin\nA,21/148,12/150", OR),
        ("Study,Intervention n/N (%),Usual care n/N (%)\nA,12 / 150 (8.0),21/148 (14.2%)", OR),
        ('Study,Treatment (events/total),Control (events/total)\nA,12 of 150,"21/148"', OR),
        ("Study,Treated n (%),Treated N,Control n (%),Control N\nA,12 (8),150,21 (14.2),148", OR),
        (
            "Study,Events treat,Events treat (%),N treat,Events control,N control"
            "\nA,12,8,150,21,148",
            OR,
        ),
        (
            "Study,No. of events (treatment group),Total treatment,"
            "No. of events (control group),Total control\nA,12,150,21,148",
            OR,
        ),
        (
            "Study,hcq_arm_total,hcq_arm_event,control_arm_total,control_arm_event"
            "\nA,150,12,148,21",
            OR,
        ),
        ("study,regimen,events,n\nA,Aspirin,12,150\nA,Placebo,21,148\nA footnote,,,", OR),
        (
            ",Experimental,,Control,,,Risk Ratio\nStudy or Subgroup,Events,Total,Events,Total,"
            'Weight,"M-H, Fixed, 95% CI"\n1.1.1 Adults\nA,12,150,21,148,100%,"0.56 [0.29, 1.10]"\n'
            'Total (95% CI),,150,,148,100%,"0.56 [0.29, 1.10]"\nTotal events,12,,21',
            RR,
        ),
        ("study,A,B,C,D\nx,12,138,21,127", OR),
        ("Site,Study,Control,,Treatment,\n,,Events,N,Events,Total\nUK,A,21,148,12,150", OR),
        ("study,group,deaths,total\nA,Placebo,21,148\n,Aspirin,12,150", OR),
        ("study,treatment,r,n\nA,0,21,148\nA,1,12,150", OR),
        (
            "author,year,arm,n/N\nA,2001,control,21/148\nA,2001,drug,12/150\nA,2002,control,1/9"
            "\nA,2002,drug,1/9",
            OR,
        ),
        ("Study,Treatment,Control,RR (95% CI)\nA,12/150,21/148,0.56 (0.29-1.10)", RR),
        ("Study,yt,nt,yc,nc,Effect\nA,12,150,21,148,0.56", RR),
        (
            "Study,Events treat,Person-years treat,Events control,Person-years control"
            "\nA,12,150,21,148",
            IRR,
        ),
        ("study,arm,events,person years\nA,treated,12,150\nA,control,21,148", IRR),
        ("Study,n1,Treatment mean ± SD,n2,Control mean ± SD\nA,25,5 ± 1.5,36,4±2.4", MD),
        ("Study;n1;Treatment, mean (SEM);n2;Control, mean (SEM)\nA;25;5,0 (0,3);36;4,0 (0,4)", MD),
        (
            "Study,Ne,Mean treat (mmHg),SEM treat,Nc,Mean control (mmHg),SEM control"
            "\nA,25,5,0.3,36,4,0.4",
            MD,
        ),
        ("Study,mean1,se1,mean2,se2\nA,5,0.3,4,0.4", MD),
        ("Study,n1,m1,s1,n2,m2,s2\nA,25,5,1.5,36,4,2.4", MD),
        ("study,arm,n,mean,sd\nA,sham,36,4,2.4\nA,real,25,5,1.5", MD),
        ("study,arm,n,mean (SE)\nA,control,36,4 (0.4)\nA,active,25,5 (0.3)", MD),
        ("Study,MD (SE)\nA,1 (0.5)", MD),
        ("Study,Mean difference (kg),Standard error (kg)\nA,1,0.5", MD),
        ('Study,HR (95%CI)\nA,"0.8 (0.64,1.0)"', HR[95]),
        ("Study,Ee,Ne,Ec,Nc\nA,12,150,21,148", OR),
        ("Study,HR (95% CI)\nA,0.80 (0.64–1.00)", HR[95]),
        ('Study,"Hazard Ratio IV, Random, 90% CI"\nA,"0.80 [0.64, 1.00]"', HR[90]),
        ("Study;HR\nA;0,80 (90% CI 0,64 to 1,00)", HR[90]),
        ("Study,HR,90% CI\nA,0.8,(0.64-1.0)", HR[90]),
        ("Study,HR,ci90_low,ci90_high\nA,0.8,0.64,1", HR[90]),
        ("Study,HR,LL90,UL90\nA,0.8,0.64,1", HR[90]),
        ("Study,HR (90% CI),lower,upper\nA,0.8,0.64,1", HR[90]),
        ("Study,HR,lower 5%,upper 95%\nA,0.8,0.64,1", HR[90]),
        ("Study,HR,lower,upper,CI level\nA,0.8,0.64,1,0.90\nB,1,0.5,2,0.95", HR[90]),
        ("Study,HR,90% CI,\n,,Lower,Upper\nA,0.8,0.64,1", HR[90]),
        ("Hazard ratios with 90% confidence intervals\nStudy,HR,lower,upper\nA,0.8,0.64,1", HR[90]),
        ("Study,HR,lower,upper\nA,0.8,0.64,1\nLimits are 90% CIs,,,", HR[90]),
        ("Study,HR,HR lower,HR upper,OR lower,OR upper\nA,0.8,0.64,1,0.1,9", HR[95]),
        ("Study,Measure,Estimate,lower,upper\nA,HR,0.8,0.64,1\nB,hazard ratio,1,0.5,2", HR[95]),
        ("Study,RD (%),SE\nA,-5,2", (-0.05, 0.02, "RD")),
        ("Study,O-E,Variance,HR\nA,-2,4,0.61", (-0.5, 0.5, "HR")),
        ("Study,r,SE\nA,0.6,0.064", (np.arctanh(0.6), 0.1, "COR")),
    ],
)
def test_layout(saved, text, expected):
    check(load_studies(saved(text)), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Study,Aspirin,Warfarin\nA,12/150,21/148", OR),
        ("Study,drug_events,drug_n,surgery_events,surgery_n\nA,12,150,21,148", OR),
        (
            "Study,n treat,n control,pain mean treat,pain sd treat,pain mean control,"
            "pain sd control\nA,25,36,5,1.5,4,2.4",
            MD,
        ),
        ("Study,N treat,Treatment,N control,Control\nA,25,5 (1.5),36,4 (2.4)", MD),
        ("Study,PFS hazard ratio,lower,upper\nA,0.8,0.64,1", HR[95]),
        ("Study,Survival (90% CI)\nA,0.80 (0.64 to 1.00)", (*HR[90][:2], "RATIO")),
        ("Study,g,SE\nA,1,0.5\nB,0.3,0.1", (1, 0.5, None)),
        ("Study,n/N\nA,12/150", (np.log(12 / 138), np.sqrt(1 / 12 + 1 / 138), "PLO")),
    ],
)
def test_the_first_advice_is_right_when_followed(saved, text, expected):
    with pytest.raises(InputError) as error:
        load_studies(saved(text))
    advice = json.loads(re.search("{.*?}", str(error.value))[0])
    check(load_studies(saved(text), columns=advice), expected)


@pytest.mark.parametrize(
    "text",
    [
        "Study,Ne,Me,Se,Nc,Mc\nA,25,5.5,1.5,36,4.5",
        "Study,drug,se_drug,placebo,se_placebo\nA,5.5,0.3,4.5,0.4",
        "Study,age,SE\nA,55.5,0.3\nB,61.2,0.4",
        "Study,n1,median treat,IQR treat,n2,median control,IQR control\nA,25,5,2,36,4,3",
        "Study,O/E,V\nA,0.8,4",
    ],
)
def test_no_advice_is_better_than_wrong_advice(saved, text):
    with pytest.raises(InputError) as error:
        load_studies(saved(text))
    assert "{" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("pct dead,nt,yc,nc\n8,150,21,148", {"events_treat": "pct dead"}, "percentages"),
        ("n1,m1,SEM A,n2,m2,sd2\n9,1,1,9,1,1", {"sd_treat": "SEM A"}, '{"se_treat": "SEM A"}'),
        ("n1,median A,sd1,n2,m2,sd2\n9,1,1,9,1,1", {"mean_treat": "median A"}, "medians"),
        ("OmE,V\n-2,4", {"TE": "OmE"}, '{"o_minus_e": "OmE"}'),
        ("logHR,O-E,V\n-0.5,-2,4", {"TE": "logHR"}, "variance of O-E"),
        ("TE,seTE,effect_type\n1,1,SMD\n1,1,MD", {}, "different measures: MD and SMD"),
        ("TE,seTE,given as\n1,1,odds ratio\n1,1,RR", {}, "different measures: OR and RR"),
        ("study,arm,events,n\nx,A,1,9\nx,C,2,9", {}, "which arm is the control"),
        ("HR,lower 90% CI,upper 95% CI\n1,0.5,2", {}, "90% and 95%"),
        ("study,yt,nt,yc,nc,OR\nA,12,150,21,148,1.9", {}, "swapped arms"),
        ("study,TE,seTE,lower,upper\nA,0,1,-2,2\nB,0,0.1,-2,2\nC,1,1,-1,3", {}, "B: its interval"),
        ("study,Treatment,Control\nA,1/9,2/9\nB,1/9,2/9\nC,3,2/9", {}, "C: Treatment is '3', but"),
        ("study,arm,events,n\nA,1,1,9\nA,2,2,9", {}, "which arm is the control"),
        ("study,arm,events,n\nA,low,1,9\nA,high,2,9\nA,placebo,2,9", {}, "but has 3"),
        ("study,arm,y2,n\nA,drug,1,9\nA,placebo,2,9", {"events": "y3"}, "no such column"),
        ("study,arm,estimate,se\nA,drug,5,1\nA,placebo,4,1", {}, "each row is one arm"),
        ("study,TE,seTE\nA,1,1\nB,2,1\nTotal (95% CI),9,1", {}, "labelled as a summary"),
        ("n1,m1,sd1,n2,m2,sd2\n9,1,0,9,1,0", {}, "no finite effect and standard error"),
    ],
)
def test_a_refusal_names_its_cause(saved, text, columns, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_studies(saved(text), columns=columns)


def test_ratios_of_several_kinds_are_pooled_only_on_request(saved):
    path = saved("TE,seTE,effect_type\n1,1,OR\n1,1,HR")
    with pytest.raises(InputError, match='measure="RATIO"'):
        load_studies(path)
    assert load_studies(path, measure="RATIO").measure == "RATIO"


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("A,1,10,2,10\nTOTAL,3,40,4,40\nB,1,30,2,30\nTotal,5,80,8,80", "A TOTAL B"),
        ("A,1,10,2,10\nB,1,30,2,30\nTOTAL,2,40,4,40", "A B"),
        ("A,1,10,2,10\nB,1,30,2,30\nALL-1998,2,40,4,40", "A B ALL-1998"),
        ("All,2,40,4,40\nA,1,10,2,10\nB,1,30,2,30", "A B"),
        (
            "A,1,9,2,9\nB,1,9,2,9\nTotal adults,2,18,4,18\nC,1,7,1,7\nSubtotal,1,7,1,7\n,3,25,5,25",
            "A B C",
        ),
        ("A,1,10,2,10\nB,1,30,2,30\nCombined-therapy,3,90,4,90", "A B Combined-therapy"),
    ],
)
def test_a_summary_needs_both_its_label_and_its_values(saved, rows, kept):
    studies = load_studies(saved(f"study,yt,nt,yc,nc\n{rows}"))
    assert list(studies.table.index) == kept.split()


def test_a_trial_called_random_may_lie_among_the_others(saved):
    rows = "A,0,0.3\nB,0.2,0.3\nRANDOM,0.1,0.3\nC,0.1,0.3\nRE Model,0.1,0.15"
    assert list(load_studies(saved(f"study,TE,seTE\n{rows}")).left_out) == ["RE Model"]


def test_the_shared_cases(shared):
    fault = runpy.run_path(shared / "cases/check.py")["fault"]
    cases = json.loads((shared / "cases/input/expected.json").read_text())
    assert len(cases) >= 37
    assert not any(fault(shared / "cases/input", case) for case in cases)


@given(
    middle=st.floats(-50, 50),
    half=st.floats(0.1, 20),
    style=st.sampled_from(["{} ({} to {})", "{} [{}, {}]", "{}({}-{})", "{} (95% CI: {}; {})"]),
    mark=st.sampled_from(".,"),
    minus=st.sampled_from("-−–"),
)
def test_three_numbers_in_a_cell_read_as_in_three(middle, half, style, mark, minus):
    numbers = [f"{middle + side * half:.2f}" for side in (0, -1, 1)]
    cell = style.format(*(x.replace(".", mark).replace("-", minus) for x in numbers))
    together = load_studies(pd.DataFrame({"MD": [cell]}))
    apart = load_studies(pd.DataFrame([map(float, numbers)], columns=["MD", "lower", "upper"]))
    assert_allclose(together.table, apart.table)


@pytest.mark.parametrize("arms", ["012", "123"])
def test_three_numbered_arms_are_not_taken_for_two(arms):
    table = pd.DataFrame(
        {
            f"{what}{arm}": [base + int(arm), base]
            for arm in arms
            for what, base in (("events", 5), ("n", 50))
        }
    )
    with pytest.raises(InputError, match="The table has arms"):
        read_studies(table)
    roles = {
        "events_treat": "events2",
        "n_treat": "n2",
        "events_control": "events1",
        "n_control": "n1",
    }
    assert read_studies(table, columns=roles)["TE"][0] == pytest.approx(np.log(7 / 6))
