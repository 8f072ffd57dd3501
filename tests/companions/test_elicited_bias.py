"""Thompson et al. (2011), Table 3, and the checks on elicitations."""

import numpy as np
import pandas as pd
import pytest
from support import reference

import jarbes_py as jb
from jarbes_py.studies import to_csv

EXPECTED = reference("companions")["physical_activity"]["computed"]
STUDIES = pd.DataFrame({"study": ["007", "B"], "TE": [0.4, 0.2], "seTE": 0.1})
ROW = ["007", "first", "internal", "selection", "additive", 0.1, 0.3]
COLUMNS = ["study", "assessor", "scope", "bias", "form", "lower", "upper"]


def adjusted(*rows, measure="COR"):
    return jb.adjust_for_bias(STUDIES, pd.DataFrame(rows, columns=COLUMNS), measure=measure)


def test_table_3(shared):
    files = (shared / "data" / f"physical_activity{x}.csv" for x in ("", "_elicitations"))
    result = jb.adjust_for_bias(*files, measure="COR")
    keys = ("unadjusted", "internal", "full_with_external_additive_variance")
    for (stage, row), key in zip(result.summary().iterrows(), keys, strict=True):
        r, table = EXPECTED[key], getattr(result, stage)
        assert [*table["TE"], *table["seTE"]] == pytest.approx(
            r["study_z"] + r["study_se"], abs=1e-8
        )
        assert [*np.tanh(row[:3]), row["I2"]] == pytest.approx(
            [r["r"], *r["r_ci"], r["I2_percent"]]
        )
    assert len(result.by_assessor()) == 11
    assert all(result.plot(kind).axes for kind in ("forest", "assessors", "biases"))
    assert jb.metarandom(result.adjusted, sample=False).spec.measure.code == "COR"


def test_p_value_to_correlation_and_back_to_a_slope():
    r = EXPECTED["p_to_z_example"]
    found = jb.correlation_from_p(r["p"], r["n"], r["sign"]).iloc[0]
    z = -0.343182319174  # metafor's escalc("ZCOR", pi = -0.04, ni = 39)
    assert list(found) == pytest.approx([z, r["se"], np.tanh(z)])
    assert round(found["r"], 2) == round(r["r"], 2)
    x, y = np.random.default_rng(1).normal(size=(2, 20)) * [[3], [7]]
    slope = jb.slope_from_correlation(np.corrcoef(x, y)[0, 1], x.std(), y.std())
    assert slope == pytest.approx(np.polyfit(x, y, 1)[0])


def test_an_assessor_who_saw_no_bias_in_a_study_counts_in_its_median():
    table = adjusted(ROW, ["B", "second", *ROW[2:]], measure="MD").internal
    assert list(table["TE"]) == pytest.approx([(0.2 + 0.4) / 2, (0.2 + 0) / 2])


def test_additive_limits_on_a_ratio_are_taken_to_the_log_scale():
    table = adjusted([*ROW[:5], 1, 4], measure="OR").adjusted
    assert list(table.iloc[0, 1:3]) == pytest.approx([0.4 - np.log(2), np.hypot(0.1, np.log(2))])


def test_a_filled_in_sheet_is_read_back(tmp_path):
    sheet = jb.elicitation_sheet(STUDIES, ["first", "absent"])
    sheet.loc[0, ["lower", "upper"]] = 0.1, 0.3
    (tmp_path / "sheet.csv").write_text(to_csv(sheet, index=False))
    found = jb.adjust_for_bias(STUDIES, tmp_path / "sheet.csv", measure="COR")
    pd.testing.assert_frame_equal(found.adjusted, adjusted(ROW).adjusted)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["B", *ROW[1:5], 0.3, 0.1], "B, assessor first.*is above upper"),
        (["B", *ROW[1:4], "proportional", 0, 2], "must be above 0"),
        (["B", *ROW[1:5], 0.5, 1], "between -1 and 1"),
        (["C", *ROW[1:]], "not among the studies"),
        (ROW, "repeated"),
        (["B", *ROW[1:5], 0.5, None], "both lower and upper"),
        (["B", *ROW[1:5], "small", 0.1], "lower is not a finite number"),
        (["B", "first", "inside", *ROW[3:]], "internal or external"),
    ],
)
def test_bad_elicitations_get_a_clear_error(row, message):
    with pytest.raises(jb.InputError, match=message):
        adjusted(ROW, row)
