"""Each model's log-likelihood, by value, against densities written from its equations."""

import numpy as np
import pandas as pd
import pytest
from cases import COUNTS, HUGE, LARGE, NESTED, RATES, SHARES, STUDIES, TRIALS, UP
from scipy import integrate, stats
from scipy.special import expit

import jarbes_py as jb

Y, SE, DOSE = (STUDIES[name].to_numpy() for name in ("TE", "seTE", "dose"))
X = DOSE - DOSE.mean()
W, ATOMS, SDS = np.array([[0.5, 0.3, 0.2], [0.7, 2.5, 1.6], [0.3, 0.6, 0.2]])
ANCHORS = {"anchors": {"Simulated 1": False}, "K": 3}
SHARE = np.r_[0, np.full(9, 0.3)]


def value(model, data, options, **draw):
    structure = model(data, sample=False, style="textbook", **options).definition.structure
    return structure.log_likelihood({name: np.array([x], float) for name, x in draw.items()})[0]


def normal(mean, sd, y=Y):
    return stats.norm.pdf(y, mean, np.hypot(SE, sd))


def mixture(weights, means, sds):
    return sum(w * normal(m, s) for w, m, s in zip(weights, means, sds, strict=True))


def close(density, **tolerance):
    return pytest.approx(np.log(density), **tolerance)


def test_metarandom():
    found = value(
        jb.metarandom, STUDIES, {"formula": "~ dose"}, mu_average=1, tau=0.4, gamma=[0.02]
    )
    assert found == close(normal(1 + 0.02 * X, 0.4))


def test_b3lmeta():
    design = STUDIES["design"].factorize(sort=True)[0]
    found = value(jb.b3lmeta, STUDIES, {}, mu=9, mu_design=ATOMS, tau_within=SDS)
    assert found == close(normal(ATOMS[design], SDS[design]))


def test_dirichlet_process_models():
    shared = {"a": ATOMS, "w": W, "mu": 9}
    assert value(jb.dpmeta, STUDIES, {"K": 3}, **shared) == close(mixture(W, ATOMS, 0 * SDS))
    assert value(jb.dpmmeta, STUDIES, {"K": 3}, sigma=SDS, **shared) == close(
        mixture(W, ATOMS, SDS)
    )
    slopes, shared = np.array([0.2, -0.1, 0]), shared | {"sigma": SDS, "mu_average": 9}
    found = value(jb.dpmetareg, STUDIES, {"K": 3, "formula": "~ dose"}, slope_1=slopes, **shared)
    means = [a + slope * X / round(X.std(), 1) for a, slope in zip(ATOMS, slopes, strict=True)]
    assert found == close(mixture(W, means, SDS))


def test_clustered_biases():
    shared = {"mu": 1, "tau": 0.4, "p_bias": 0.3, "b": ATOMS, "w": W}
    expected = (1 - SHARE) * normal(1, 0.4) + SHARE * mixture(W, 1 + ATOMS, [0.4] * 3)
    assert value(jb.bcmixmeta, STUDIES, ANCHORS, **shared) == close(expected)
    share = SHARE * np.exp(0.05 * X) / (1 - SHARE + SHARE * np.exp(0.05 * X))
    expected = (1 - share) * normal(1, 0.4) + share * mixture(W, 1 + ATOMS, np.hypot(0.4, SDS))
    options, more = ANCHORS | {"bias_formula": "~ dose"}, {"sigma_bias": SDS, "gamma_bias": [0.05]}
    assert value(jb.bcbnp, STUDIES, options, **shared, **more) == close(expected)


def test_bcdpmeta():
    draw = {"a_unbiased": ATOMS, "a_biased": ATOMS + 1.5, "w_unbiased": W, "w_biased": W[::-1]}
    found = value(jb.bcdpmeta, STUDIES, ANCHORS, mu=1, tau=2, B=1, p_bias=0.3, **draw)
    biased = mixture(W[::-1], ATOMS + 1.5, [0] * 3)
    assert found == close((1 - SHARE) * mixture(W, ATOMS, [0] * 3) + SHARE * biased)


