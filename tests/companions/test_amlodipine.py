"""Classical estimates against metafor, and the arm-level model against quadrature."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_mean, disagreements, reference

import jarbes_py as jb

EXPECTED = {name: reference("companions")[name]["computed"] for name in ("amlodipine", "bcg")}
TEXT_PRIORS = {
    "prior_mu_treat": jb.Normal(0, 1),
    "prior_mu_control": jb.Normal(0, 1),
    "prior_tau": jb.LogNormal(0, 1),
    "prior_sigma": jb.LogNormal(0, 1),
}


def close(found, *expected):
    assert np.ravel(found) == pytest.approx(np.hstack(expected), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("method", ["EE", "DL", "PM", "REML"])
@pytest.mark.parametrize("data", EXPECTED)
def test_classical_estimates_are_metafors(data, method):
    fit, r = jb.classical(data, method), EXPECTED[data]["metafor"][method]
    summary, spread = fit.summary(), fit.heterogeneity()
    close(summary.loc["mu"], r["estimate"], r["se"], r["ci"], r["p"])
    close(spread.loc["Q", ["estimate", "df", "p"]], r["Q"], r["Q_df"], r["Q_p"])
    close(spread["estimate"].iloc[1:3], r["I2_percent"], r["H2"] ** 0.5)
    close(fit.studies()["weight"], r["weights_percent"])
    if method != "EE":
        limits = ["lower", "upper"]
        close(summary.loc["tau", ["mean", *limits]], r["tau"], r["tau_qprofile_ci"])
        close(spread.loc["I2", limits], r["I2_qprofile_ci"])
        close(summary.loc["mu_new", limits], r["prediction_interval_normal"])
        adjusted, r = jb.classical(data, method, knapp_hartung=True).summary(), r["knapp_hartung"]
        close(adjusted.loc["mu"].iloc[1:], r["se"], r["ci"], r["p"])
        close(adjusted.loc["mu_new", limits], r["prediction_interval"])


@pytest.mark.parametrize("test", ["wald", "knapp_hartung"])
def test_meta_regression_is_metafors(test):
    r = EXPECTED["bcg"]["reml_regression_latitude"][test]
    fit = jb.classical("bcg", formula="~ latitude", knapp_hartung=test != "wald")
    close(fit.summary()[:2].T, *(r[key] for key in ("coef", "se", "ci_lower", "ci_upper", "p")))
    close([fit.tau2, *fit.heterogeneity()["estimate"][:2]], r["tau2"], r["QE"], r["I2_percent"])


def test_eggers_test_and_the_q_based_intervals():
    r = EXPECTED["bcg"]["egger"]["classical_lm"]
    close(jb.classical("bcg").egger(), r["bias_intercept"], r["bias_se"], r["df"], r["p"])
    r = EXPECTED["amlodipine"]["q_based_higgins_thompson"]
    found = jb.classical("amlodipine").heterogeneity().loc[["I2_from_Q", "H_from_Q"]].iloc[:, :3]
    close(found, r["I2_percent"], r["I2_ci"], r["H"], r["H_ci"])


@given(
    st.lists(st.tuples(st.integers(-50, 50), st.integers(1, 40)), min_size=1, max_size=8),
    st.sampled_from(["EE", "DL", "PM", "REML"]),
    st.sampled_from([-1e-6, 3, 1e6]),
)
def test_a_classical_fit_follows_the_unit_and_prints(rows, method, factor):
    table = pd.DataFrame(rows, columns=["TE", "seTE"]) / 10
    fit, other = jb.classical(table, method), jb.classical(table * [factor, abs(factor)], method)
    assert other.pooled[0] / factor == pytest.approx(fit.pooled[0], abs=1e-7)
    assert other.tau2 / factor**2 == pytest.approx(fit.tau2, abs=1e-7)
    assert "nan" not in str(fit).split()[:40]


def test_the_arm_level_model_agrees_with_quadrature():
    r = EXPECTED["amlodipine"]["arm_level"]["exact_likelihood_as_printed"]
    fit = jb.armmeta("amlodipine", seed=1, **TEXT_PRIORS)
    for name, key in {"mu": "delta_mean", "mu_treat": "mu_treat", "tau": "between_sd_mean"}.items():
        assert_mean(fit.draws[name], r[key], what=name)
    assert_mean((fit.draws["mu"] - r["delta_mean"]) ** 2, r["delta_sd"] ** 2)
    naive = EXPECTED["amlodipine"]["naive_pooling"]["arm_wise_n_weighted"]
    close(fit.spec.facts["naive_difference"], naive)
    assert disagreements(fit, fit.model.fit(style="textbook")) == []


def test_the_defaults_scale_with_the_outcome():
    table = jb.load_dataset("amlodipine").drop(columns=["TE", "seTE"])
    table[["mean_treat", "mean_control"]] *= 1000
    table[["var_treat", "var_control"]] *= 1e6
    fit, large = jb.armmeta("amlodipine", seed=1), jb.armmeta(table, unit=1000, seed=2)
    large.draws["mu"] /= 1000
    assert disagreements(fit, large, ["mu"]) == []
    assert jb.armmeta(table, seed=1).summary().loc["mu", "median"] == pytest.approx(164, rel=0.05)


def test_unrelated_studies_keep_their_own_differences(tmp_path):
    fit = jb.armmeta("amlodipine", unrelated=True, seed=1)
    for row, difference in enumerate(jb.load_dataset("amlodipine")["TE"]):
        assert_mean(fit.draws["theta"][..., row], difference)
    assert "no pooled effect" in fit.report(tmp_path / "r.html").read_text()
