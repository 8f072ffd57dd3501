"""Exact likelihoods for counts."""

import numpy as np
import pandas as pd
import pytest
from cases import COUNTS, HUGE, TRIALS
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import integrate, stats
from support import assert_mean, disagreements

import jarbes_py as jb
from jarbes_py.bugs.rendering import environment
from jarbes_py.probability import counts, kernels
from jarbes_py.probability.few_kernels import few_kernels


def table_of(*rows):
    return pd.DataFrame(rows, columns=COUNTS)


def test_metarandom_agrees_with_quadrature():
    theta = np.linspace(-14, 12, 521)
    cells = TRIALS.query("events_treat + events_control > 0")[COUNTS].to_numpy(int)
    chances = [
        stats.nchypergeom_fisher.pmf(a, n + m, n, a + c, np.exp(theta)) for a, n, c, m in cells
    ]
    mus = np.linspace(-4, 2.5, 131)
    taus = 0.5 * np.tan(np.pi / 2 * (np.arange(60) + 0.5) / 60)
    effects = stats.norm.pdf(theta, mus[:, None, None], np.maximum(taus, 0.03)[:, None])
    by_study = 0.05 * effects @ np.transpose(chances)
    posterior = by_study.prod(axis=-1) * stats.norm.pdf(mus, 0, 2.82)[:, None]
    posterior /= posterior.sum()
    fit = jb.metarandom(TRIALS, seed=1, nr_iterations=5000)
    assert_mean(fit.draws["mu"], posterior.sum(axis=1) @ mus)
    assert_mean(fit.draws["tau"] < 0.5, posterior[:, :30].sum())
    first = 0.05 * effects @ (theta * chances[0]) / by_study[..., 0]
    assert_mean(fit.draws["theta"][..., 0], np.sum(posterior * first))


def test_nielweise_2007_has_the_figures_of_an_independent_quadrature(shared):
    fit = jb.metarandom(shared / "data/reviews/nielweise2007.csv", seed=1, nr_iterations=5000)
    for limit, share in ((-2.079, 0.025), (-1.309, 0.5), (-0.714, 0.975)):
        assert_mean(fit.draws["mu"] < limit, share)
    assert len(fit.spec.not_estimable) == 1


def test_a_rare_proportion_is_not_inflated(shared):
    path = shared / "data/reviews/rare_proportion.csv"
    exact, normal = (
        jb.metarandom(path, measure="PLO", likelihood=x, seed=1) for x in ("auto", "normal")
    )
    medians = [np.median(x.spec.measure.natural(x.draws["mu"])) for x in (exact, normal)]
    assert np.round(medians, 3).tolist() == [0.008, 0.015]


def test_a_study_without_events_is_not_estimable_and_never_an_anchor():
    empty = TRIALS["study"].iloc[3]
    for direction in ("positive", "negative"):
        spec = jb.bcmeta(TRIALS, anchors="extremes", direction=direction, sample=False).spec
        assert spec.not_estimable == [empty] and empty not in spec.anchors
    assert jb.metarandom(TRIALS, measure="RD", sample=False).spec.not_estimable == []
    normal = jb.metarandom(TRIALS, sample=False).changed(likelihood="normal").spec
    assert empty in normal.studies.table.index and normal.priors["mu"].sd == 1e6


def test_no_events_in_one_arm_throughout_still_has_an_answer():
    fit = jb.metarandom(table_of(*[(0, 100, c, 100) for c in (3, 5, 2, 4)]), seed=1)
    lower, upper = np.quantile(fit.draws["mu"], [0.025, 0.975])
    assert fit.converged and -10 < lower < upper < 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (table_of((0, 10, 0, 10), (0, 20, 0, 20)), {}, "No study has any event"),
        (table_of((10, 10, 10, 10), (0, 20, 0, 20)), {}, "everyone or no one"),
        ("covid_hypertension", {"likelihood": "exact"}, "needs every study's counts"),
        (HUGE, {"style": "textbook"}, "Morton 1984.*too large for JAGS"),
        (TRIALS, {"likelihood": "binomial"}, "'auto', 'exact' or 'normal'"),
        (TRIALS, {"cluster": "centre", "sampling_correlation": 0.5}, "likelihood='normal'"),
    ],
)
def test_what_counts_cannot_answer_is_refused(data, options, message):
    with pytest.raises(jb.InputError, match=message):
        jb.metarandom(data, **options)