def test_armmeta():
    table, sigma = jb.load_dataset("amlodipine"), np.linspace(0.3, 0.6, 8)
    found = value(jb.armmeta, table, {}, mu_treat=0.2, mu_control=0.1, tau=0.1, sigma=sigma)
    expected = 1
    for arm, mean in (("treat", 0.2), ("control", 0.1)):
        n = table[f"n_{arm}"].to_numpy()
        expected *= stats.norm.pdf(table[f"mean_{arm}"], mean, np.sqrt(0.01 + sigma**2 / n))
        expected *= stats.chi2.pdf(table[f"var_{arm}"], n - 1, scale=sigma**2 / (n - 1))
    assert found == close(expected)


@pytest.mark.parametrize("rho", [0, 0.6])
def test_nested_effects(rho):
    options = {"cluster": "lab", "sampling_correlation": rho, "formula": "~ dose"}
    found = value(
        jb.metarandom, NESTED, options, mu_average=1, gamma=[0.02], tau_study=0.5, tau_row=0.3
    )
    covariance = 0.25 + rho * np.outer(SE, SE) + np.diag(0.09 + (1 - rho) * SE**2)
    expected = [
        stats.multivariate_normal.pdf(Y[rows], 1 + 0.02 * X[rows], covariance[np.ix_(rows, rows)])
        for rows in NESTED.groupby("lab").indices.values()
    ]
    assert found == close(expected)


def test_the_new_kinds_of_bias():
    shared, bias = {"mu": 0.8, "tau": 0.4}, {"B": 1.5, "tau_beta": 0.3}
    at_risk, typical = (NESTED["rob"] != "low").to_numpy(), np.median(SE)
    found = value(jb.meta, NESTED, UP | {"bias": "rated", "ratings": "rob"}, **shared, **bias)
    assert found == close(np.where(at_risk, normal(2.3, 0.5), normal(0.8, 0.4)))
    share = np.where(np.sort(Y)[2] == Y, 0, 0.3)
    found = value(jb.meta, STUDIES, UP | {"bias": "mixture"}, p_bias=0.3, **shared, **bias)
    assert found == close((1 - share) * normal(0.8, 0.4) + share * normal(2.3, 0.5))
    options = {"bias": "small_study", "direction": "negative", "power": 2}
    found = value(jb.meta, STUDIES, options, small_study_slope=0.7, **shared)
    assert found == close(normal(0.8 - 0.7 * SE**2 / typical, 0.4))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", ["selection", "hacking"])
def test_selection_and_hacking_give_the_density_of_what_is_published(kind, sign):
    mu, tau, omega, hacked, kept = 0.2, 0.3, np.array([1, 0.7, 0.3, 0.1]), 0.6, 0.25

    def published(y, se):
        z, honest = y / se, stats.norm(mu, np.hypot(se, tau))
        if kind == "selection":
            return honest.pdf(y) * omega[np.sum(z < np.array([1.96, 1.645, 0]))]
        if z < 1.96:
            return honest.pdf(y) * kept * (1 - hacked * (z > 0))
        promising = honest.cdf(1.96 * se) - honest.cdf(0)
        return honest.pdf(y) + hacked * promising * stats.halfnorm.pdf(y, 1.96 * se, 0.5 * se)

    y, se = np.array([-0.2, 0.3, 0.45, 0.5, 1.4]), np.array([0.3, 0.4, 0.25, 0.2, 0.3])
    totals = [
        integrate.quad(published, -4, 4, (s,), points=[0, 1.645 * s, 1.96 * s])[0] for s in se
    ]
    table = STUDIES[:5].assign(TE=sign * y, seTE=se)
    options = {"bias": kind, "direction": "positive" if sign > 0 else "negative"}
    draw = {"omega": omega, "p_hacked": hacked, "p_published": kept}
    found = value(jb.meta, table, options, mu=sign * mu, tau=tau, **draw)
    assert found == close(np.array(list(map(published, y, se, strict=True))) / totals, abs=1e-6)


THETA = np.linspace(-12, 8, 801)
EVENTFUL = TRIALS.query("events_treat + events_control > 0")


