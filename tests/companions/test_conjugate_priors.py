"""Priors from outside evidence, on the 31 stem-cell trials against quadrature."""

import pytest
from support import assert_mean, reference

import jarbes_py as jb

EXPECTED = reference("companions")["stem_cells"]["computed"]["different_data_jarbes_31_trials"]


def fitted(shared, mean):
    priors = {"prior_mu": jb.Normal(mean, 0.55**-0.5), "prior_tau": jb.GammaPrecision(0.01, 0.01)}
    return jb.metarandom(shared / "data" / "stemcells.csv", seed=1, **priors)


@pytest.mark.parametrize("mean", ["3.83", "0", "-2", "10"])
def test_normal_and_gamma_priors(mean, shared):
    fit = fitted(shared, float(mean))
    for name in ("mu", "tau"):
        assert_mean(fit.draws[name], EXPECTED[mean][name]["mean"], what=name)


def test_the_sweep_moves_the_prior(shared):
    table = fitted(shared, 3.83).sensitivity("prior_mu").table
    assert [name.split(":")[0] for name in table.index[1:]] == [
        "Neutral",
        "Pessimistic",
        "Optimistic",
    ]
    neutral = EXPECTED["0"]["mu"]
    assert table["mean"].iloc[1] == pytest.approx(
        neutral["mean"], abs=4 * neutral["sd"] / 1000**0.5
    )
    assert table["mean"].iloc[[2, 1, 0, 3]].is_monotonic_increasing


def test_a_prior_from_other_studies_is_their_pooled_estimate():
    r = reference("companions")["bcg"]["computed"]["metafor"]["REML"]
    plain, wide = (
        jb.prior_from_studies("bcg"),
        jb.prior_from_studies("bcg", weight=0.25, predictive=True),
    )
    assert (plain.mean, plain.sd) == pytest.approx((r["estimate"], r["se"]))
    assert wide.sd == pytest.approx(2 * (r["se"] ** 2 + r["tau2"]) ** 0.5)
