"""Several effects a study, and subgroups."""

import numpy as np
import pandas as pd
import pytest
from cases import NESTED, STUDIES, TRIALS, UP
from scipy import stats
from support import MANY, assert_mean, disagreements

import jarbes_py as jb
from jarbes_py.summary.evidence import bias_evidence

Y, SE = NESTED["TE"].to_numpy(), NESTED["seTE"].to_numpy()
SAME = np.equal.outer(*[NESTED["lab"].to_numpy()] * 2) * 1.0


@pytest.mark.parametrize("rho", [0, 0.5])
def test_metarandom_agrees_with_quadrature(rho):
    middles = (np.arange(80) + 0.5) / 80
    tau, share = (x.ravel() for x in np.meshgrid(jb.HalfNormal(1).quantile(middles), middles))
    between, within = (tau**2 * (1 - share))[:, None, None], (tau**2 * share)[:, None, None]
    of_effects = between * SAME + within * np.eye(10)
    precision = np.linalg.inv(of_effects + np.outer(SE, SE) * (rho * SAME + (1 - rho) * np.eye(10)))
    information = precision.sum(axis=(1, 2))
    mu = (precision @ Y).sum(axis=1) / information
    pulls = np.einsum("tij,tj->ti", precision, Y - mu[:, None])
    log_p = np.linalg.slogdet(precision)[1] - np.log(information) - pulls @ Y
    p = np.exp((log_p - log_p.max()) / 2)
    p /= p.sum()
    options = {"cluster": "lab", "sampling_correlation": rho, "prior_tau": jb.HalfNormal(1)}
    fit = jb.metarandom(NESTED, seed=1, **options)
    assert_mean(fit.draws["mu"], p @ mu)
    assert_mean(fit.draws["tau_row"], p @ within.ravel() ** 0.5)
    assert_mean(fit.draws["tau_study"], p @ between.ravel() ** 0.5)
    theta = p @ (mu[:, None] + np.einsum("tij,tj->ti", of_effects, pulls))
    for row in range(10):
        assert_mean(fit.draws["theta"][..., row], theta[row], sigmas=MANY)
    assert_mean(fit.draws["theta_study"][..., 0], p @ (mu + between.ravel() * (pulls @ SAME[0])))


@pytest.mark.parametrize(
    ("file", "cluster", "metafor"),
    [
        ("assink2016", None, {"mu": 0.427, "tau_study": 0.433, "tau_row": 0.335}),
        ("konstantopoulos2011", "district", {"mu": 0.185, "tau_study": 0.255, "tau_row": 0.181}),
    ],
)
def test_real_reviews_agree_with_metafor(file, cluster, metafor, shared):
    fit = jb.metarandom(shared / f"data/reviews/{file}.csv", cluster=cluster, seed=1)
    for name, estimate in metafor.items():  # A mode need not be a median, but is near it.
        assert 0.35 < np.mean(fit.draws[name] < estimate) < 0.65


def test_districts_are_not_mistaken_for_bias(shared):
    fit = jb.bcmixmeta(shared / "data/reviews/konstantopoulos2011.csv", cluster="district", seed=1)
    assert bias_evidence(fit.spec, fit.draws).grade in ("weak", "little")


def test_repeated_labels_nest_by_default_and_labels_belong_to_studies():
    table = STUDIES.assign(study=NESTED["lab"])
    fit = jb.bcmeta(table, seed=1)
    assert fit.spec.labels("nest") == list("abcdef") and set(fit.spec.anchors) < set("abcdef")
    assert np.array_equal(fit.draws["I"][..., 0], fit.draws["I"][..., 2])
    assert fit.log_likelihood().shape[2] == 6
    assert not jb.bcmeta(table, cluster=False, sample=False).spec.nesting
    assert "treated as independent" in " ".join(jb.dpmeta(table, sample=False).spec.assumptions)


def test_leave_one_out_drops_whole_studies():
    table = (
        jb.metarandom(NESTED, cluster="lab", prior_tau=jb.Fixed(0), seed=1).leave_one_out().table
    )
    assert list(table.index) == ["(none)", *"abcdef"]
    expected = np.average(Y[3:], weights=SE[3:] ** -2)
    assert table.loc["a", "mean"] == pytest.approx(
        expected, abs=4 * np.sum(SE[3:] ** -2) ** -0.5 / 30
    )