def chances_of_counts(measure, table=EVENTFUL):
    """By study and value of THETA."""
    counts = table[["events_treat", "n_treat", "events_control", "n_control"]].to_numpy(int)
    ratio = np.exp(THETA)
    for a, n_1, c, n_2 in counts:
        if measure == "OR":
            yield stats.nchypergeom_fisher.pmf(a, n_1 + n_2, n_1, a + c, ratio)
        elif measure == "IRR":
            yield stats.binom.pmf(a, a + c, ratio * n_1 / (ratio * n_1 + n_2))
        elif measure == "PLO":
            yield stats.binom.pmf(a, n_1, expit(THETA))
        else:
            risk = np.exp(np.arange(-22, 0, 0.04))[:, None]
            treated = stats.binom.pmf(a, n_1, np.minimum(risk * ratio, 1))
            yield 0.04 * np.sum(treated * stats.binom.pmf(c, n_2, risk), axis=0)


def averaged(chances, mean, sd):
    return np.trapezoid(chances * stats.norm.pdf(THETA, np.reshape(mean, (-1, 1)), sd), THETA)


@pytest.mark.parametrize(
    ("measure", "data", "mu"),
    [("OR", TRIALS, -0.6), ("RR", TRIALS, -0.6), ("IRR", RATES, -0.6), ("PLO", SHARES, -3.5)],
)
def test_counts(measure, data, mu):
    chances = np.array([*chances_of_counts(measure, TRIALS if measure == "PLO" else EVENTFUL)])
    for tau in (0.15, 0.6, 1.5):
        found = value(jb.metarandom, data, {"measure": measure}, mu=mu, tau=tau)
        assert found == close(averaged(chances, mu, tau), abs=0.01)  # The stated bound.


@pytest.mark.parametrize(
    ("data", "cluster"),
    [(LARGE, False), (HUGE, False), (HUGE, "centre")],
    ids=["some", "all", "nested"],
)
def test_counts_whose_likelihood_is_nearly_normal(data, cluster):
    data = data.query("events_treat + events_control > 0")
    a, n_1, c, n_2 = (data[[name]].to_numpy() for name in COUNTS)
    theta = np.log((a + 0.5) / (c + 0.5)) + np.sqrt(1 / (a + 0.5) + 1 / (c + 0.5)) * 2 * THETA
    chances = stats.binom.pmf(a, a + c, expit(theta))
    theta -= np.log(n_1 / n_2)
    levels = np.linspace(-5, 4, 91) if cluster else np.array([-0.5])
    densities = stats.norm.pdf(theta, levels[:, None, None], 0.7)
    by_row = pd.DataFrame(np.trapezoid(chances * densities, theta).T)
    expected = by_row[0]
    if cluster:
        by_study = by_row.groupby(data[cluster].to_numpy()).prod()
        expected = np.trapezoid(by_study * stats.norm.pdf(levels, -0.5, 0.6), levels)
    rates = data.rename(columns={"n_treat": "time_treat", "n_control": "time_control"})
    draw = {"mu": -0.5, "tau": 0.7, "tau_row": 0.7, "tau_study": 0.6}
    assert value(jb.metarandom, rates, {"cluster": cluster}, **draw) == close(expected, abs=0.01)


@pytest.mark.parametrize(
    ("centres", "slope", "tau_row", "tau_study"),
    [
        ("aabccde", 0, 0.35, 0.6),
        ("aabccde", 0.1, 0.35, 0.6),
        # In the rest the dose differs within a centre, which needs another method.
        ("aabccdd", 0.1, 0.35, 0.6),
        ("abbcdee", -0.3, 0.05, 0.2),
        ("aaabbbb", -0.3, 0.05, 0.2),
        ("aaabbbb", 0.5, 1.2, 0.9),
    ],
)
def test_nested_counts(centres, slope, tau_row, tau_study):
    chances, table = np.array([*chances_of_counts("OR")]), EVENTFUL.assign(centre=list(centres))
    explained = slope * (table["dose"] - table["dose"].mean()).to_numpy()
    levels = -0.5 + tau_study * np.linspace(-5, 5, 61)
    by_row = np.array([averaged(chances, level + explained, tau_row) for level in levels])
    prior = stats.norm.pdf(levels, -0.5, tau_study)
    expected = [
        np.trapezoid(by_row[:, rows].prod(axis=1) * prior, levels)
        for rows in table.groupby("centre").indices.values()
    ]
    options = {"cluster": "centre", "formula": "~ dose" if slope else None}
    draw = {"gamma": [slope], "tau_study": tau_study, "tau_row": tau_row}
    found = value(jb.metarandom, table, options, mu=-0.5, mu_average=-0.5, **draw)
    assert found == close(expected, abs=0.01)
