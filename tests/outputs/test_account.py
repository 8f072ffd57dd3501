"""The sentences and tables of a fit, on made-up draws whose right words are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jarbes_py as jb
from jarbes_py.calls import build_model
from jarbes_py.spec import Run
from jarbes_py.summary import absolute, subgroups
from jarbes_py.support import wording

RUN = Run("", "fast", 1, 2, 1000, 0, 0, 1, {"jarbes_py": "1"})
EVEN = pd.DataFrame({"TE": [-0.1, 0.1] * 4, "seTE": np.repeat([0.1, 0.2, 0.3, 0.4], 2)})
COUNTS = pd.DataFrame(
    {"events_treat": [5, 9, 12], "n_treat": 100, "events_control": [10, 20, 40], "n_control": 100}
)


def made_up(model, data, options=None, **values):
    """A fit with these draws, and with any others near 0.5."""
    spec, rng = build_model(model, data, **options or {}).spec, np.random.default_rng(1)
    draws = {}
    for parameter in spec.parameters:
        shape = (2, 1000, *(len(spec.labels(dim)) for dim in parameter.dims))
        value = values.get(parameter.name, rng.normal(0.5, 0.01, shape))
        draws[parameter.name] = np.broadcast_to(value, shape)
    return jb.Fit(spec, draws, RUN)


def words(fit):
    return " ".join(str(fit).split())


def between(low, high):
    return np.linspace(low, high, 1000)


PHRASES = {
    "strong": "There is strong evidence",
    "moderate": "There is moderate evidence",
    "weak": "The evidence for bias is weak",
    "little": "No study stands out",
}


@pytest.mark.parametrize(
    ("grade", "chance", "bias"),
    [
        ("strong", 1, between(2, 3)),
        ("moderate", 1, between(0.7, 3)),  # Mostly beyond twice tau, but not its whole interval.
        ("weak", 1, between(0, 2)),
        ("weak", 0.7, between(2, 3)),
        ("little", 0.3, between(2, 3)),
    ],
)
def test_each_grade_of_evidence_has_its_own_words(grade, chance, bias):
    biased = (between(0, 1) <= chance)[:, None] & (np.arange(8) == 7)
    text = words(made_up("bcmeta", EVEN, {"anchors": {"1": False}}, I=biased, B=bias))
    assert [name for name, phrase in PHRASES.items() if phrase in text] == [grade]
    assert ("real subgroup" in text) == ("cluster=" in text) == (grade != "little")
    assert "for outlying biased studies, but not for publication bias, p-hacking or small" in text
    assert "corrected for bias" not in text


def test_small_studies_that_differ_are_pointed_out():
    text = words(made_up("metarandom", "magnesium"))
    assert "Small studies report lower values" in text and "The model meta" in text
    assert "16 studies, with 62,607 people and 4,696 events" in text
    assert "Small studies" not in words(made_up("metarandom", EVEN))


def test_i_squared_compares_tau_with_the_sampling_variance():
    fit = made_up("metarandom", EVEN.assign(seTE=0.1), tau=between(0.1999, 0.2001))
    assert "not chance: 80% (95% interval 80% to 80%)" in words(fit)


@pytest.mark.parametrize(
    ("measure", "effect", "treated"),
    [("OR", np.log(0.5), 1000 / 9), ("RR", np.log(0.5), 100), ("RD", -0.05, 150)],
)
def test_absolute_effects_at_the_median_control_risk(measure, effect, treated):
    row = made_up("metarandom", COUNTS, {"measure": measure}, mu=effect).absolute().loc[0.2]
    expected = [200, treated, treated - 200, 1000 / (200 - treated)]
    assert list(row[["control", "treated", "difference", "nnt"]]) == pytest.approx(expected)


def test_absolute_effects_at_a_given_risk():
    fit = made_up("metarandom", EVEN, {"measure": "HR"}, mu=np.log(2))
    assert list(fit.absolute([0.1, 0.5])["treated"]) == pytest.approx([190, 750])
    for risk, message in ((None, "Give one"), (10, "such as 0.1 for 10%"), ("x", "between")):
        with pytest.raises(jb.InputError, match=message):
            fit.absolute(risk)
    with pytest.raises(jb.InputError, match="need an odds ratio"):
        made_up("metarandom", EVEN).absolute(0.1)


def test_the_number_needed_to_treat_passes_through_no_effect():
    def needed(*limits):
        return absolute.needed_to_treat(pd.Series(limits, ["difference", "lower", "upper"]))

    assert needed(-40, -50, -30) == "25 for one event fewer (20 to 34)"
    assert needed(40, 20, 50) == "25 for one event more (20 to 50)"
    assert "from 20 for one fewer, through no effect, to 100 for one more" in needed(-40, -50, 10)


def test_subgroups_are_compared_draw_by_draw():
    table = EVEN.assign(design=["a"] * 5 + ["b"] * 3)
    means = np.column_stack([between(0, 5), between(0, 5) + between(-1, 3)])
    fit = made_up("b3lmeta", table, {"measure": "OR"}, mu_design=means)
    row = fit.subgroups().loc["b"]
    assert list(row[["studies", "reference"]]) == [3, "a"]
    assert list(row[[*subgroups.DIFFERENCE, "p_above"]]) == pytest.approx(
        [1, -0.9, 2.9, 0.75], 1e-2
    )
    ratio = fit.subgroups("b", back_transform=True).loc["a", "difference"]
    assert ratio == pytest.approx(np.exp(-1), 1e-4)
    assert "higher than in a is 75%; ratio of odds ratios 2.72" in words(fit)
    assert "With only 2 designs, the prior" in words(fit)
    with pytest.raises(jb.InputError, match="Choose from a, b"):
        fit.subgroups("c")


def test_a_prior_that_sets_the_answer_is_named():
    def warns(prior):
        fit = made_up("metarandom", EVEN, {"prior_mu": prior}, mu=between(-0.1, 0.1))
        return "The prior has a large say" in words(fit)

    assert warns(jb.Normal(0, 0.08)) and not warns(jb.Normal(0, 1))
    table, options = EVEN.assign(dose=[-1, 1] * 4), {"bias_formula": "~ dose"}
    for slopes, is_idle in (
        (between(-4, 4), True),
        (between(1, 9), False),
        (between(-1, 1), False),
    ):
        fit = made_up("bcmixmeta", table, options, gamma_bias=slopes[:, None])
        assert ("whether bias goes with dose" in words(fit)) == is_idle


def test_coefficients_are_ratios_against_a_named_category():
    options = {"formula": "~ allocation"}
    text = words(made_up("metarandom", "bcg", options, gamma=np.log(between(1.9, 2.1))[:, None]))
    assert "is “random” and not “alternate”, the risk ratio is multiplied by 2.00" in text
    text = words(made_up("metarandom", "bcg", {"formula": "~ year * allocation"}))
    assert "reference category: “alternate” for allocation" in text and "each unit" not in text


def test_an_edited_script_claims_no_kind_of_bias():
    fit = made_up("bcmeta", EVEN)
    fit = replace(fit, run=replace(RUN, style="edited"))
    assert "allows for" not in words(fit) and "script that we edited" in fit.methods()


@given(st.floats(-1e5, 1e5), st.floats(1e-4, 1e3))
def test_printed_limits_can_be_told_apart(centre, reach):
    _, lower, upper = wording.numbers([centre, centre - reach, centre + reach])
    assert float(lower.replace(",", "")) < float(upper.replace(",", ""))


def test_a_study_with_no_events_keeps_its_row():
    table = pd.concat([COUNTS[:1], COUNTS[:1] * [0, 1, 0, 1], COUNTS[1:]])
    fit = made_up("metarandom", table.assign(study=list("DCBA")), theta=np.array([1, 2, 3.0]))
    rows = fit.studies()
    assert list(rows.index) == list("DCBA") and list(rows["estimable"]) == [1, 0, 1, 1]
    assert rows.loc["C"].drop("estimable").isna().all() and list(rows["theta"].dropna()) == [
        1,
        2,
        3,
    ]
    assert "had the event: C." in words(fit) and "0.5 was added" not in words(fit)
    assert "C could not inform the odds ratio" in fit.methods()


def test_rows_are_not_called_studies():
    table = EVEN.assign(study=list("AAABBCDE"))
    assert "of 8 effects from 5 studies" in words(made_up("metarandom", table))
    apart = made_up("metarandom", table, {"cluster": False})
    assert "repeat a study (A and B) but are treated as independent" in words(apart)
    assert "treated as independent" in apart.methods()


def test_an_average_gives_each_explanation_and_the_effect_under_it():
    options = {"bias": {"none": 3, "selection": 1}, "measure": "OR"}
    fit = made_up("meta", EVEN, options, mu_mechanism=np.log([0.5, 0.9]))

    def weighed(p):
        chances = {"none": (0.75, 1 - p), "selection": (0.25, p)}
        rows = {k: {"prior": a, "probability": b, "error": 0} for k, (a, b) in chances.items()}
        facts = fit.spec.facts | {"mechanisms": rows, "p_positive": 0.1}
        return replace(fit, spec=replace(fit.spec, facts=facts))

    text = words(weighed(0.8))
    assert (
        "can see, is 80%, against 25% before" in text and "explanation is publication bias" in text
    )
    assert "Publication bias: probability 80%. The odds ratio would then be 0.900" in text
    assert "No bias: probability 20%. The odds ratio would then be 0.500" in text
    assert "downwards is 90%" in text and "hardly" not in text and "hardly" in words(weighed(0.3))
    assert "no bias (75%) and publication bias (25%)" in weighed(0.8).methods()


@pytest.mark.parametrize(
    ("options", "values", "expected"),
    [
        ({"bias": "selection"}, {"omega": [1, 0.8, 0.4, 0.1]}, "0 and 1.645, a result is 40%"),
        ({"bias": "small_study", "power": 1}, {"small_study_slope": 1.2}, "is off by 1.20"),
        ({"bias": "rated", "ratings": "risk"}, {}, "Of 8 studies, 6 are not rated at low risk"),
        ({"bias": "hacking"}, {}, "pushed just past significance"),
    ],
)
def test_each_kind_of_bias_has_its_sentences(options, values, expected):
    table = EVEN.assign(risk=["low", "high", "high", "unclear"] * 2)
    fit = made_up("meta", table, options | {"direction": "positive"}, **values)
    assert expected in words(fit) and "but not for" in words(fit)
