"""What the forest plot says: its rows, its numbers and its options."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pictures import collection, diamonds, intervals, words

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.cli import main
from jarbes_py.plots.options import ForestOptions
from jarbes_py.plots.review import Review
from jarbes_py.studies import load_studies

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
TRIALS = pd.DataFrame(
    {
        "study": ["Trial 10", "Trial 2", "Empty", "Trial 1", "Zero", "Large"],
        "events_treat": [4, 12, 0, 9, 0, 1100],
        "n_treat": [40, 100, 25, 60, 30, 12000],
        "events_control": [8, 10, 0, 15, 3, 1300],
        "n_control": [40, 100, 25, 60, 30, 12000],
        "age": ["adults", "children"] * 3,
        "dose": [2.5, 10, 1, 5, np.nan, 7.25],
        "blinding": ["low", "high", "low", "some concerns", "high", "low"],
    }
)
LIMITS = ["TE", "lower", "upper"]


@pytest.fixture(scope="module")
def classical():
    return jb.classical(TRIALS, "MH", subgroups="age")


@pytest.fixture(scope="module")
def biased():
    return jb.bcmixmeta("covid_hypertension", anchors="extremes", seed=1, nr_iterations=300)


def test_a_row_holds_the_reviews_own_numbers(classical):
    table = classical.plot_table(extra="dose", risk_of_bias="blinding", arms=("Drug", "Placebo"))
    assert table.loc["Trial 10"].iloc[-8:-2].to_dict() == {
        "Dose": "2.50",
        "Drug: Events": "4",
        "Drug: Total": "40",
        "Placebo: Events": "8",
        "Placebo: Total": "40",
        # (4/36) / (8/32), times exp(±1.96 sqrt(1/4 + 1/36 + 1/8 + 1/32))
        "Odds ratio [95% CI]": "0.44 [0.12, 1.62]",
    }
    assert table.loc["Empty", "Odds ratio [95% CI]"] == "Not estimable"
    assert list(table.loc["Pooled", ["Drug: Events", "Placebo: Total"]]) == ["1,125", "12,255"]
    assert list(table.loc["Subtotal", "Drug: Events"]) == ["4", "1,121"]
    assert "".join(table["Risk of bias"]) == "++−−?+"
    assert list(table["row"][:5]) == ["subgroup", "study", "study", "study", "subtotal"]


def test_arm_means_are_shown_with_their_sds():
    first = jb.load_dataset("amlodipine").iloc[0]
    row = jb.classical("amlodipine").plot_table().iloc[0]
    shown = row[["Control: Mean", "Control: SD", "Control: Total"]].str.replace("−", "-")
    expected = first["mean_control"], first["var_control"] ** 0.5, first["n_control"]
    assert list(shown.astype(float)) == pytest.approx(expected, abs=6e-4)


def test_the_table_is_exactly_what_is_drawn(classical):
    options = {"sort": "-effect", "extra": ["dose"], "risk_of_bias": "blinding", "xlim": (0.2, 2)}
    table, figure = classical.plot_table(**options), classical.plot(**options)
    ax, drawn = figure.axes[0], table[table["row"] != "note"]
    by_height = pd.DataFrame([(t.get_position()[1], t.get_text()) for t in ax.texts])
    rows = by_height[by_height[0] > 1].groupby(0)[1].agg(list)
    rows = [" ".join(row) for row in rows if row[0] in drawn.index]
    cells = drawn.loc[:, "Dose":]
    assert rows == [" ".join([label, *filter(None, row)]) for label, row in cells.iterrows()]

    studies = np.exp(table.loc[table["row"] == "study", LIMITS].dropna().to_numpy())
    studies[:, 1:] = studies[:, 1:].clip(0.2, 2)
    assert intervals(ax, "Reported")[:, :3] == pytest.approx(studies)
    totals = table.loc[table["row"].isin(["subtotal", "pooled"]), LIMITS].to_numpy()
    assert diamonds(ax) == pytest.approx(np.exp(totals))
    parts = [part.pooled for part in classical.by_subgroup.values()]
    assert totals == pytest.approx(np.array([*parts, classical.pooled]))
    assert table.index[-1] in words(figure) and "subgroup differences" in table.index[-1]


def test_intervals_beyond_the_axis_end_in_arrows(classical):
    ax = classical.plot(xlim=(0.2, 2), ticks=[0.2, 1, 1.5]).axes[0]
    arrows = {line.get_marker(): list(line.get_xdata()) for line in ax.lines[::-1]}
    # Trial 10 and Zero reach below 0.2; Trial 2 and Zero above 2.
    assert arrows["<"] == [0.2, 0.2] and arrows[">"] == [2, 2]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.2", "1", "1.5"]


def test_favours_stand_on_their_sides_of_no_effect(classical):
    ax = classical.plot(favours=("drug", "Favours placebo")).axes[0]
    boxes = {text.get_text(): text.get_window_extent() for text in ax.texts}
    null = ax.transData.transform((1, 0))[0]
    assert boxes["← Favours drug"].x1 < null < boxes["Favours placebo →"].x0


@pytest.mark.parametrize(
    ("sort", "order"),
    [
        ("effect", ["Zero", "Trial 10", "Trial 1", "Large", "Trial 2", "Empty"]),
        ("-dose", ["Trial 2", "Large", "Trial 1", "Trial 10", "Empty", "Zero"]),
        ("study", ["Empty", "Large", "Trial 1", "Trial 2", "Trial 10", "Zero"]),
        ("-weight", ["Large", "Trial 1", "Trial 2", "Trial 10", "Zero", "Empty"]),
    ],
)
def test_sorting(sort, order):
    assert list(jb.classical(TRIALS, "MH").plot_table(sort=sort).index[:6]) == order


def test_a_bias_model_draws_its_draws_as_ratios_on_the_users_axes(biased):
    _, ax = plt.subplots()
    assert biased.plot("forest", ax=ax) is ax.figure and ax.get_xscale() == "log"
    plt.close("all")
    for label, name in (("without bias", "theta"), ("with bias", "theta_bias")):
        expected = np.exp(np.quantile(biased.draws[name], [0.5, 0.025, 0.975], axis=(0, 1))).T
        found = intervals(ax, f"Model estimate, {label}")[:, :3]
        assert found == pytest.approx(expected.clip(*ax.get_xlim()))
    assert diamonds(ax)[0] == pytest.approx(
        np.exp(np.quantile(biased.draws["mu"], [0.5, 0.025, 0.975]))
    )
    table = biased.plot_table()
    pd.testing.assert_frame_equal(table.iloc[:18][list(biased.studies())], biased.studies(), False)
    assert table.loc["Prediction interval", "upper"] == np.quantile(biased.draws["mu_new"], 0.975)
    assert "weight" not in table and table.loc["Xiang et al. 2020", "P(bias)"] == "1 assumed"
    assert "orrected" not in " ".join(words(biased.plot()))
    assert not biased.plot_table(estimates=False).filter(like="theta").size


def test_bayesian_weights_give_the_posterior_mean():
    fit = jb.metarandom("bcg", seed=1)
    rows, mu = fit.plot_table().query("row == 'study'"), fit.summary().loc["mu"]
    assert rows["weight"].sum() == pytest.approx(100)
    assert rows["TE"] @ rows["weight"] / 100 == pytest.approx(mu["mean"], abs=4 * mu["mcse"])
    areas = collection(fit.plot().axes[0], "Reported").get_sizes()
    assert np.corrcoef(areas, rows["weight"])[0, 1] > 0.999
    tau = np.median(fit.draws["tau"])
    assert f"τ (log risk ratio) = {tau:.3f} [" in fit.plot_table().index[-1]


def test_a_study_with_several_effects_has_one_row():
    studies = load_studies(pd.DataFrame({"study": list("abc"), "TE": [0, 1, 5], "seTE": [1, 2, 1]}))
    review = Review(studies, nesting={"a": "A", "b": "A", "c": "C"}, sampling_correlation=0.5)
    table = plots.review_table(review)
    # Weights 0.8 and 0.2: the variance is 0.8² + 0.4² + 2 × 0.5 × 0.8 × 0.4.
    assert table[["TE", "seTE"]].to_numpy() == pytest.approx(np.array([[0.2, 1.12**0.5], [5, 1]]))
    assert table["Effects"].to_dict() == {"A": "2", "C": "1"}
    assert list(plots.review_table(review, each_effect=True).index) == list("abc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colour": "red"}, "It takes ax, favours"),
        ({"favours": "ab"}, "two names"),
        ({"sort": "year"}, "Choose 'effect'"),
        ({"extra": ["year"]}, "not a column"),
        ({"xlim": (-1, 1)}, "that the odds ratio can take"),
        ({"xlim": (2, 1)}, "a lower and a higher"),
        ({"xlim": (1, 2), "ticks": [5]}, "within xlim"),
        ({"width": 7}, "millimetres"),
        ({"height": "tall"}, "millimetres"),
        ({"risk_of_bias": "age"}, "not a rating"),
    ],
)
def test_a_wrong_option_says_what_is_right(classical, options, message):
    with pytest.raises(jb.InputError, match=message):
        classical.plot(**options)


OPTIONS = {
    "favours": (("drug", "no drug"), ["--favours", "drug", "no drug"]),
    "sort": ("-dose", ["--sort=-dose"]),
    "extra": (["dose", "age"], ["--extra", "dose", "--extra", "age"]),
    "arms": (("A", "B"), ["--arms", "A", "B"]),
    "data": (False, ["--no-data"]),
    "estimates": (False, ["--no-estimates"]),
    "risk_of_bias": ("blinding", ["--risk-of-bias", "blinding"]),
    "marks": (True, ["--marks"]),
    "each_effect": (True, ["--each-effect"]),
    "xlim": ((0.1, 10), ["--xlim", "0.1", "10"]),
    "ticks": ([0.5, 1, 4], ["--ticks", "0.5,1,4"]),
    "width": (170, ["--width", "170"]),
    "height": (200, ["--height", "200"]),
    "stripes": (False, ["--no-stripes"]),
    "greyscale": (True, ["--greyscale"]),
}


def test_every_option_works_from_each_command(classical, tmp_path, monkeypatch, capsys):
    assert list(OPTIONS) == ForestOptions.names()
    monkeypatch.chdir(tmp_path)
    TRIALS.to_csv("in.csv", index=False)
    options = {name: value for name, (value, _) in OPTIONS.items()}

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *(word for _, typed in OPTIONS.values() for word in typed)])
        assert stop.value.code == 0

    def expected(result):
        image = io.BytesIO()
        result.plot(**options).savefig(image, format="svg")
        return image.getvalue()

    run("classical in.csv --method MH --subgroups age --plot forest=c.svg")
    run("fit metarandom in.csv --seed 1 --save f.nc --keep-columns all --plot forest=f.svg")
    run("plot forest f.nc --out p.svg")
    fit = jb.load("f.nc")
    found = [(tmp_path / f"{name}.svg").read_bytes() for name in "cfp"]
    assert found == [expected(classical), expected(fit), expected(fit)]
    capsys.readouterr()
    run("plot forest f.nc")
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)
    assert printed["TE"].to_numpy() == pytest.approx(fit.plot_table(**options)["TE"], nan_ok=True)


def test_a_narrow_pooled_interval_is_not_rounded_to_nothing():
    studies = load_studies(pd.DataFrame({"TE": [0.1, 0, -0.1], "seTE": 0.1}))
    table = plots.review_table(Review(studies, np.array([-0.0004, -0.0046, 0.0038])))
    assert table.loc["Pooled", "Effect [95% CI]"] == "0.000 [−0.005, 0.004]"