def test_sparse_differences_are_not_pulled_towards_the_smaller_arm():
    rng = np.random.default_rng(1)
    rows = [(rng.binomial(50, 0.003), 50, rng.binomial(200, 0.003), 200) for _ in range(3000)]
    y, se = counts.steady_differences(table_of(*rows))
    true_se = np.sqrt(0.003 * (1 / 50 + 1 / 200))
    assert abs(np.average(y, weights=se**-2)) < 4 * true_se / np.sqrt(len(y))
    assert np.median(se) == pytest.approx(true_se, rel=0.1)


arms = st.integers(1, 7).flatmap(
    lambda digits: st.integers(2, 10**digits).flatmap(
        lambda n: st.tuples(st.integers(0, n), st.just(n))
    )
)


@given(arms, arms, st.sampled_from(["OR", "RR", "IRR", "PLO"]), st.integers(13, 84))
@example((2391, 2391), (12, 12), "RR", 13)  # A corner at no effect.
@example((2, 17), (85, 85), "RR", 30)
def test_kernels_follow_any_likelihood_with_few_terms(treated, control, measure, depth):
    table = table_of((*treated, *control))
    table = table.assign(
        events=treated[0], n=treated[1], time_treat=treated[1], time_control=control[1]
    )
    if not counts.is_estimable(table, measure)[0]:
        return
    table = jb.read_studies(table[list(counts.COLUMNS[measure])], measure=measure)
    (log_likelihood,), (y, se) = (
        counts.log_likelihoods(table, measure),
        table.loc[0, ["TE", "seTE"]],
    )
    curve = kernels.Curve(log_likelihood, y, se, depth)
    found = kernels.one_kernel(curve) or kernels.approximate([curve])
    theta = y + se * np.linspace(-4, 4, 57)
    assert len(found.centre) < 50 + 2 * depth
    assert summed(found, theta) == pytest.approx(
        np.exp(log_likelihood(theta) - found.log_peak), abs=0.05
    )
    for few in few_kernels([curve]).values():
        theta = np.r_[theta, np.clip(y + se * np.linspace(-12, 12, 200), y - 20, y + 20)]
        true = np.exp(log_likelihood(theta) - few.log_peak)
        assert summed(few, theta) == pytest.approx(true, abs=0.015)
        floor = np.exp(-depth)
        assert abs(np.log((summed(few, theta) + floor) / (true + floor))).max() < 1.5


def summed(found, theta):
    return np.exp(-0.5 * ((theta[:, None] - found.centre) / found.width) ** 2) @ found.weight[0]


def test_ordinary_trials_need_only_a_few_kernels_each():
    table = jb.load_dataset("magnesium")
    functions = counts.log_likelihoods(table, "OR")
    curves = [
        kernels.Curve(*x, 15) for x in zip(functions, table["TE"], table["seTE"], strict=True)
    ]
    assert len(few_kernels(curves)) > 0.8 * len(curves)


def test_the_score_of_an_odds_ratio_is_that_of_the_hypergeometric_distribution():
    y, se = counts.score_effects(table_of((12, 40, 25, 50)), "OR")
    null = stats.hypergeom(90, 37, 40)
    assert (y[0], se[0]) == pytest.approx(((12 - null.mean()) / null.var(), 1 / null.std()))


def test_huge_surveys_need_no_kernels_and_get_the_normal_answer():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"events": rng.binomial(10**7, rng.uniform(0.05, 0.6, 30)), "n": 10**7})
    exact, normal = (
        jb.metarandom(table, measure="PLO", likelihood=x, seed=1) for x in ("exact", "normal")
    )
    assert "kernel" not in exact.script
    assert disagreements(exact, normal, ["mu", "tau", "theta"]) == []


def test_the_slash_formula_is_within_its_stated_error():
    import pyjags

    spreads, gaps = np.meshgrid(np.geomspace(1e-4, 1e4, 17), [0, 0.5, 1, 2, 3, 4, 6, 10, 100])
    squares = gaps**2 * (1 + spreads)

    def given(root, spread, square):  # The root of a Beta(0.5, 1) is uniform.
        variance = 1 + spread / root**2
        return np.exp(-square / variance / 2) / np.sqrt(variance)

    expected = np.vectorize(
        lambda *x: integrate.quad(given, 0, 1, x, points=np.geomspace(1e-5, 0.3, 10))[0]
    )(spreads, squares)
    lines = environment().get_template("bugs/fast/_slash.j2").module.slash("found", "spread")
    data = {"noise": 1, "spread": spreads, "square": squares}
    model = pyjags.Model(f"model {{\n{lines}\n}}", data=data, chains=1, progress_bar=False)
    found = model.sample(1, ["found"])["found"][..., 0, 0]
    assert found == pytest.approx(expected, rel=0.025)
    assert (abs(found - expected) < 0.012 * expected[0]).all()
