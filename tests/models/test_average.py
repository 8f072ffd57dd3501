"""The kinds of bias and their average, against independent sums over their priors."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from cases import NESTED, SHARES, STUDIES
from scipy import stats
from scipy.special import ndtr
from support import FEW, assert_mean, disagreements

import jarbes_py as jb
from jarbes_py.probability.importance import weighted_points

Y = np.array([0.92, 0.61, 0.55, 0.35, 0.48, 0.12, 0.2, 1.6])
SE = np.array([0.42, 0.29, 0.25, 0.2, 0.22, 0.1, 0.14, 0.3])
AT_RISK = np.array([1, 1, 0, 1, 1, 0, 0, 1])
TABLE = pd.DataFrame({"TE": Y, "seTE": SE, "rob": np.where(AT_RISK, "high", "low")})
U = stats.qmc.Sobol(5, seed=1).random(2**17).T[:, :, None]
MU, TAU = stats.t.ppf(U[0], 3, 0, 0.6), stats.t.ppf((1 + U[1]) / 2, 5, 0, 0.3)
SD = np.hypot(SE, TAU)


def normal(y, mean, sd):
    return np.exp(-0.5 * ((y - mean) / sd) ** 2) / sd


def selection(y, omega, cuts):
    passes = [0, *(ndtr((MU - cut * SE) / SD) for cut in cuts), 1]
    total = sum(w * (passes[j + 1] - passes[j]) for j, w in enumerate(omega))
    band = np.sum(y[:, None] / SE[:, None] < cuts, axis=1)
    return normal(y, MU, SD) * np.hstack(np.broadcast_arrays(*omega))[:, band] / total


def hacking(y, h, w):
    z, significant = y / SE, ndtr((MU - 1.96 * SE) / SD)
    promising = ndtr(MU / SD) - significant
    pile = 2 * normal(y, 1.96 * SE, 0.5 * SE) * (z > 1.96)
    honest = normal(y, MU, SD) * np.where(z > 1.96, 1, np.where(z > 0, w * (1 - h), w))
    return (honest + h * promising * pile) / (1 - (1 - w) * (1 - significant - h * promising))


def mixture(y, share):
    share = share * (y != np.sort(y)[2])
    biased = normal(y, MU + 5 * U[3], np.hypot(SD, 0.25 * np.tan(np.pi / 2 * U[4])))
    return (1 - share) * normal(y, MU, SD) + share * biased


def rated(y):
    size, spread = stats.norm.ppf(U[2], 0.13, 0.2), stats.halfnorm.ppf(U[3], 0, 0.2)
    return normal(y, MU + AT_RISK * size, np.hypot(SD, AT_RISK * spread))


def beta(k, a, b):
    return stats.beta.ppf(U[k], a, b)


def peese(y):
    return normal(y, MU + stats.halfnorm.ppf(U[2], 0, 1.5) * SE**2 / np.median(SE), SD)


ALONE = {
    "selection": lambda y: selection(y, [1, *np.sort(U[2:], axis=0)[::-1]], [1.96, 1.645, 0]),
    "hacking": lambda y: hacking(y, U[2], U[3]),
    "small_study": peese,
    "mixture": lambda y: mixture(y, U[2] ** 2),
    "rated": rated,
}


@pytest.mark.parametrize("kind", ALONE)
def test_each_kind_agrees_with_quadrature(kind):
    weight = ALONE[kind](Y).prod(axis=1)
    weight /= weight.sum()
    options = {"ratings": "rob"} if kind == "rated" else {"power": 2}
    fit = jb.meta(TABLE, bias=kind, direction="positive", unit=1, seed=1, **options)
    for name, values in (("mu", MU[:, 0]), ("tau", TAU[:, 0])):
        mean = weight @ values
        assert_mean(fit.draws[name], mean, np.linalg.norm(weight * (values - mean)), what=name)


@pytest.fixture(scope="module")
def fit():
    return jb.meta(TABLE, unit=1, seed=1)


def test_the_weights_and_the_average_agree_with_quadrature(fit):
    first, hacked, kept = beta(2, 3, 12), beta(2, 3, 2), beta(3, 2, 2)
    omega, share, slope = (
        [1, first, first * beta(3, 1, 0.7)],
        beta(2, 2, 8),
        stats.gamma.ppf(U[2], 8) / 5,
    )
    kinds = {
        "none": (0.25, lambda y: normal(y, MU, SD)),
        "mixture": (0.3, lambda y: mixture(y, share)),
        "selection": (0.25, lambda y: selection(y, omega, [1.96, 0])),
        "hacking": (0.16, lambda y: hacking(y, hacked, kept)),
        "small_study": (0.04, lambda y: normal(y, MU + slope * SE, SD)),
    }
    weights = np.array(
        [
            [prior * density(sign * Y).prod(axis=1) for sign in (1, -1)]
            for prior, density in kinds.values()
        ]
    )
    weights /= weights.sum()
    table, errors = fit.mechanisms(), np.linalg.norm(weights.sum(axis=1), axis=1)
    assert list(table.index) == list(kinds) and table["prior"].sum() == pytest.approx(1)
    gaps = abs(table["probability"] - weights.sum(axis=(1, 2)))
    assert (gaps < FEW * np.hypot(table["error"], errors)).all()
    mu = np.array([MU[:, 0], -MU[:, 0]])
    mean = np.sum(weights * mu)
    assert_mean(fit.draws["mu"], mean, np.linalg.norm(weights.sum(axis=0) * (mu - mean)))
    below = np.sum(weights[0] * (mu < table.loc["none", "median"])) / weights[0].sum()
    assert below == pytest.approx(0.5, abs=FEW * 0.5 / np.sqrt(400))


def test_two_seeds_agree_within_their_stated_error(fit):
    one, other = fit.mechanisms(), jb.meta(TABLE, unit=1, seed=2).mechanisms()
    gaps = abs(one["probability"] - other["probability"])
    assert (gaps > 0).all() and (gaps < FEW * np.hypot(one["error"], other["error"])).all()


def test_weighing_goes_on_until_uneven_weights_have_averaged_out(fit, monkeypatch):
    def uneven(target, proposal, n, rng):
        points, log_weights = weighted_points(target, proposal, n, rng)
        return points, log_weights + np.log(rng.gamma(0.01, 100, n) + 1e-300)  # Their mean is 1.

    monkeypatch.setattr("jarbes_py.workflows.average.weighted_points", uneven)
    one, other = fit.mechanisms(), jb.meta(TABLE, unit=1, seed=2).mechanisms()
    gaps = abs(one["probability"] - other["probability"])
    assert other["error"].max() < 0.015
    assert (gaps < FEW * np.hypot(one["error"], other["error"])).all()


def test_draws_come_from_the_members_in_proportion_and_none_twice(fit):
    shares = np.bincount(fit.draws["mechanism_index"].ravel()) / fit.draws["mu"].size
    assert shares == pytest.approx(fit.mechanisms()["probability"].to_numpy(), abs=0.004)
    assert len(np.unique(fit.draws["mu"])) == fit.draws["mu"].size


def test_an_average_is_an_ordinary_fit(fit, tmp_path):
    again = jb.load(fit.save(tmp_path / "fit.nc"))
    pd.testing.assert_frame_equal(again.mechanisms(), fit.mechanisms())
    assert list(again.members) == list(fit.mechanisms().index)
    member = again.members["selection"]
    assert member.spec.direction == "positive" and member.script in fit.script
    assert member.changed().priors == member.priors
    with pytest.raises(jb.InputError, match="members"):
        fit.model.edit(member.textbook)
    others = {"meta": fit, "plain": jb.metarandom(TABLE, seed=1)}
    table = jb.compare(others).table
    assert table["elpd_diff"].to_numpy() == pytest.approx(
        table["elpd_loo"] - table["elpd_loo"].max()
    )
    assert sorted(table["diff_se"] > 0) == [False, True]


@pytest.mark.slow
def test_an_average_can_be_refitted(fit):
    variants, without = fit.sensitivity().table, fit.leave_one_out().table
    assert variants["converged"].all() and without["converged"].all() and len(without) == 9
    assert variants.loc["No correction", "median"] > variants.loc["As fitted", "median"]


@pytest.mark.parametrize("likelihood", ["auto", "normal"])
@pytest.mark.parametrize("trials", [15, 16])
def test_magnesium_leaves_room_for_what_isis_4_found(trials, likelihood):
    fit = jb.meta(jb.load_dataset("magnesium")[:trials], likelihood=likelihood, seed=1)
    lower, upper = np.exp(np.quantile(fit.draws["mu"], [0.025, 0.975]))
    assert fit.converged and lower < 1.06 < upper


def kinds_of(data, **options):
    return jb.meta(data, sample=False, **options).spec.biases


def test_the_kinds_are_those_that_apply():
    assert kinds_of(SHARES, measure="PLO") == ("mixture", "small_study")
    assert "mixture" not in kinds_of(STUDIES[:4])
    assert "rated" in kinds_of(NESTED, ratings="rob")
    assert kinds_of(STUDIES, bias="selection, parametric") == ("selection", "parametric")
    spec = jb.bcmeta(NESTED, ratings="rob", sample=False).spec
    assert set(spec.anchors) == set(NESTED.query("rob == 'low'")["study"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bias": "publication"}, "some of none, mixture"),
        ({"bias": "rated"}, "ratings="),
        ({"bias": {"none": 1, "selection": 0}}, "above 0"),
        ({"cuts": "often"}, "values of z"),
        ({"power": 3}, "PET"),
    ],
)
def test_bad_options_get_a_clear_error(options, message):
    with pytest.raises(jb.InputError, match=message):
        kinds_of(STUDIES, **options)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("jags"), reason="needs the JAGS program")
def test_an_exported_average_runs_and_reads_back(fit, tmp_path):
    folder = fit.export(tmp_path / "out", nr_iterations=11_000, nr_thin=5)
    for member in (path for path in folder.iterdir() if path.is_dir()):
        subprocess.run(["jags", "run.jags"], cwd=member, check=True, capture_output=True)
    again = jb.read_draws(folder)
    assert disagreements(fit, again, ["mu", "tau", "theta", "I"]) == []
    assert np.isfinite(again.log_likelihood()).all()
    with pytest.raises(jb.InputError, match="overwrite"):
        fit.export(folder)


def test_sparse_counts_are_not_explained_by_an_absurd_effect_and_total_selection():
    events = np.array([(1, 0)] * 6 + [(0, 1)] * 3 + [(1, 1)] * 3)
    table = pd.DataFrame(events, columns=["events_treat", "events_control"])
    fit = jb.meta(table.assign(n_treat=120, n_control=120), seed=1)
    assert fit.converged and np.ptp(np.quantile(fit.draws["mu"], [0.025, 0.975])) < 3


def test_single_events_in_a_small_arm_are_not_taken_for_hacked_results():
    # With no effect, one in five single events falls in the treated arm, and then has z = 2.
    treated = np.array([1] * 4 + [0] * 7)
    table = pd.DataFrame({"events_treat": treated, "events_control": 1 - treated})
    fit = jb.meta(table.assign(n_treat=50, n_control=200), seed=1)
    chances = fit.mechanisms()
    assert fit.converged and np.ptp(np.quantile(fit.draws["mu"], [0.025, 0.975])) < 3
    assert (chances["probability"] < 2 * chances["prior"]).all()


@pytest.mark.parametrize("kind", ["selection", "hacking"])
@pytest.mark.parametrize(("events", "controls"), [(1, 4), (2, 4), (5, 1), (12, 2), (60, 1)])
def test_the_chances_of_all_published_counts_sum_to_nearly_one(kind, events, controls):
    treated = np.arange(events + 1)
    table = pd.DataFrame({"events_treat": treated, "events_control": events - treated})
    table = table.assign(n_treat=500, n_control=500 * controls)
    model = jb.meta(table, bias=kind, direction="positive", sample=False).definition
    values = {"mu": 0.0, "tau": 0.1, "p_hacked": 0.6, "p_published": 0.3}
    draws = {name: np.array([x]) for name, x in values.items()}
    draws["omega"] = np.array([[1, 0.5, 0.3, 0.1]])
    # The logistic curve stands for the score test's distribution only roughly.
    assert np.exp(model.structure.log_likelihood(draws)).sum() == pytest.approx(1, abs=0.15)
