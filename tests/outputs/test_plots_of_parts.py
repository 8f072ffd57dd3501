"""The plots of exact, nested, subgroup and averaged fits."""

import numpy as np
import pytest
from cases import NESTED, STUDIES, TRIALS
from pictures import assert_legible, collection, diamonds, intervals, words
from scipy import stats

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
EMPTY = "Abraham 1987"
COUNTS = TRIALS.set_index("study").drop(EMPTY)[
    ["events_treat", "n_treat", "events_control", "n_control"]
]


def limits(draws):
    return np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)).T


@pytest.fixture(scope="module")
def exact():
    return jb.metarandom(TRIALS, seed=1)


@pytest.fixture(scope="module")
def average():
    return jb.meta("magnesium", likelihood="normal", seed=1)


def test_an_exact_fit_offers_nothing_that_needs_a_normal_likelihood(exact):
    table = exact.plot_table()
    assert "tau_trace" not in plots.kinds_for(exact.spec) and "weight" not in table
    assert table.loc[EMPTY, "Reported [95% CI]"] == "Not estimable"
    for figure in (jb.plot_data(TRIALS), jb.compare([exact]).plot("forest")):
        assert words(figure).count("Not estimable") == 1
    assert table.loc["Pooled", "Treatment: Total"] == str(TRIALS["n_treat"].sum())


def test_the_funnel_of_counts_uses_petos_score(exact):
    a, n_1, c, n_2 = COUNTS.to_numpy(float).T
    null = stats.hypergeom(*(x.astype(int) for x in (n_1 + n_2, a + c, n_1)))
    expected = np.column_stack([np.exp((a - null.mean()) / null.var()), 1 / null.std()])
    drawn = collection(exact.plot("funnel").axes[0], "_studies").get_offsets()
    assert np.asarray(drawn) == pytest.approx(expected)


def test_the_predictive_plot_of_counts_draws_counts(exact):
    table, odds = exact.plot_table("predictive"), np.exp(exact.draws["mu_new"].ravel())
    for label, (a, n_1, c, n_2) in COUNTS.astype(int).iterrows():
        possible = np.arange(a + c + 1)
        chances = stats.hypergeom.pmf(possible, n_1 + n_2, a + c, n_1) * odds[:, None] ** possible
        below = (chances / chances.sum(axis=1, keepdims=True)).mean(axis=0).cumsum()
        for name, share in (("lower", 0.025), ("upper", 0.975)):
            events, error = int(table.loc[label, f"events_{name}"]), 5 * (0.025 / 2000) ** 0.5
            assert np.r_[0, below][events] - error < share < below[events] + error
    assert table["TE"].to_numpy() == pytest.approx(exact.studies()["TE"].drop(EMPTY))


def test_the_predictive_plot_of_risk_differences_has_the_models_own_errors():
    fit = jb.metarandom(TRIALS, measure="RD", seed=1)
    table, new = fit.plot_table("predictive"), fit.draws["mu_new"].reshape(-1, 1)
    raw = TRIALS.eval("events_treat / n_treat - events_control / n_control")
    assert list(table["TE"]) == pytest.approx(list(raw))
    below = stats.norm.cdf(table["upper"], new, fit.plot_table("funnel")["seTE"]).mean(axis=0)
    assert below == pytest.approx(0.975, abs=5 * (0.025 / 2000) ** 0.5)


def test_subgroups_have_their_diamonds_and_their_rows_with_no_events():
    fit = jb.metarandom(TRIALS, subgroups="arm", seed=1, nr_iterations=300)
    table, means = fit.plot_table(), limits(fit.draws["mu_subgroup"])
    assert table.query("row == 'study'")["subgroup"].to_dict() == dict(
        TRIALS[["study", "arm"]].values
    )
    expected = np.exp([*means, limits(fit.draws["mu_average"])])
    assert diamonds(fit.plot().axes[0]) == pytest.approx(expected)
    assert intervals(fit.plot("subgroups").axes[0], "Subgroup")[:, 0] == pytest.approx(
        expected[:2, 0]
    )
    ratio = np.exp(np.median(np.diff(fit.draws["mu_subgroup"])))
    assert float(table.index[-1].split("ratios ")[1].split()[0]) == pytest.approx(ratio, rel=0.01)
    assert "regression" not in plots.kinds_for(fit.spec)


@pytest.mark.parametrize("grouping", [{"cluster": "lab"}, {"subgroups": "design"}])
def test_the_weights_of_grouped_rows_give_the_posterior_mean(grouping):
    fit = jb.metarandom(NESTED, seed=1, **grouping)
    rows = fit.plot_table(each_effect=True).query("row == 'study'")
    pooled = fit.summary().loc[fit.spec.name_of("pooled")]
    assert rows["TE"] @ rows["weight"] / 100 == pytest.approx(
        pooled["mean"], abs=4 * pooled["mcse"]
    )


