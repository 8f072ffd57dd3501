"""The four examples of the text on tau trace plots."""

import numpy as np
import pytest
from support import assert_mean, reference

import jarbes_py as jb

PRIORS = {
    "uniform": jb.Uniform(0, 1000),
    "DuMouchel": jb.DuMouchel(),
    "half-normal(0.5)": jb.HalfNormal(0.5),
}
CASES = {
    (data, name): case
    for data in ("eight_schools", "aspirin", "no2", "copd")
    for name, case in reference("companions")[data]["computed"].items()
    if isinstance(case, dict) and "trace" in case
}


@pytest.mark.parametrize(("data", "name"), CASES)
def test_conditional_means_and_the_posterior_of_tau(data, name, shared):
    case = CASES[data, name]
    covariates = case.get("design", ["intercept"])[1:]
    prior = PRIORS[case["tau_prior"]]
    fit = jb.metarandom(
        shared / "data" / f"{data}.csv", formula=covariates or None, prior_tau=prior, seed=1
    )
    weights = dict(zip(["intercept", *covariates], np.eye(1 + len(covariates)), strict=True))
    for point in case["trace"]:
        found = fit.plot_table("tau_trace", tau=point["tau"], combinations=weights)
        for moment in ("mean", "sd"):
            coefficients = point.get(f"beta_{moment}", point.get(f"mu_{moment}"))
            expected = np.r_[point[f"theta_{moment}"], coefficients]
            assert found[moment].to_numpy() == pytest.approx(expected, abs=1e-8)
    assert_mean(fit.draws["tau"] < case["quadrature"]["tau"]["median"], 0.5)


def test_dumouchels_scale_comes_from_the_studies():
    scale = jb.metarandom("no2", prior_tau=jb.DuMouchel(), sample=False).priors["tau"].scale
    assert scale == pytest.approx(reference("companions")["no2"]["computed"]["dumouchel_s0"])


def test_a_normal_prior_enters_the_conditional_mean():
    fit = jb.metarandom("no2", prior_mu=jb.Normal(1, 0.05), seed=1)
    table = jb.load_dataset("no2")
    weights = np.r_[1 / (table["seTE"] ** 2 + 0.2**2), 0.05**-2]
    found = fit.plot_table("tau_trace", tau=0.2)["mean"].iloc[-1]
    assert found == pytest.approx(np.average([*table["TE"], 1], weights=weights))
    assert len(fit.plot("tau_trace", intervals=True).axes) == 2
