"""Comparison, sensitivity, leave-one-out and fit_many."""

import joblib
import numpy as np
import pandas as pd
import pytest
from cases import STUDIES
from scipy import stats
from support import assert_mean

import jarbes_py as jb

short_chains = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
COMMON = {"prior_tau": jb.Fixed(0), "seed": 1}


def test_leave_one_out_gives_the_weighted_mean_of_the_rest():
    fit = jb.metarandom(STUDIES, **COMMON)
    table, weights = fit.leave_one_out().table, STUDIES["seTE"] ** -2
    assert list(table.index) == ["(none)", *STUDIES["study"]]
    for row, label in STUDIES["study"].items():
        rest = weights.drop(row)
        expected = np.average(STUDIES["TE"].drop(row), weights=rest)
        assert table.loc[label, "mean"] == pytest.approx(
            expected, abs=4 / np.sqrt(4000 * rest.sum())
        )


def test_leaving_out_the_only_unbiased_anchor_fails_that_row_alone():
    fit = jb.bcmeta("no2", anchors={"Melia77": False}, seed=1)
    with pytest.warns(jb.ConvergenceWarning, match="Melia77"):
        result = fit.leave_one_out(nr_iterations=100)
    assert list(result.table["error"].dropna().index) == ["Melia77"]
    assert "failed" in [text.get_text() for text in result.plot().axes[0].texts]


@short_chains
def test_sensitivity_rows_are_the_fits_that_they_name():
    settings = {"seed": 1, "nr_iterations": 200}
    table = jb.bcmeta(STUDIES, prior_B="Uniform(0, 9)", **settings).sensitivity(**settings).table
    expected = {
        "No correction": jb.metarandom(STUDIES, **settings),
        "Direction: negative": jb.bcmeta(STUDIES, prior_B="Uniform(-9, 0)", **settings),
        "Anchors: extremes": jb.bcmeta(
            STUDIES, prior_B="Uniform(0, 9)", anchors="extremes", **settings
        ),
    }
    for name, fit in expected.items():
        assert table.loc[name, "mean"] == pytest.approx(fit.draws["mu"].mean())
    assert {name.split()[0] for name in table.index} >= {"p_bias", "B", "tau"}


def test_a_mistaken_variant_is_refused_before_sampling():
    with pytest.raises(jb.InputError, match="no option 'tau'"):
        jb.metarandom(STUDIES, seed=1).sensitivity({"mine": {"tau": 1}})


def test_compare_gives_the_exact_loo_and_dic_of_the_common_effect_model():
    table = pd.DataFrame({"TE": np.linspace(-1, 1, 30), "seTE": 1.0})
    fit = jb.metarandom(table, **COMMON)
    row = jb.compare([fit, jb.classical(table)]).table.loc["metarandom"]
    y = table["TE"]
    loo = stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29)).sum()
    # Both are means of a deviance with SD about 1.4, over 4,000 independent draws.
    assert row["elpd_loo"] == pytest.approx(loo, abs=0.1)
    assert row["dic"] == pytest.approx(-2 * stats.norm.logpdf(y).sum() + 2, abs=0.3)
    assert_mean(fit.draws["mu"], 0)


def test_fits_of_other_data_get_no_scores_and_other_scales_are_refused():
    whole, part = jb.metarandom(STUDIES, seed=1), jb.metarandom(STUDIES[:6], seed=1)
    result = jb.compare([whole, part])
    assert "dic" not in result.table and result.plot("forest").axes and result.plot().axes
    with pytest.raises(jb.InputError, match="different scales"):
        jb.compare([whole, jb.classical("bcg")])


@short_chains
def test_a_failing_group_loses_no_other():
    table = jb.load_dataset("covid_hypertension")
    with pytest.warns(jb.InputWarning, match="Cross-sectional"):
        found = jb.fit_many("bcmeta", table, by="design", seed=1, nr_iterations=100)
    assert "at least 5" in found.set_index("design").loc["Cross-sectional", "error"]
    alone = jb.bcmeta(table[table["design"] == "Case series"], seed=1, nr_iterations=100)
    own = found[found["design"] == "Case series"]
    assert list(own["mean"]) == list(alone.summary()["mean"]) and set(own["measure"]) == {"OR"}


def test_a_grouping_column_does_not_replace_a_result():
    table = STUDIES.assign(parameter=["pain", "sleep"] * 5)
    found = jb.fit_many("metarandom", table, by="parameter", seed=1)
    assert list(found.loc[found["parameter"] == "mu", "parameter_group"]) == ["pain", "sleep"]


@pytest.mark.slow
@short_chains
def test_results_do_not_depend_on_the_back_end(shared):
    from dask.distributed import Client, LocalCluster

    def results():
        path, by = shared / "data" / "jarbes" / "covid19.csv", ["endpoint", "risk.factor"]
        table = jb.fit_many(jb.bcmeta, path, by, seed=1, nr_iterations=200)
        return table, jb.metarandom("bcg", seed=1).sensitivity().table

    expected = results()
    assert len(expected[0].groupby(["endpoint", "risk.factor"])) == 7
    with joblib.parallel_config("loky"):
        found = [results()]
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
        joblib.parallel_config("dask"),
    ):
        found.append(results())
    for tables in found:
        for table, same in zip(tables, expected, strict=True):
            pd.testing.assert_frame_equal(table, same)


def test_scores_leave_out_the_anchors():
    fit = jb.bcmeta("covid_hypertension", anchors="extremes", seed=1)
    free = (fit.studies()["anchor"] == "").to_numpy()
    deviance = -2 * fit.log_likelihood()[..., free].sum(axis=-1)
    assert free.sum() == 16
    assert jb.compare([fit]).table["dic"].item() == pytest.approx(
        deviance.mean() + deviance.var() / 2
    )