def test_a_nested_fit_has_a_row_for_each_study():
    fit = jb.bcmixmeta(TRIALS, cluster="centre", seed=1, nr_iterations=300)
    rows = fit.plot_table().query("row == 'study'")
    assert rows["Effects"].to_dict() == {"a": "2", "b": "2", "c": "2", "d": "1", "e": "1"}
    found = rows.loc[fit.spec.labels("nest"), ["theta", "theta_lower", "theta_upper"]]
    assert found.to_numpy() == pytest.approx(limits(fit.draws["theta_study"]))
    assert list(rows.index[rows["anchor"] != ""]) == list(fit.spec.anchors)
    assert sorted(fit.plot_table("coclustering").index) == list("abcde")
    assert "tau_trace" not in plots.kinds_for(
        jb.metarandom(NESTED, cluster="lab", sample=False).spec
    )


def test_each_explanation_has_its_effect_and_probability(average):
    figure, table = average.plot("mechanisms"), average.mechanisms()
    expected = np.exp(limits(average.draws["mu_mechanism"]))
    assert intervals(figure.axes[0], "Pooled")[:, :3] == pytest.approx(expected)
    assert diamonds(figure.axes[0])[0] == pytest.approx(np.exp(limits(average.draws["mu"])))
    assert f"{table['probability'].max():.0%}" in words(figure)
    areas = collection(figure.axes[0], "Pooled").get_sizes()
    assert areas.argmax() == table["probability"].argmax()


def test_the_weight_function_is_omega_by_band():
    fit = jb.meta(STUDIES, bias="selection", direction="positive", cuts=[1.96, 1.645, 0], seed=1)
    figure, expected = fit.plot("selection"), limits(fit.draws["omega"])
    band, steps = (patch.get_data() for patch in figure.axes[0].patches)
    assert np.column_stack([steps.values, band.baseline, band.values]) == pytest.approx(expected)
    names = [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert names == ["p below 0.05", "p 0.05 to 0.1", "p above 0.1", "Other direction"]


def test_an_average_shows_the_weights_given_each_kind_that_has_draws():
    fit = jb.meta(STUDIES, bias=["selection", "hacking"], direction="positive", seed=1)
    table = fit.plot_table("selection")[["median", "lower", "upper"]]
    kind = fit.mechanisms()["probability"].idxmax()
    own = fit.draws["omega"][
        fit.draws[fit.spec.name_of("mechanism")] == fit.spec.labels("mechanism").index(kind)
    ]
    name = {"selection": "If there is publication bias", "hacking": "If there is p-hacking"}[kind]
    assert table.loc[name].to_numpy() == pytest.approx(limits(own[None]))
    assert table.loc["Averaged over the explanations"].to_numpy() == pytest.approx(
        limits(fit.draws["omega"])
    )


@pytest.mark.slow
def test_every_plot_of_an_average_is_legible(average):
    kinds = plots.kinds_for(average.spec)
    assert {"mechanisms", "selection"} <= set(kinds) and not {"bias", "coclustering"} & set(kinds)
    for kind in kinds:
        assert_legible(average.plot(kind))


REVIEWS = {
    "rare events": ("metarandom reviews/nielweise2007.csv", 18),
    "arm means": ("metarandom amlodipine.csv", 8),
    "subgroups": ("metarandom reviews/pignon2000.csv --measure HR --subgroups grp", 65),
    "nested": ("metarandom reviews/assink2016.csv", 17),
    "ratings": ("meta cochrane/CD001920_pub4_data.rda --outcome 7.2 --subgroups true", 20),
    "long": ("metarandom cochrane/CD006185_pub6_data.rda --outcome 1.7 --subgroups true", 101),
}


@pytest.mark.slow
@pytest.mark.parametrize("review", REVIEWS)
def test_published_reviews_go_from_file_to_forest_and_report(review, shared, tmp_path, monkeypatch):
    (line, studies), out = REVIEWS[review], tmp_path / "a"
    monkeypatch.chdir(shared / "data")
    outputs = ["--plot", f"forest={out}.pdf", "--report", f"{out}.html", "--save", f"{out}.nc"]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", *line.split(), "--seed", "1", *outputs])
    fit = jb.load(f"{out}.nc")
    assert len(fit.plot_table().query("row == 'study'")) == studies
    assert ("Risk of bias" in fit.plot_table()) == (review == "ratings")
    for width in ("single", "double"):
        for page in fit.plot(width=width).pages:
            assert_legible(page)
