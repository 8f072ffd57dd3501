"""ArviZ's own tools on `fit.idata`."""

import arviz as az
import numpy as np
import pytest
from cases import CASES, model_of
from scipy import stats
from support import MANY, assert_mean

import jarbes_py as jb

pytestmark = pytest.mark.filterwarnings(
    "ignore::jarbes_py.errors.ConvergenceWarning", "ignore::UserWarning"
)


@pytest.mark.parametrize("case", CASES)
def test_every_fit_has_replicates_and_a_log_prior(case):
    fit = model_of(case).fit(seed=1, nr_iterations=60, nr_chains=2)
    tree, outcome = fit.idata, fit.spec.observed[0]
    new, seen = tree["posterior_predictive"][outcome], tree["observed_data"][outcome]
    assert new.sizes == tree["log_likelihood"][outcome].sizes and np.isfinite(new).all()
    assert new.min() < seen.median() < new.max() and new.dtype == seen.dtype
    assert all(np.isfinite(values).all() for values in tree["log_prior"].values())


def test_loo_pit_is_the_chance_of_a_lower_effect_given_the_other_studies():
    table = jb.read_studies("bcg")
    y, variance = table["TE"].to_numpy(), table["seTE"].to_numpy() ** 2 + 0.5**2
    fit = jb.metarandom(table[["TE", "seTE"]], prior_tau=jb.Fixed(0.5), seed=1, nr_iterations=2500)
    information = np.sum(1 / variance) - 1 / variance
    others = (np.sum(y / variance) - y / variance) / information
    expected = stats.norm.cdf(y, others, np.sqrt(variance + 1 / information))
    effective = fit.draws["mu"].size / 2
    error = np.sqrt(expected * (1 - expected) / effective)
    assert (abs(az.loo_pit(fit.idata)["TE"] - expected) < MANY * error).all()


def test_replicates_have_the_bias_that_the_model_found():
    table = jb.simulate(40, 0.4, seed=1)
    fit = jb.bcmixmeta(table, seed=1, nr_iterations=600)
    new = fit.idata["posterior_predictive"]["TE"].mean("study").to_numpy()
    # The anchor, and the prior for the share of biased studies, move the mean by under one study.
    assert_mean(new, table["TE"].mean(), error=table["true_bias"].max() / len(table) / 4)


def test_under_selection_replicates_are_published_as_the_weights_say():
    fit = model_of("selection").fit(seed=1, nr_iterations=600)
    se, cuts = (
        fit.spec.studies.table["seTE"].to_numpy(),
        np.array([np.inf, 1.96, 1.645, 0, -np.inf]),
    )
    mu, tau = (fit.draws[name][..., None, None] for name in ("mu", "tau"))
    passing = stats.norm.sf(cuts * se[:, None], mu, np.hypot(tau, se[:, None]))
    published = np.diff(passing) * fit.draws["omega"][:, :, None]
    expected = published[..., 0] / published.sum(axis=-1)
    significant = fit.idata["posterior_predictive"]["TE"].to_numpy() > 1.96 * se
    assert_mean((significant - expected).mean(axis=-1), 0)


def test_a_loaded_fit_has_checks_and_finds_a_prior_that_conflicts(tmp_path):
    sensitivities = []
    for prior in (jb.Normal(0, 100), jb.Normal(1, 0.3)):
        fit = jb.metarandom("bcg", prior_mu=prior, seed=1)
        tree = jb.load(fit.save(tmp_path / "fit.nc")).idata
        sensitivities.append(az.psense(tree, var_names=["mu"], group_var_names=["mu"])["mu"])
    assert sensitivities[0] < 0.05 < sensitivities[1]  # ArviZ's own threshold.
    assert az.plot_ppc_dist(tree, backend="matplotlib", num_samples=3).viz
    assert "posterior_predictive" not in az.from_netcdf(tmp_path / "fit.nc").children
