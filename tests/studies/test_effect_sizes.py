"""Effect sizes against metafor's escalc."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies import datasets, effect_sizes, get_measure, load_dataset, load_studies

COUNTS = ["events_treat", "n_treat", "events_control", "n_control"]


@pytest.fixture
def escalc(shared):
    return json.loads((shared / "reference/companions.json").read_text())["escalc"]


def assert_effects(frame, yi, vi):
    assert_allclose(frame["TE"], yi, rtol=1e-9)
    assert_allclose(frame["seTE"] ** 2, vi, rtol=1e-8)


@pytest.mark.parametrize("measure", ["OR", "RR", "RD", "MD", "SMD"])
def test_counts_and_means(escalc, measure):
    table = load_dataset("amlodipine" if "MD" in measure else "bcg").head(3)
    frame = effect_sizes(table, measure=measure)
    assert_effects(frame, escalc[measure]["yi"], escalc[measure]["vi"])
    assert frame.attrs["measure"] == measure


def test_correlations(escalc):
    case = escalc["ZCOR"]
    frame = effect_sizes(pd.DataFrame({"r": case["r"], "n": case["n"]}), measure="ZCOR")
    assert_effects(frame, case["yi"], case["vi"])


@pytest.mark.parametrize("name", ["OR_one_zero_cell", "OR_double_zero"])
def test_zero_cells_are_corrected_and_noted(escalc, name):
    case = escalc[name]
    frame = effect_sizes(pd.DataFrame([{role: case[role] for role in COUNTS}], index=["Sun"]))
    assert_effects(frame, case["yi"], case["vi"])
    assert "0.5 was added" in frame.attrs["notes"][0] and "Sun" in frame.attrs["notes"][0]
    assert frame["events_treat"][0] == 0


@pytest.mark.parametrize(
    ("measure", "yi", "vi"),
    [
        (
            "RR",
            [-1.60943791243, 0.279584862219, 0.179048231449],
            [2.33548387097, 3.94335169158, 0.00748644248815],
        ),
        (
            "RD",
            [-0.0645161290323, 0.00393391030685, 0.161290322581],
            [0.0029035614783, 0.000805714224345, 0.00521969722399],
        ),
    ],
)
def test_zero_cells_of_other_measures(measure, yi, vi):
    table = pd.DataFrame({"ai": [0, 0, 30], "n1i": 30, "ci": [2, 0, 25], "n2i": [30, 40, 30]})
    assert_effects(effect_sizes(table, measure), yi, vi)


def test_proportions():
    frame = effect_sizes(pd.DataFrame({"y": [0, 3], "n": [64, 1111]}), columns={"events": "y"})
    assert_effects(frame, [-4.85981240436, -5.91169957864], [2.01550387597, 0.334235860409])


def test_p_value_and_sign(saved):
    # Thompson et al. 2011: p = 0.04 with n = 39 is a correlation of -0.33.
    studies = load_studies(saved("study,p,n,sign\nA,0.04,39,-\nB,0.04,39,+\nC,0.04,39,-1\n"))
    assert_allclose(np.tanh(studies.table["TE"]), [-0.33, 0.33, -0.33], atol=0.005)
    assert_allclose(studies.table["seTE"], 1 / 6)


@pytest.mark.parametrize("code", [None, "or", "HR", "SMD", "ZCOR", "PLO"])
def test_measures_go_there_and_back(code):
    measure, x = get_measure(code), np.array([-1.5, 0, 0.3])
    assert_allclose(measure.analysis(measure.natural(x)), x, atol=1e-12)
    assert measure.is_transformed == (code not in (None, "SMD"))


def test_unknown_names_list_the_known():
    with pytest.raises(InputError, match="SMD"):
        get_measure("odds")
    with pytest.raises(InputError, match="amlodipine"):
        load_dataset("nothing")


def test_catalogue_describes_each_bundled_column():
    from jarbes_py.studies.catalogue import entries

    for name, row in datasets().iterrows():
        frame = load_dataset(name)
        assert list(frame) == list(entries()[name]["columns"])
        assert (len(frame), frame.attrs["measure"]) == (row["studies"], row["measure"])
