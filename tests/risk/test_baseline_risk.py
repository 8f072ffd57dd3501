"""metarisk, hmr and bchmr."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from cases import PATIENTS, model_of
from scipy import special, stats
from support import assert_matches, assert_mean, disagreements, reference

import jarbes_py as jb

short_chains = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
FROM_R = [case for case in reference("r_jarbes")["cases"] if case["model"] in ("metarisk", "hmr")]
INVERSE = {
    "logit": special.expit,
    "probit": special.ndtr,
    "cloglog": lambda x: -np.expm1(-np.exp(x)),
}
ALL = {"formula": "ill ~ ."}


@pytest.mark.parametrize("case", FROM_R, ids=lambda case: f"{case['model']}-{case['data']}")
def test_agreement_with_r(case, shared):
    options = dict(case["arguments"])
    if "data_ipd" in options:
        file, columns = options["data_ipd"].split(", columns ")
        options["data_ipd"] = pd.read_csv(shared / "data" / file)[columns.split(", ")]
        options["formula"] = f"{columns.split(', ')[0]} ~ ."
    fit = getattr(jb, case["model"])(shared / "data" / case["data"], seed=1, **options)
    assert fit.converged
    assert_matches(fit, case["parameters"])


def test_the_pooled_odds_ratio_is_that_at_the_mean_baseline(shared):
    fit = jb.metarisk(shared / "data" / "jarbes" / "ppvcap.csv", seed=1)
    assert fit.draws["mu"] == pytest.approx(fit.draws["mu_2"])
    assert_mean(np.exp(fit.draws["mu"]) < 0.71, 0.5, error=0.02)  # 0.71 has two decimals.
    assert fit.probability("mu", below=0.86, back_transform=True) > 0.8


@pytest.mark.slow
def test_the_whole_cohort_converges(shared):
    folder = shared / "data" / "jarbes"
    cohort = {"data_ipd": folder / "healingipd.csv", "formula": "healing.without.amp ~ ."}
    fit = jb.hmr(folder / "healing.csv", seed=1, **cohort)
    assert fit.converged and fit.draws["beta_ipd"].shape[2] == 17


@short_chains
@pytest.mark.parametrize("model", [jb.metarisk, jb.hmr])
def test_every_combination_of_options_samples_or_is_refused(model):
    cohort = {"data_ipd": PATIENTS, **ALL} if model is jb.hmr else {}
    for link, re, split, estimate, style in product(
        INVERSE, ["normal", "sm"], [False, True], [False, True], ["fast", "textbook"]
    ):
        options = {"link": link, "re": re, "split_w": split, "df_estimate": estimate, **cohort}
        options |= {"style": style, "seed": 1, "nr_chains": 1, "nr_iterations": 40, "nr_adapt": 20}
        if re == "normal" and (split or estimate):
            with pytest.raises(jb.InputError, match="need re='sm'"):
                model("bcg", **options)
        else:
            assert np.isfinite(model("bcg", **options).draws["theta"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("case", ["metarisk", "metarisk-heavy", "hmr", "bchmr"])
def test_fast_agrees_with_textbook_under_other_priors(case):
    model = model_of(case, prior_mu_2="Normal(0, 0.3)", prior_sigma_2="HalfNormal(0.4)", seed=1)
    assert disagreements(model.fit(), model.fit(style="textbook", nr_iterations=15_000)) == []


@pytest.mark.slow
@pytest.mark.parametrize(("link", "split"), [("probit", True), ("cloglog", False)])
def test_a_known_truth_is_recovered(link, split):
    rng, n = np.random.default_rng(1), 150
    w_1, w_2 = 4 / rng.chisquare(4, (2, n))
    truth = {"mu_1": -0.8, "mu_2": -0.3, "sigma_1": 0.3, "sigma_2": 0.2, "rho": -0.5}
    t1 = rng.normal(-0.8, 0.3 * w_1**0.5)
    t2 = rng.normal(-0.3 - (t1 + 0.8) / 3, 0.2 * np.sqrt(0.75 * (w_2 if split else w_1)))
    yc, yt = rng.binomial(500, INVERSE[link](np.array([t1, t1 + t2])))
    table = pd.DataFrame({"yt": yt, "nt": 500, "yc": yc, "nc": 500})
    summary = jb.metarisk(table, link=link, re="sm", split_w=split, seed=1).summary(level=0.999)
    truth["mu"] = np.diff(special.logit(INVERSE[link](np.array([-0.8, -1.1])))).item()
    for name, value in truth.items():
        assert summary.loc[name, "lower"] < value < summary.loc[name, "upper"], name


@short_chains
@pytest.mark.parametrize(
    "options", [{}, {"re": "sm"}, {"re": "sm", "split_w": True, "link": "probit"}]
)
def test_the_log_likelihood_is_the_double_integral(options):
    fit = jb.metarisk("bcg", seed=1, nr_iterations=100, **options)
    at = {name: values[0, 7] for name, values in fit.draws.items()}
    t1, t2 = np.meshgrid(np.linspace(-8, 1, 900), np.linspace(-4, 3, 700))
    sd = at["sigma_2"] * np.sqrt(1 - at["rho"] ** 2)
    z = np.stack(
        [(t1 - at["mu_1"]) / at["sigma_1"], (t2 - at["intercept"] - at["slope"] * t1) / sd], -1
    )
    if "split_w" in options:
        prior = stats.t.pdf(z, 4).prod(axis=-1)
    else:
        prior = (
            stats.multivariate_t([0, 0], df=4) if options else stats.multivariate_normal([0, 0])
        ).pdf(z)
    inverse = INVERSE[options.get("link", "logit")]
    likelihood = stats.binom.pmf(11, 139, inverse(t1)) * stats.binom.pmf(4, 123, inverse(t1 + t2))
    integral = (prior * likelihood).sum() * 9 / 899 * 7 / 699 / (at["sigma_1"] * sd)
    found = float(fit.idata["log_likelihood"]["events_treat"][0, 7, 0])
    assert found == pytest.approx(np.log(integral), abs=0.03)


@short_chains
def test_a_subgroup_is_centred_once_and_coefficients_keep_their_unit():
    settings = {"seed": 1, "nr_iterations": 400}
    fit = jb.bchmr("bcg", data_ipd=PATIENTS, **ALL, **settings)
    d = fit.draws
    shift = d["beta_ipd"] @ [1, 70 - PATIENTS["age"].mean()]
    found = fit.effect({"male": 1, "age": 70}, bias_correction=0)["mean"].item()
    assert found == pytest.approx(np.mean(d["mu_2"] + d["slope"] * (d["mu_phi"] + shift)))
    assert fit.effect({}, bias_correction=1)["mean"].item() == pytest.approx(d["mu_2"].mean())
    months = jb.bchmr("bcg", data_ipd=PATIENTS.assign(age=12 * PATIENTS["age"]), **ALL, seed=2)
    months.draws["beta_ipd"][..., 1] *= 12
    assert disagreements(fit, months, ["beta_ipd"]) == []


def test_a_bad_cohort_gets_a_clear_error_and_missing_rows_stay_listed():
    with pytest.raises(jb.InputError, match="need data_ipd"):
        jb.hmr("bcg")
    with pytest.raises(jb.InputError, match="must be 0 or 1.*patient 1 has"):
        jb.hmr("bcg", data_ipd=PATIENTS, formula="age ~ male")
    with pytest.warns(jb.InputWarning, match="patient 3"):
        model = jb.hmr(
            "bcg", data_ipd=PATIENTS.assign(age=PATIENTS["age"].drop(2)), **ALL, sample=False
        )
    assert "patient 3" in " ".join(str(model.changed()).split())


def test_a_cohorts_outcome_and_risk_factors_are_not_guessed():
    for formula in (None, "~ age", "ill ~"):
        with pytest.raises(jb.InputError, match="Name the cohort's outcome and risk factors"):
            jb.hmr("bcg", data_ipd=PATIENTS, formula=formula)


@pytest.mark.parametrize(
    "column", [{"record": range(1001, 1041)}, {"code": [f"P{n}" for n in range(40)]}]
)
def test_an_identifier_is_no_risk_factor_and_is_not_kept(column):
    cohort = PATIENTS.assign(**column)
    with pytest.raises(jb.InputError, match=f"{next(iter(column))} in data_ipd seems to identify"):
        jb.hmr("bcg", data_ipd=cohort, **ALL)
    model = jb.hmr("bcg", data_ipd=cohort, formula="ill ~ age", sample=False)
    assert list(model.spec.options["data_ipd"]) == ["ill", "age"]
