"""A table that was read once can be changed and given back."""

import numpy as np
import pandas as pd
import pytest

from jarbes_py.errors import InputError, InputWarning
from jarbes_py.studies import load_studies

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def studies(saved):
    path = saved(
        "study,yt,nt,yc,nc,dose,design\n007,0,9,2,9,1,RCT\nNA,3,9,2,9,,NA\nC,,9,1,9,3,RCT\n"
        "D,5,9,1,9,4,cohort\n"
    )
    with pytest.warns(InputWarning):
        return load_studies(path, measure="RR")


def facts(studies):
    return studies.measure, studies.columns, studies.notes, studies.left_out


def test_given_back_it_is_the_same(studies):
    for frame in (studies.frame(), studies.frame().iloc[::-1], studies.frame().set_index("study")):
        again = load_studies(frame)
        pd.testing.assert_frame_equal(again.table.loc[studies.table.index], studies.table)
        assert facts(again) == facts(studies)
    assert facts(load_studies(studies, form="counts")) == facts(studies)


def test_a_selection_keeps_only_what_is_still_true(studies):
    again = load_studies(studies.frame().iloc[1:])
    assert (again.measure, again.left_out) == ("RR", {})
    assert len(again.notes) == 1 and "lost C" in again.notes[0]


def test_the_measure_survives_a_change_of_sign_but_not_of_scale(studies):
    frame = studies.frame()
    assert load_studies(frame.assign(TE=-frame["TE"])).measure == "RR"
    assert load_studies(frame.assign(TE=np.exp(frame["TE"]))).measure is None


def test_another_measure_is_computed_afresh(studies):
    again = load_studies(studies.frame(), measure="RD")
    assert again.table.loc["D", "TE"] == pytest.approx(4 / 9)
    with pytest.raises(InputError, match="are RR"):
        load_studies(studies.frame()[["study", "TE", "seTE"]], measure="RD")


def test_complete_leaves_out_missing_covariates(studies):
    with pytest.warns(InputWarning, match=r"NA \(no dose or design\)"):
        fewer = studies.complete(["dose", "design"])
    assert list(fewer.table.index) == ["007", "D"] and list(fewer.left_out) == ["C", "NA"]
    assert fewer.complete(["dose"]) is fewer and studies.complete([]) is studies
    with pytest.raises(InputError, match="'age'"):
        studies.complete(["age"])


def test_the_users_frame_is_untouched(studies):
    frame = studies.frame()
    table = load_studies(frame).table
    table.iloc[0, 0] = 99
    pd.testing.assert_frame_equal(frame, studies.frame())
    assert frame.attrs == studies.frame().attrs
