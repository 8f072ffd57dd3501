"""Simulation-based calibration: a truth drawn from the prior has a uniform rank in the posterior.

The simulators here are written from the equations, and share no code with the models.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jarbes_py as jb

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning"),
]
N, K, REPLICATES, KEPT = 8, 3, 200, 19
SE, X = np.linspace(0.3, 0.9, N), np.array([3, 0, 1, 4, 2, 5, 1, 3.0])
LAB = np.array([0, 0, 0, 1, 2, 2, 3, 4])
MEAN = {"prior_mu": jb.Normal(0, 1), "prior_tau": jb.HalfNormal(0.5), "unit": 1}
BIAS = MEAN | {"anchors": {"0": False, "1": True}, "prior_p_bias": jb.Beta(2, 3)}
PROCESS = {"K": K, "prior_alpha": jb.Uniform(0.5, 2)}
SLOPE = {"formula": "~ x", "prior_gamma": jb.Normal(0, 0.3)}


def normal_effects(rng, slope=False):
    truth = {"mu": rng.normal(), "tau": abs(rng.normal(0, 0.5))}
    if slope:
        truth["gamma"] = rng.normal(0, 0.3, 1)
    truth["theta"] = rng.normal(truth["mu"] + truth.get("gamma", 0) * X, truth["tau"], N)
    return truth


def labels(rng, truth):
    """The two known labels are observations of p_bias."""
    truth["p_bias"] = rng.beta(2 + 1, 3 + 1)
    return np.r_[0, 1, rng.random(N - 2) < truth["p_bias"]]


def weights(rng, alpha):
    q = np.r_[rng.beta(1, alpha, K - 1), 1]
    return q * np.r_[1, np.cumprod(1 - q[:-1])]


def clusters(rng, truth):
    truth["alpha"] = rng.uniform(0.5, 2)
    found = rng.choice(K, N, p=weights(rng, truth["alpha"]))
    found[1] = 0
    return found


def metarandom(rng):
    truth = normal_effects(rng, slope=True)
    return truth, truth["theta"]


def bcmeta(rng):
    truth = normal_effects(rng, slope=True) | {"B": rng.uniform(0, 3)}
    biased = labels(rng, truth)
    sd = truth["tau"] / np.sqrt(np.where(biased, rng.beta(0.5, 1, N), 1))
    truth["theta"] = rng.normal(truth["mu"] + truth["gamma"] * X, sd)
    truth["theta_bias"] = truth["theta"] + biased * rng.normal(truth["B"], sd)
    return truth, truth["theta_bias"]


def bcmixmeta(rng):
    truth = normal_effects(rng, slope=True)
    truth |= {"B": rng.uniform(0, 3), "tau_beta": abs(rng.normal())}
    atoms = rng.normal(truth["B"], truth["tau_beta"], K)
    truth["theta_bias"] = truth["theta"] + labels(rng, truth) * atoms[clusters(rng, truth)]
    return truth, truth["theta_bias"]


def two_sided(rng):
    truth = normal_effects(rng) | {"B_left": rng.uniform(-3, 0), "B_right": rng.uniform(0, 3)}
    truth |= {"tau_beta": abs(rng.normal()), "alpha": rng.uniform(0.5, 2), "rho": rng.random()}
    while True:  # Keep the draws that give the known labels.
        truth |= {"p_bias": rng.beta(2, 3), "gamma_bias": rng.normal(0, 2.5, 1) / X.std(ddof=1)}
        odds = (
            truth["p_bias"] / (1 - truth["p_bias"]) * np.exp(truth["gamma_bias"] * (X - X.mean()))
        )
        biased = rng.random(N) < odds / (1 + odds)
        if biased[1] and not biased[0]:
            break
    left, right = (
        rng.choice(rng.normal(mean, truth["tau_beta"], K), N, p=weights(rng, truth["alpha"]))
        for mean in (truth["B_left"], truth["B_right"])
    )
    bias = np.where(rng.random(N) < truth["rho"], left, right)
    truth["theta_bias"] = truth["theta"] + biased * bias
    return truth, truth["theta_bias"]


def bcbnp(rng):
    truth = normal_effects(rng, slope=True)
    found = clusters(rng, truth)
    bias = rng.normal(rng.normal(1, 1.5, K)[found], rng.gamma(3, 1 / 1.5, K)[found] ** -0.5)
    truth["theta_bias"] = truth["theta"] + labels(rng, truth) * bias
    return truth, truth["theta_bias"]


def published(rng, truth, chance):
    """Studies are run again until one is published. `chance` gives its z, or None."""
    rows = []
    for mean, se in zip(truth["mu"] + truth["gamma"] * X, SE, strict=True):
        while (z := chance(rng.normal(mean, np.hypot(truth["tau"], se)) / se)) is None:
            pass
        rows.append(z * se)
    return truth, {"TE": rows, "seTE": SE}


def population(rng):
    return {name: x for name, x in normal_effects(rng, slope=True).items() if name != "theta"}


def selection(rng):
    omega = np.r_[1, np.sort(rng.random(3))[::-1]]
    return published(
        rng,
        population(rng) | {"omega": omega},
        lambda z: z if rng.random() < omega[np.sum(z < np.array([1.96, 1.645, 0]))] else None,
    )


def hacking(rng):
    h, w = rng.random(2)

    def chance(z):
        if 0 < z < 1.96 and rng.random() < h:
            return 1.96 + abs(rng.normal(0, 0.5))
        return z if z > 1.96 or rng.random() < w else None

    return published(rng, population(rng) | {"p_hacked": h, "p_published": w}, chance)


def small_study(rng):
    truth = normal_effects(rng, slope=True) | {"small_study_slope": abs(rng.normal(0, 1.5))}
    return truth, truth["theta"] + truth["small_study_slope"] * SE


def nested_effects(rng, slope=False):
    truth, share = normal_effects(rng, slope), rng.random()
    truth |= {"tau_row": truth["tau"] * share**0.5, "tau_study": truth["tau"] * (1 - share) ** 0.5}
    levels = rng.normal(truth["mu"], truth["tau_study"], LAB.max() + 1)
    truth["theta"] = rng.normal(levels[LAB] + truth.get("gamma", 0) * X, truth["tau_row"])
    return truth


def nested_and_rated(rng):
    truth = nested_effects(rng, slope=True)
    truth |= {"B": rng.normal(0.13, 0.2), "tau_beta": abs(rng.normal(0, 0.2))}
    bias = rng.normal(truth["B"], truth["tau_beta"], LAB.max() + 1)[LAB] * (LAB > 1)
    errors = SE * (0.4**0.5 * rng.normal(size=N)[LAB] + 0.6**0.5 * rng.normal(size=N))
    return truth, {"TE": truth["theta"] + bias + errors, "seTE": SE}


def odds_ratios(rng, theta):
    totals = np.array([1, 2, 3, 5, 8, 12, 2, 30])
    events = stats.nchypergeom_fisher.rvs(250, 50, totals, np.exp(theta), random_state=rng)
    return {
        "events_treat": events,
        "n_treat": 50,
        "events_control": totals - events,
        "n_control": 200,
    }


def nested_counts(rng):
    truth = nested_effects(rng)
    return truth, odds_ratios(rng, truth["theta"])


def nested_counts_with_slope(rng):
    truth = nested_effects(rng, slope=True)
    return truth, odds_ratios(rng, truth["theta"])


def biased_counts(rng):
    truth, effects = bcmixmeta(rng)
    return truth, odds_ratios(rng, effects)


UP = MEAN | SLOPE | {"direction": "positive"}
LABS = {"cluster": "lab", "sampling_correlation": 0.4, "ratings": "rob"}
ALL_CLUSTERS = BIAS | PROCESS | {"prior_tau_beta": jb.HalfNormal(1)}
SETTINGS = {
    metarandom: (jb.metarandom, MEAN | SLOPE),
    bcmeta: (jb.bcmeta, BIAS | SLOPE | {"prior_B": jb.Uniform(0, 3)}),
    bcmixmeta: (jb.bcmixmeta, ALL_CLUSTERS | SLOPE | {"prior_B": jb.Uniform(0, 3)}),
    two_sided: (
        jb.bcmixmeta,
        ALL_CLUSTERS | {"prior_B": jb.Uniform(-3, 3), "direction": "both", "bias_formula": "~ x"},
    ),
    selection: (jb.meta, UP | {"bias": "selection"}),
    hacking: (jb.meta, UP | {"bias": "hacking"}),
    small_study: (jb.meta, UP | {"bias": "small_study", "power": 1}),
    nested_and_rated: (jb.meta, UP | LABS | {"bias": "rated"}),
    nested_counts: (jb.metarandom, MEAN | {"cluster": "lab"}),
    nested_counts_with_slope: (jb.metarandom, MEAN | SLOPE | {"cluster": "lab"}),
    biased_counts: (jb.bcmixmeta, ALL_CLUSTERS | SLOPE | {"prior_B": jb.Uniform(0, 3)}),
    bcbnp: (
        jb.bcbnp,
        BIAS | PROCESS | SLOPE | {"prior_b": "Normal(1, 1.5)", "g_0": 3, "g_1": 1.5},
    ),
}


def uniformity(simulator, model, options, replicates):
    """For each quantity, the p-value of its ranks, and of their distance from the middle."""
    rng = np.random.default_rng(1)
    ranks = []
    for replicate in range(replicates):
        truth, effects = simulator(rng)
        columns = effects
        if not isinstance(effects, dict):
            columns = {"TE": rng.normal(effects, SE), "seTE": SE}
        table = pd.DataFrame({"study": list("01234567"), **columns})
        fit = model(
            table.assign(x=X, lab=LAB, rob=np.where(LAB > 1, "high", "low")),
            seed=replicate,
            nr_chains=1,
            nr_burnin=100,
            nr_iterations=100 + 50 * KEPT,
            nr_thin=50,
            **options,
        )
        row = {}
        for name, value in truth.items():
            below = np.ravel((fit.draws[name][0] < value).sum(axis=0))
            below = below[1:] if name == "omega" else below  # The first is always 1.
            row |= {f"{name}[{index}]": rank for index, rank in enumerate(below[:3])}
        ranks.append(row)
    spread = (pd.DataFrame(ranks) + rng.random((replicates, 1))) / (KEPT + 1)
    both = pd.concat([spread, abs(2 * spread - 1).add_suffix(" folded")], axis=1)
    return both.apply(lambda column: stats.kstest(column, "uniform").pvalue)


@pytest.mark.parametrize("simulator", SETTINGS, ids=lambda simulator: simulator.__name__)
def test_ranks_are_uniform(simulator):
    p = uniformity(simulator, *SETTINGS[simulator], REPLICATES)
    assert p.min() > 0.01 / len(p), p.sort_values().head()


def test_a_wrong_prior_is_noticed():
    wrong = MEAN | SLOPE | {"prior_tau": jb.HalfNormal(1.5)}
    p = uniformity(metarandom, jb.metarandom, wrong, REPLICATES)
    assert p.min() < 0.01 / len(p)


def test_dpmetareg_recovers_two_regression_lines():
    rng = np.random.default_rng(1)
    x, second = rng.uniform(0, 100, 40), np.arange(40) < 12
    theta = np.where(second, 4 - 0.01 * x, 0.02 * x)
    table = pd.DataFrame({"TE": rng.normal(theta, 0.15), "seTE": 0.15, "x": x})
    fit = jb.dpmetareg(table, formula="~ x", K=5, seed=1, nr_iterations=2500)
    summary = fit.summary(level=0.99)
    for name, value in {"gamma[x]": 0.7 * 0.02 - 0.3 * 0.01, "mu": 0.3 * 4}.items():
        assert summary.loc[name, "lower"] < value < summary.loc[name, "upper"]
    # Pooling within lines must beat the raw effects, whose error is 0.15.
    assert np.sqrt(np.mean((fit.studies()["theta"] - theta) ** 2)) < 0.1
    together = fit.coclustering().to_numpy()
    assert together[np.ix_(second, ~second)].mean() < 0.05 < together[np.ix_(second, second)].mean()
