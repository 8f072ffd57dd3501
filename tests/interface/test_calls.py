"""Arguments, and what is refused before JAGS starts."""

import inspect

import pandas as pd
import pytest
from cases import STUDIES

import jarbes_py as jb
from jarbes_py.sampling.backends import library as jags


@pytest.fixture(autouse=True)
def no_sampling(monkeypatch):
    monkeypatch.setattr(jags, "Chains", lambda *_: pytest.fail("JAGS was started"))


def priors(model, data=STUDIES, **options):
    unit = {"unit": 1} if data is STUDIES else {}
    return model(data, sample=False, **unit, **options).priors


def test_r_arguments_give_the_same_priors():
    found = priors(jb.bcmixmeta, B_upper=9, a_0=2, a_1=3, sd_mu_theta=10, df_scale_beta=4)
    assert found["B"] == jb.Uniform(-15, 9) and found["p_bias"] == jb.Beta(2, 3)
    assert found["mu"] == jb.Normal(0, 10) and found["tau_beta"] == jb.HalfT(0.5, 4)


def test_r_arguments_reach_each_models_own_parameter():
    found = priors(jb.dpmmeta, **{"sd.mu.0": 10, "scale.sigma.between": 2})
    assert found["mu_base"] == jb.Normal(0, 10)
    assert found["tau_base"] == found["sigma"] == jb.HalfT(2, 1)
    assert priors(jb.bcmeta, nu_estimate=True, b_1=3)["nu"] == jb.Gamma(1, 3)
    assert priors(jb.metarisk, "bcg", sd_mu_1=3)["mu_1"] == jb.Logistic(0, 9)
    assert "~" in jb.bcmixmeta(STUDIES, x=["dose"], sample=False).spec.design.formula


def test_counts_can_be_taken_by_position():
    table = pd.DataFrame([[10, 100, 5, 90]] * 5, columns=list("wxyz"))
    first = jb.metarisk(table, two_by_two=False, sample=False).spec.studies.table.iloc[0]
    assert list(first[["events_control", "n_control", "events_treat", "n_treat"]]) == [
        10,
        100,
        5,
        90,
    ]


def test_help_shows_every_argument():
    for name in ("anchors", "prior_B", "B_lower", "seed", "measure", "sample"):
        assert name in inspect.signature(jb.bcmixmeta).parameters
        assert f"\n{name}\n" in jb.bcmixmeta.__doc__


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior_B": jb.Uniform(0, 1), "B_lower": 0}, "B_lower and prior_B both set"),
        ({"sd_mu": 1, "sd_mu_0": 2}, "both set prior_mu"),
        ({"x": STUDIES[["dose"]] * 2}, "names of columns"),
        ({"parallel": True}, "Use cores="),
        ({"be_quiet": True}, "Use progress="),
        ({"anchor": "extremes"}, "Did you mean anchors"),
        ({"anchors": "lowest"}, "'quartile', 'extremes'"),
        ({"anchors": {"Simulated 1": True}}, "at least one study as unbiased"),
        ({"anchors": {"Simulatd 1": False}}, "closest label is 'Simulated 1'"),
        ({"anchors": {"Simulated 1": "maybe"}}, "Use True or 'biased'"),
        ({"direction": "up"}, "auto, positive, negative"),
        ({"prior_tau": jb.Normal(0, 1)}, "Use one of: HalfCauchy"),
        ({"prior_tau": jb.Uniform(-1, 1)}, "negative SD"),
        ({"prior_gamma": jb.Normal(0, 1)}, "needs covariates"),
        ({"K": 101}, "from 2 to 100"),
        ({"unit": 0}, "unit must be a number above 0"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"style": "quick"}, "'fast' or 'textbook'"),
        ({"nr_iterations": 100, "nr_burnin": 100}, "includes the burn-in"),
        ({"nr_iterations": 10**8}, "the limit is 4 GB"),
        ({"formula": "~ dosage"}, "dosage"),
    ],
)
def test_bad_options_get_a_clear_error(options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.bcmixmeta(STUDIES, **options)


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        (jb.bcmeta, STUDIES[:4], "at least 5 studies, and there are 4"),
        (jb.bcmixmeta, jb.simulate(2001, seed=1), "at most 2,000"),
        (jb.metarandom, STUDIES[["study", "TE"]], "seTE"),
        (jb.metarandom, STUDIES.assign(seTE=[-1] + [1] * 9), "Simulated 1"),
        (jb.b3lmeta, STUDIES.drop(columns="design"), "design="),
        (jb.b3lmeta, STUDIES.assign(design="RCT"), "from 2 to 200 designs"),
        (jb.dpmetareg, STUDIES, "needs covariates"),
    ],
)
def test_unsuitable_data_get_a_clear_error(model, table, message):
    with pytest.raises(jb.InputError, match=message):
        model(table)


@pytest.mark.parametrize("model", [jb.bcmeta, jb.bcmixmeta, jb.bcbnp])
def test_studies_that_lack_a_covariate_do_not_count_towards_the_least(model):
    table = STUDIES.assign(age=[40, 55, 62, 47] + [None] * 6)
    with pytest.warns(match="no age"), pytest.raises(jb.InputError, match="5 studies.* are 4"):
        model(table, formula="~ age")


def test_a_model_prints_without_sampling():
    text = str(jb.bcmixmeta("covid_hypertension", sample=False))
    assert "Assumed unbiased, not found so: Guan W et al. 2020" in text
    assert 'anchors="extremes" reproduces' in " ".join(text.split())
