"""Every plot but the forest, checked by its numbers against the draws or a formula."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from cases import CASES, STUDIES, model_of
from pictures import assert_legible, collection, diamonds, intervals, line, words
from scipy import special, stats

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
LABELS = ["<script>alert(1)</script>", "$x^$", "=1+1", "007", "A long label, " * 8, "Müller"]
QUANTILES = [0.5, 0.025, 0.975]


@pytest.fixture(scope="module")
def fit():
    table = jb.load_dataset("covid_hypertension").head(6).assign(study=LABELS)
    return jb.bcmixmeta(table, anchors="extremes", seed=1)


@pytest.fixture(scope="module")
def plain():
    return jb.metarandom("covid_hypertension", seed=1)


def short(case):
    return model_of(case).fit(seed=1, nr_iterations=200)


def limits(draws):
    return np.quantile(draws, QUANTILES, axis=(0, 1)).T


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_every_plot_of_every_model_is_legible_and_has_numbers(case):
    fit = short(case)
    for kind in plots.kinds_for(fit.spec):
        texts = [text.get_text() for text, _ in assert_legible(fit.plot(kind))]
        assert len(fit.plot_table(kind)) and "NOT CONVERGED" in " ".join(texts)
    assert plt.get_fignums() == []


def test_the_posterior_plot_draws_the_densities_of_the_draws(plain):
    ax = plain.plot("posterior").axes[0]
    for label, name in (("Pooled effect", "mu"), ("New study", "mu_new")):
        ratio, density = line(ax, label).T
        for x in np.quantile(plain.draws[name], [0.1, 0.5, 0.9]):
            below = np.log(ratio) <= x
            mass = np.trapezoid(density[below], np.log(ratio[below]))
            assert mass == pytest.approx(np.mean(plain.draws[name] < x), abs=0.03)


def test_the_predictive_plot_adds_each_studys_own_error(plain):
    table = plain.plot_table("predictive")
    new, se = plain.draws["mu_new"].reshape(-1, 1), table["seTE"].to_numpy()
    for name, share in zip(["median", "lower", "upper"], QUANTILES, strict=True):
        below = special.ndtr((table[name].to_numpy() - new) / se).mean(axis=0)
        assert below == pytest.approx(share, abs=5 * (share * (1 - share) / 2000) ** 0.5)
    ax = plain.plot("predictive").axes[0]
    expected = np.exp(table[["median", "lower", "upper"]].to_numpy())
    assert intervals(ax, "Expected")[:, :3] == pytest.approx(expected.clip(*ax.get_xlim()))
    inside = table[~table["outside"]]
    assert intervals(ax, "Reported")[:, 0] == pytest.approx(np.exp(inside["TE"]))


def test_the_funnel_has_the_studies_and_the_contours_of_significance(fit):
    ax, studies = fit.plot("funnel").axes[0], fit.studies()
    dots = collection(ax, "_studies")
    points = np.column_stack([np.exp(studies["TE"]), studies["seTE"]])
    assert np.asarray(dots.get_offsets()) == pytest.approx(points)
    assert list(dots.get_array()) == list(fit.draws["I"].mean(axis=(0, 1)))
    for label, z in (
        ("p above 0.10", 1.6449),
        ("p 0.05 to 0.10", 1.96),
        ("p 0.01 to 0.05", 2.5758),
    ):
        ratio, se = collection(ax, label).get_paths()[0].vertices.T
        assert abs(np.log(ratio)) == pytest.approx(z * se, abs=2e-4)
    ratio, se = line(ax, "95% of studies if τ = 0").T
    assert abs(np.log(ratio) - np.median(fit.draws["mu"])) == pytest.approx(1.96 * se, abs=1e-4)


def test_the_bias_plot_has_the_share_across_and_the_size_up(fit):
    ax = fit.plot("bias").axes[1]
    pairs = set(zip(fit.draws["p_bias"].ravel(), fit.draws["B"].ravel(), strict=True))
    points = set(map(tuple, np.asarray(ax.collections[0].get_offsets())))
    assert len(points) > 500 and points <= pairs


def test_the_heat_map_counts_shared_clusters(fit):
    table, figure = fit.plot_table("coclustering"), fit.plot("coclustering")
    order = [LABELS.index(label) if label in LABELS else 4 for label in table.index]
    clusters = fit.draws["cluster"][..., order]
    expected = (clusters[..., None] == clusters[..., None, :]).mean(axis=(0, 1))
    assert np.asarray(figure.axes[1].images[0].get_array()) == pytest.approx(expected)
    assert figure.axes[2].patches[0].get_data().values == pytest.approx(
        fit.draws["I"].mean(axis=(0, 1))[order]
    )


def test_the_prior_plot_has_the_prior_and_the_posterior():
    fit = jb.metarandom("no2", prior_tau=jb.HalfNormal(0.3), seed=1)
    x, prior = line(fit.plot("prior").axes[1], "Prior").T
    assert prior == pytest.approx(stats.halfnorm.pdf(x, scale=0.3))
    mu = fit.plot_table("prior").loc["mu"].dropna()
    mean = np.average(mu["value"], weights=mu["posterior"])
    assert mean == pytest.approx(fit.draws["mu"].mean(), abs=0.05 * fit.draws["mu"].std())


def test_the_chains_are_drawn_in_order(plain):
    for path, chain in zip(plain.plot("chains").axes[1].lines, plain.draws["tau"], strict=True):
        assert list(path.get_ydata()) == list(chain[path.get_xdata()])


def test_the_regression_line_is_the_intercept_plus_the_slope():
    fit = jb.metarandom(STUDIES, formula="~ dose", seed=1, nr_iterations=200)
    ax = fit.plot("regression").axes[0]
    dose, effect = ax.lines[0].get_xydata().T
    expected = limits(fit.draws["mu"][..., None] + fit.draws["gamma"] * dose)
    assert effect == pytest.approx(expected[:, 0])
    band = collection(ax, "Mean (95%)").get_paths()[0].vertices[:, 1]
    assert np.unique(band) == pytest.approx(np.sort(expected[:, 1:].ravel()))
    for figure in (ax.figure, jb.plot_data(STUDIES, "~ dose + design")):
        bubbles = figure.axes[0].collections[-1].get_offsets()
        assert np.asarray(bubbles) == pytest.approx(STUDIES[["dose", "TE"]].to_numpy())


def test_the_designs_are_their_means():
    fit = short("b3lmeta")
    ax = fit.plot("designs").axes[0]
    expected = limits(fit.draws["mu_design"])
    assert intervals(ax, "Design")[:, 0] == pytest.approx(expected[:, 0])
    assert diamonds(ax)[0] == pytest.approx(limits(fit.draws["mu"]))
    counts = fit.plot_table("designs")["studies"].to_dict()
    assert counts == {"RCT": 4, "cohort": 3, "case series": 3}


def test_the_arms_are_their_means():
    fit = short("armmeta")
    table, data = fit.plot_table("arms"), jb.load_dataset("amlodipine")
    for arm, mean in zip(("treat", "control"), fit.spec.with_role("arm_mean"), strict=True):
        assert table.loc[mean.description].loc["model"].to_numpy() == pytest.approx(
            limits(fit.draws[mean.name])
        )
        alone = table.loc[mean.description].loc["alone"]
        se = (
            np.median(fit.spec.pick(fit.draws, "patient_sd"), 0)
            / data[f"n_{arm}"].to_numpy() ** 0.5
        )
        assert (abs(alone["median"].to_numpy() - data[f"mean_{arm}"]) < 0.25 * se).all()
        assert (alone["upper"] - alone["lower"]).to_numpy() == pytest.approx(3.92 * se, rel=0.2)


def test_the_plots_of_baseline_risk():
    fit = model_of("hmr", link="logit").fit(seed=1, nr_iterations=200)
    pick = lambda role: fit.spec.pick(fit.draws, role)  # noqa: E731
    risk, ratio = line(fit.plot("baseline_risk").axes[0], "Mean effect").T
    gap = special.logit(risk)[:, None] - pick("mean_baseline")
    effects = pick("mean_link_effect") + pick("baseline_slope") * gap
    assert np.log(ratio) == pytest.approx(np.median(effects, axis=1))

    weight = fit.spec.with_role("weight")[0]
    found = intervals(fit.plot("weights").axes[0], weight.description)[:, 0]
    assert found == pytest.approx(np.median(pick("weight"), axis=0))

    expected = fit.effect("male").iloc[0]
    (point,) = collection(fit.plot("effect", subgroup="male").axes[0], "male = 1").get_offsets()
    assert list(point) == pytest.approx([expected["risk"], np.exp(expected["median"])], rel=1e-3)


@pytest.mark.parametrize("kind", ["forest", "coclustering", "predictive"])
def test_labels_stay_text_in_plots(kind, fit):
    image = io.StringIO()
    fit.plot(kind).savefig(image, format="svg")
    assert all(text in image.getvalue() for text in ("$x^$", "=1+1", "007", "&lt;script&gt;"))


def test_a_wrong_kind_or_option_lists_the_right_ones(fit):
    with pytest.raises(jb.InputError, match="It has forest, posterior, bias"):
        fit.plot("tau_trace")
    with pytest.raises(jb.InputError, match="It takes ax"):
        fit.plot("posterior", colour="red")


def status(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


def test_outputs_are_written_even_without_convergence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = "--save a.nc --report a.html --plot funnel=a.pdf --plot bias=a.svg"
    assert status(f"fit bcmeta bcg --nr-iterations 100 {outputs}") == 3
    assert status("plot forest a.nc --out a.png") == 0
    starts = [(tmp_path / f"a.{x}").read_bytes()[:4] for x in ("html", "pdf", "svg", "png")]
    assert starts == [b"<!do", b"%PDF", b"<?xm", b"\x89PNG"]
    assert "NOT CONVERGED" in " ".join(words(jb.load("a.nc").plot()))


@pytest.mark.parametrize(
    "outputs",
    ["--save in.csv", "--report no/r.html", "--plot forest=a.jpg", "--plot tau_trace=a.png"]
    + ["--save x --report x", "--plot forest=a.png --sort age", "--greyscale", "--report r.pdf"],
)
def test_outputs_are_checked_before_sampling(outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jb.Model, "fit", lambda _: pytest.fail("sampled"))
    jb.simulate(seed=1).to_csv("in.csv")
    assert status(f"fit bcmeta in.csv {outputs}") == 2


def test_groups_are_printed_on_the_reported_scale(tmp_path, capsys):
    table = pd.DataFrame({"group": ["a"] * 4 + ["b"] * 4, "seTE": 0.01})
    table.assign(TE=np.log([2] * 4 + [0.5] * 4)).to_csv(tmp_path / "in.csv", index=False)
    status(f"fit metarandom {tmp_path / 'in.csv'} --by group --measure OR --seed 1 --cores 1")
    printed = capsys.readouterr().out
    assert "odds ratio 2.00 (1.9" in printed and "odds ratio 0.500 (0.4" in printed