def test_each_subgroup_has_its_own_pooled_effect():
    fit = jb.metarandom(STUDIES, subgroups="design", prior_tau=jb.Fixed(0), seed=1)
    for place, name in enumerate(fit.spec.labels("subgroup")):
        own = STUDIES[STUDIES["design"] == name]
        expected = np.average(own["TE"], weights=own["seTE"] ** -2)
        assert_mean(fit.draws["mu_subgroup"][..., place], expected)


def test_bcmeta_is_not_trapped_among_biased_studies_when_rows_differ_most():
    table = jb.simulate(30, 0.3, seed=3).assign(lab=np.arange(30) // 2)
    fit = jb.bcmeta(table, cluster="lab", unit=1, anchors={"0": False}, seed=1)
    # Importance sampling from the priors, with each biased study's quality on a grid.
    rng, size = np.random.default_rng(1), 60_000
    mu, bias = rng.uniform(-1, 4.5, size), rng.uniform(-15, 15, size)
    tau, share, p = rng.uniform(0.7, 3.5, size), rng.random(size), rng.beta(0.5, 2, size)
    weight = stats.halfcauchy.pdf(tau, scale=0.5)
    for j, (y, se) in enumerate(table[["TE", "seTE"]].to_numpy().reshape(15, 2, 2).swapaxes(1, 2)):
        apart = se[:, None] ** 2 + share * tau**2
        noise = 1 / np.sum(1 / apart, axis=0)
        gap, between = noise * np.sum(y[:, None] / apart, axis=0) - mu, (1 - share) * tau**2
        unbiased = stats.norm.pdf(gap, 0, np.sqrt(noise + between))
        roots = (np.arange(30)[:, None] + 0.5) / 30
        biased = stats.norm.pdf(gap, bias, np.sqrt(noise + 2 * between / roots**2)).mean(axis=0)
        weight *= stats.norm.pdf(y[0], y[1], np.sqrt(apart.sum(axis=0)))
        weight *= (1 - p) * unbiased + p * biased if j else unbiased
    weight /= weight.sum()
    expected = weight @ (p < 0.05)
    error = np.sqrt(weight**2 @ ((p < 0.05) - expected) ** 2)
    assert error < 0.03
    assert_mean(fit.draws["p_bias"] < 0.05, expected, error)


def test_without_heterogeneity_nesting_counts_changes_nothing():
    nested, plain = (
        jb.metarandom(TRIALS, prior_tau=jb.Fixed(0), cluster=x, seed=1) for x in ("centre", False)
    )
    assert disagreements(nested, plain, ["mu", "theta"]) == []


@pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
@pytest.mark.parametrize("centres", ["aabcbcde", "aaaaaabb", "aabcdefg"])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        *(("meta", {"bias": x} | UP) for x in ("selection", "hacking")),
        ("meta", UP | {"bias": "small_study", "power": 1}),
        ("meta", UP | {"bias": "rated", "ratings": "rob"}),
        ("meta", UP | {"bias": "mixture"}),
        ("bcmeta", {"nu_estimate": True}),
        ("bcmixmeta", {"direction": "both", "anchors": "extremes"}),
        ("bcbnp", {"bias_formula": "~ dose"}),
    ],
)
def test_every_bias_takes_subgroups_that_split_studies_of_counts(model, options, centres):
    labs = [*centres, *centres.upper(), *(x * 2 for x in centres)]
    table = pd.concat([TRIALS] * 3).assign(centre=labs, rob=["low"] * 8 + ["high"] * 16)
    options = options | {"cluster": "centre", "subgroups": "arm", "nr_chains": 1}
    fit = getattr(jb, model)(table, nr_burnin=5, nr_iterations=25, seed=1, **options)
    assert "stretch" in fit.script and np.isfinite(fit.draws["theta"]).all()


def test_subgroups_that_split_the_trials_of_a_real_review_converge(shared):
    (path,) = shared.glob("data/cochrane/CD001396*")
    fit = jb.metarandom(path, outcome="1.8", subgroups="subgroup", seed=1)
    assert fit.spec.nesting and fit.run.style == "fast" and fit.converged


def test_too_many_studies_of_nested_counts_are_refused():
    rows = np.arange(3002)
    table = pd.DataFrame({"events": 1 + rows % 7, "n": 50, "lab": rows // 2})
    with pytest.raises(jb.InputError, match="at most 1,500 studies"):
        jb.metarandom(table, measure="PLO", cluster="lab", sample=False)
