import arviz as az
import numpy as np
import pandas as pd
import pytest
from cases import STUDIES
from support import assert_mean

import jarbes_py as jb


@pytest.fixture(scope="module")
def fit():
    return jb.bcmixmeta("covid_hypertension", anchors="extremes", seed=1)


def test_summary_agrees_with_arviz(fit):
    ours = fit.summary()
    assert list(ours.index) == ["mu", "tau", "mu_new", "p_bias", "B", "tau_beta", "alpha", "K_hat"]
    theirs = az.summary(fit.idata, ["mu", "tau"], ci_prob=0.95, ci_kind="eti", round_to="none")
    theirs = theirs.rename(columns={"eti95_lb": "lower", "eti95_ub": "upper", "mcse_mean": "mcse"})
    columns = ["mean", "sd", "lower", "upper", "mcse", "ess_bulk", "r_hat"]
    assert ours.loc[["mu", "tau"], columns].to_numpy() == pytest.approx(theirs[columns].to_numpy())


def test_intervals_follow_level_and_kind(fit):
    tau = fit.draws["tau"]
    for interval in ("central", "hdi"):
        row = fit.summary("tau", level=0.8, interval=interval).loc["tau"]
        assert np.mean((tau >= row["lower"]) & (tau <= row["upper"])) == pytest.approx(
            0.8, abs=1e-3
        )
    assert np.mean(tau < row["lower"]) < 0.05
    with pytest.raises(jb.InputError, match="such as 0.95"):
        fit.summary(level=95)


def test_only_effects_are_back_transformed(fit):
    plain, ratios = fit.summary(), fit.summary(back_transform=True)
    assert ratios.loc["mu", "median"] == pytest.approx(np.exp(plain.loc["mu", "median"]))
    assert ratios.loc["tau"].equals(plain.loc["tau"])
    assert fit.probability("mu", above=2, back_transform=True) == np.mean(
        fit.draws["mu"] > np.log(2)
    )


def test_studies_are_in_input_order_with_anchors_marked(fit):
    table = fit.studies()
    assert list(table.index) == list(jb.load_dataset("covid_hypertension")["study"])
    anchors = table[table["anchor"] != ""]
    assert anchors[["p_biased", "anchor"]].to_numpy().tolist() == [[0, "unbiased"], [1, "biased"]]
    assert table.loc["Xiang et al. 2020", "theta"] < table.loc["Xiang et al. 2020", "theta_bias"]


def test_probability_takes_vectors_and_their_elements(fit):
    each = fit.probability("theta", below=1)
    assert each.to_numpy() == pytest.approx((fit.draws["theta"] < 1).mean(axis=(0, 1)))
    assert fit.probability("theta[Guo et al. 2020]", below=1) == each.iloc[0]
    with pytest.raises(jb.InputError, match="It has mu, tau"):
        fit.probability("sigma", above=0)


def test_coclustering_with_an_unbiased_anchor_is_the_chance_of_no_bias(fit):
    together = fit.coclustering()
    assert np.array_equal(together, together.T) and (np.diag(together) == 1).all()
    expected = 1 - fit.studies()["p_biased"].to_numpy()
    assert together["Wan S et al. 2020"].to_numpy() == pytest.approx(expected)
    assert (fit.draws["K_hat"] == fit.draws["cluster"].max(axis=-1)).all()


def test_the_account_does_not_overstate(fit):
    text = " ".join(str(fit).split())
    assert "evidence for bias is weak" in text and "does not show that bias is absent" in text
    quiet = " ".join(str(jb.bcmeta("covid_hypertension", seed=1)).split())
    assert "does not rule out bias" in quiet and "Do not interpret it" in quiet
    assert "strong evidence" in str(jb.bcmeta(jb.simulate(40, 0.3, sigma=2, seed=1), seed=1))


def test_a_fit_that_falls_short_says_so_everywhere():
    with pytest.warns(jb.ConvergenceWarning, match="nr_iterations=") as caught:
        short = jb.bcmeta(STUDIES, nr_iterations=100, seed=1)
    assert caught[0].filename == __file__
    assert not short.converged and not short.summary().attrs["converged"]
    assert "do not rely on these results" in " ".join(str(short).split())


def test_one_chain_can_converge():
    assert jb.metarandom(STUDIES, nr_chains=1, seed=1).converged


def test_a_study_without_a_covariate_is_left_out_once_and_stays_listed():
    table = STUDIES.assign(dose=STUDIES["dose"].mask(STUDIES.index == 2))
    with pytest.warns(jb.InputWarning, match="Simulated 3") as caught:
        fit = jb.metarandom(table, formula="~ dose", sd_mu=50, seed=1)
    assert len(caught) == 1 and "Left out: Simulated 3" in str(fit)


def test_coefficients_are_labelled_by_level_and_interaction():
    rng = np.random.default_rng(1)
    design, n = np.tile(["RCT", "cohort", "survey"], 20), rng.integers(20, 900, 60)
    x = np.column_stack([np.ones(60), design == "RCT", design == "survey"])
    x = np.column_stack([x, x * np.log(n)[:, None]])
    table = pd.DataFrame({"TE": rng.normal(x @ [1, 2, 3, 0, -1, 1], 0.2), "seTE": 0.2})
    table = table.assign(design=pd.Categorical(design, ["cohort", "RCT", "survey"]), n=n)
    fit = jb.metarandom(table, formula="~ log(n) * design", seed=1)
    # With equal standard errors, the posterior mean is the least-squares estimate.
    least_squares = np.linalg.lstsq(x, table["TE"])[0]
    names = [
        "design[RCT]",
        "design[survey]",
        "log(n)",
        "log(n):design[RCT]",
        "log(n):design[survey]",
    ]
    for name, value in zip(names, least_squares[1:], strict=True):
        assert_mean(fit.idata.posterior["gamma"].sel(covariate=name).to_numpy(), value, what=name)
    row = fit.predict({"n": int(n[2]), "design": "survey"}).iloc[0]
    assert row["mean"] == pytest.approx(x[2] @ least_squares, abs=4 * row["sd"] / 1000**0.5)
    assert row["prediction_lower"] < row["lower"] < row["upper"] < row["prediction_upper"]


def test_b3lmeta_keeps_input_order_and_predicts_with_the_mean_variance():
    fixed = {"prior_tau_between": jb.Fixed(0.3), "prior_tau_within": jb.Fixed(0.4)}
    precise = STUDIES.assign(seTE=1e-4)
    fit = jb.b3lmeta(precise, seed=1, **fixed)
    assert fit.studies()["theta"].to_numpy() == pytest.approx(precise["TE"], abs=1e-4)
    assert_mean((fit.draws["mu_new"] - fit.draws["mu"]) ** 2, 0.3**2 + 0.4**2)
