"""The rules that set the unit, the direction, the anchors and the Dirichlet process."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jarbes_py as jb

studies = st.lists(
    st.tuples(st.integers(-300, 300), st.integers(5, 300)), min_size=5, max_size=15, unique=True
).map(
    lambda rows: pd.DataFrame(np.array(rows) / 100, columns=["TE", "seTE"]).rename(
        index="s{}".format
    )
)


def spec(table, model=jb.bcmeta, **options):
    return model(table, sample=False, **options).spec


@given(studies, st.floats(1e-8, 1e8))
def test_the_unit_and_the_bounds_of_the_bias_are_in_proportion_to_the_data(table, factor):
    one, other = spec(table), spec(table * factor)
    assert other.unit == pytest.approx(factor * one.unit, rel=0.011)  # Both have three digits.
    assert other.priors["B"].upper == pytest.approx(factor * one.priors["B"].upper, rel=0.011)
    assert one.unit >= 1.24 * table["seTE"].median()
    assert one.priors["B"].upper >= 0.79 * np.ptp(table["TE"])


def test_scales_with_a_natural_unit_keep_it():
    assert spec("bcg").unit == spec("magnesium").unit == 1
    arms = jb.load_dataset("amlodipine").drop(columns=["TE", "seTE"])
    sds = np.sqrt(arms[["var_treat", "var_control"]].mean(axis=1))
    assert spec(arms).unit == pytest.approx(sds.median(), rel=0.05)


def test_a_proportion_has_no_direction_of_exaggeration():
    table = pd.DataFrame({"events": [2, 3, 2, 4, 3, 30], "n": 100})
    found = spec(table, measure="PLO")
    assert found.direction == "positive" and "exaggerat" not in " ".join(found.assumptions)


@given(studies, st.sampled_from(["quartile", "extremes"]), st.randoms())
def test_anchors_mirror_with_the_effects_and_ignore_row_order(table, rule, random):
    up = spec(table, anchors=rule, direction="positive")
    shuffled = table.loc[random.sample(list(table.index), len(table))]
    down = spec(shuffled.assign(TE=-shuffled["TE"]), anchors=rule, direction="negative")
    assert up.anchors == down.anchors
    assert sorted(up.anchors.values()) == ([False] if rule == "quartile" else [False, True])
    assert (table.loc[list(up.anchors), "seTE"] <= 5 * table["seTE"].median()).all()


def test_with_covariates_the_residuals_are_ranked():
    table = pd.DataFrame(
        {"TE": [0, 1, 1, 4, 4, 5], "seTE": 1.0, "x": range(6)}, index=list("abcdef")
    )
    assert spec(table, anchors="extremes", formula="~ x").anchors == {"c": False, "d": True}


def test_two_sided_bias_anchors_the_median_and_on_request_both_extremes():
    table = pd.DataFrame({"TE": [0, 1, 2, 4, 9], "seTE": 1.0}, index=list("abcde"))
    assert spec(table, jb.bcmixmeta, direction="both").anchors == {"c": False}
    found = spec(table, jb.bcmixmeta, bilateral_bias=True, anchors="extremes").anchors
    assert found == {"c": False, "a": True, "e": True}


def test_a_one_signed_prior_sets_the_direction():
    assert spec("bcg").direction == "negative"
    assert spec("bcg", prior_B=jb.Uniform(0, 5)).direction == "positive"
    with pytest.raises(jb.InputError, match="contradicts"):
        spec("bcg", prior_B=jb.Uniform(0, 5), direction="negative")


@pytest.mark.parametrize(
    ("n", "a", "b", "alpha_max", "clusters"),
    [
        (31, 1.51, 1.17, 3.29, 17),
        (31, 0.5, 1, 1.87, 10),
        (18, 8.6, 1.97, 2.73, 15),
        (18, 0.5, 1, 1, 6),
    ],
)
def test_the_papers_four_settings_of_the_process(n, a, b, alpha_max, clusters):
    found = spec(jb.simulate(n, seed=1), jb.bcmixmeta, prior_p_bias=jb.Beta(a, b))
    assert found.priors["alpha"].upper == pytest.approx(alpha_max, abs=0.005)
    assert found.facts["K"] == clusters


def test_a_users_prior_is_not_rescaled():
    found = spec(jb.simulate(mu=1000, sigma=5000, seed=1), prior_mu=jb.Normal(3, 7))
    assert found.priors["mu"] == jb.Normal(3, 7)
    assert found.priors["tau"] == jb.HalfCauchy(found.unit / 2) and found.unit > 100


@pytest.mark.parametrize(
    ("n", "share", "counts"),
    [(20, 0.1, [0, 1, 1]), (20, 0.3, [2, 2, 2]), (20, 0.5, [3, 3, 4]), (30, 0.5, [5, 5, 5])],
)
def test_simulated_scenarios_are_those_of_the_papers_table_2(n, share, counts):
    table = jb.simulate(n, share, seed=1)
    assert [sum(table["bias_level"] == x) for x in ("mild", "large", "extreme")] == counts
    sd = np.sqrt(0.25 + 4.95**2 / table["n"].mean())
    assert table["true_bias"].max() == pytest.approx(1 + 0.67449 * sd + 3 * 1.34898 * sd, 1e-5)
    assert (table["true_bias"] != 0).equals(table["is_biased"])
