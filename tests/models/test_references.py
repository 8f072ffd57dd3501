"""Agreement with long independent runs, with R's jarbes, and with the paper."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import MANY, assert_matches, assert_mean, reference

import jarbes_py as jb

CORE = reference("core")["cases"]
FROM_R = [
    case for case in reference("r_jarbes")["cases"] if case["model"] not in ("metarisk", "hmr")
]
INFORMATIVE = {
    "stemcells": {"a_0": 1.51, "a_1": 1.17, "B_lower": 0, "B_upper": 15},
    "covid_hypertension": {"a_0": 8.6, "a_1": 1.97, "B_lower": 0, "B_upper": 15},
}


@cache
def fitted(model, path, **arguments):
    return getattr(jb, model)(path, seed=1, **dict(sorted(arguments.items())))


def source(file, request):
    """A bundled data set needs no shared folder."""
    name = file.removesuffix(".csv")
    return (
        name if name in jb.datasets().index else request.getfixturevalue("shared") / "data" / file
    )


def name_of(case):
    return "-".join([case["model"], case["data"], *map(str, case["arguments"].values())])


@pytest.mark.parametrize("case", CORE, ids=name_of)
def test_core_models_agree_with_long_runs(case, request):
    arguments = {"unit": case["unit"]} | case["arguments"]
    fit = fitted(case["model"], source(case["data"], request), **arguments)
    assert fit.converged
    assert_matches(fit, case["parameters"])
    if "anchors" in case:
        assert fit.spec.direction == case["direction"]
        expected = {label: word == "biased" for word, label in case["anchors"].items() if label}
        assert fit.spec.anchors == expected
        for row, (label, p) in enumerate(case["p_biased"].items()):
            assert fit.studies().index[row] == label
            # The reference has three decimals, and the error of its own run.
            error = np.sqrt(p * (1 - p) / case["ess"]) + 0.0003
            assert_mean(fit.draws["I"][..., row], p, error, MANY, label)


@pytest.mark.slow
@pytest.mark.parametrize("case", FROM_R, ids=name_of)
def test_models_of_effects_agree_with_r(case, request):
    arguments = {"unit": 1, "likelihood": "normal"} | case["arguments"]
    fit = fitted(case["model"], source(case["data"], request), **arguments)
    assert fit.converged
    assert_matches(fit, case["parameters"])


@pytest.mark.parametrize("data", INFORMATIVE)
@pytest.mark.parametrize("setting", ["metarandom", "bcmeta", "bcmixmeta", "bcmixmeta_informative"])
def test_the_figures_of_verde_and_rosner_section_4(data, setting, request):
    model, _, informative = setting.partition("_")
    arguments = {} if model == "metarandom" else {"anchors": "extremes"}
    arguments |= INFORMATIVE[data] if informative else {}
    fit = fitted(model, source(f"{data}.csv", request), unit=1, **arguments)
    printed = reference("paper")[data][setting]
    mean, lower, upper = printed.get("OR") or printed["mu"]
    draws = np.exp(fit.draws["mu"]) if "OR" in printed else fit.draws["mu"]
    # The paper's own chains were worth a few hundred draws.
    paper_ess = 200
    assert_mean(draws, mean, draws.std() / np.sqrt(paper_ess))
    for limit, tail in ((lower, 0.025), (upper, 0.975)):
        assert_mean(draws < limit, tail, np.sqrt(0.025 * 0.975 / paper_ess))
    for label, p in printed.get("p_biased", {}).items():
        row = fit.spec.labels("study").index(label)
        assert_mean(fit.draws["I"][..., row], p, np.sqrt(p * (1 - p) / paper_ess))


def quadrature(y, se, x, prior):
    """The posterior means of the coefficients, of tau and of theta, under flat priors on them."""
    taus = prior.quantile((np.arange(20_000) + 0.5) / 20_000)
    w = 1 / (se**2 + taus[:, None] ** 2)
    information = np.einsum("ti,ij,ik->tjk", w, x, x)
    beta = np.linalg.solve(information, ((w * y) @ x)[..., None])[..., 0]
    gap = y - beta @ x.T
    log_p = 0.5 * (np.log(w).sum(1) - np.linalg.slogdet(information)[1] - (w * gap**2).sum(1))
    p = np.exp(log_p - log_p.max())
    p /= p.sum()
    return p @ beta, p @ taus, p @ (y - se**2 * w * gap)


@pytest.mark.parametrize(
    "prior",
    [
        jb.HalfCauchy(0.5),
        jb.HalfT(0.2, 4),
        jb.HalfNormal(0.3),
        jb.Uniform(0.1, 0.5),
        jb.LogNormal(-1, 0.4),
        jb.DuMouchel(0.2),
        jb.GammaPrecision(3, 0.4),
        jb.Fixed(0.3),
    ],
    ids=str,
)
@pytest.mark.parametrize("style", ["fast", "textbook"])
def test_metarandom_agrees_with_quadrature(prior, style):
    bcg = jb.load_dataset("bcg")
    x = np.column_stack([np.ones(len(bcg)), bcg["latitude"], bcg["year"]])
    beta, tau, theta = quadrature(bcg["TE"].to_numpy(), bcg["seTE"].to_numpy(), x, prior)
    fit = jb.metarandom(bcg, formula="~ latitude + year", prior_tau=prior, style=style, seed=1)
    assert_mean(fit.draws["mu"], beta[0])
    assert_mean(fit.draws["tau"], tau, error=1e-6)
    for column in range(2):
        assert_mean(fit.draws["gamma"][..., column], beta[1 + column])
    for row in range(len(bcg)):
        assert_mean(fit.draws["theta"][..., row], theta[row], sigmas=MANY)


def test_the_common_effect_model_gives_the_weighted_mean():
    bcg = jb.load_dataset("bcg")
    fit = jb.metarandom(bcg, prior_tau=jb.Fixed(0), seed=1)
    assert_mean(fit.draws["mu"], np.average(bcg["TE"], weights=bcg["seTE"] ** -2))
    assert np.array_equal(fit.draws["theta"][..., 0], fit.draws["mu"])


def test_bcmeta_weighs_separate_modes_as_quadrature_does():
    """One low, precise study: either it is ordinary, or nearly all the others are biased."""
    y, se = np.r_[-0.6, np.linspace(0, 0.7, 13)], np.r_[0.1, np.full(13, 0.06)]
    priors = {
        "prior_mu": jb.Normal(0, 1),
        "prior_B": jb.Normal(0.5, 1),
        "prior_tau": jb.HalfNormal(0.3),
    }
    fit = jb.bcmeta(pd.DataFrame({"TE": y, "seTE": se}), anchors="extremes", seed=1, **priors)

    means, taus = np.linspace(-1.6, 1.6, 65), np.geomspace(0.004, 1.2, 30)
    shares, v = (np.arange(40) + 0.5) / 40, (np.arange(200) + 0.5) / 200
    gaps = (y - means[:, None])[:, None]
    unbiased = stats.norm.pdf(gaps, 0, np.hypot(se, taus[:, None]))
    wide = np.sqrt(se[:, None] ** 2 + 2 * (taus[:, None, None] / v) ** 2)
    biased = stats.norm.pdf(gaps[..., None], 0, wide).mean(axis=-1)
    posterior = np.zeros((len(means), len(shares)))
    for column, p in enumerate(shares):
        terms = [
            (1 - p) * unbiased[:, None, :, i] * (i < 13) + p * biased[None, :, :, i] * (i > 0)
            for i in range(14)
        ]
        over_tau = np.prod(terms, axis=0) @ (stats.norm.pdf(taus, 0, 0.3) * taus)
        over_b = (over_tau * stats.norm.pdf(means - means[:, None], 0.5, 1)).sum(axis=1)
        posterior[:, column] = over_b * stats.norm.pdf(means) / np.sqrt(p)
    posterior /= posterior.sum()
    assert fit.converged and 0.1 < posterior[:, 20:].sum() < 0.9
    assert_mean(fit.draws["p_bias"] > 0.5, posterior[:, 20:].sum())
    assert_mean(fit.draws["mu"], posterior.sum(axis=1) @ means)
