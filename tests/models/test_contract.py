"""What every model promises."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import CASES, CROWDED, LARGE, NESTED, RATES, SHARES, STUDIES, TRIALS, UP, model_of
from scipy import integrate, stats
from support import assert_mean, disagreements

import jarbes_py as jb
from jarbes_py.bugs.program import assemble
from jarbes_py.models import MODELS
from jarbes_py.models.biases import labels
from jarbes_py.models.definition import STYLES
from jarbes_py.sampling import Settings, stopping

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
GOLDEN = Path(__file__).with_name("golden")


def test_every_model_has_a_case():
    assert {name for name, _, _ in CASES.values()} == set(MODELS)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("case", CASES)
def test_scripts_are_as_reviewed(case, style):
    """After a deliberate change, run with UPDATE_GOLDEN=1 and read the difference."""
    script, golden = model_of(case, style=style).script, GOLDEN / f"{case}.{style}.bug"
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(script)
    assert script == golden.read_text()


def test_equations_are_as_reviewed():
    text = "".join(f"% {case}\n{model_of(case).equations()}\n" for case in CASES)
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / "equations.tex").write_text(text)
    assert text == (GOLDEN / "equations.tex").read_text()


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.bug")), ids=lambda path: path.stem)
def test_scripts_have_no_litter(path):
    litter = r"(?<![\w.\]])1 \*|/ 1(?![\d.])|[^<][+-] (0(?![\d.])|-)|[1-9]\d{8}|# \(\d+\)$"
    assert re.findall(litter, path.read_text(), re.M) == []


def test_a_start_that_no_node_takes_is_an_error():
    script = "model { y ~ dnorm(mu, 1)\n mu ~ dnorm(0, 1) }"
    for start in ({"mu": 0, "nu": 1}, {}):
        program = assemble(script, "textbook", {"y": 1, "x": 2}, ["mu"], lambda _, x=start: x)
        with pytest.raises(LookupError):
            program.start(None)
    assert program.data == {"y": 1}


def test_a_model_without_a_fast_script_does_not_claim_one():
    assert model_of("armmeta-unrelated").fit(nr_iterations=60).run.style == "textbook"


def test_a_fit_defines_its_model_once(monkeypatch):
    calls, build = [], labels.choose_anchors
    monkeypatch.setattr(labels, "choose_anchors", lambda *x: calls.append(x) or build(*x))
    jb.bcmixmeta(STUDIES, nr_iterations=60)
    assert len(calls) == 1


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("case", CASES)
def test_a_fit_is_whole_and_survives_saving(case, style, tmp_path):
    fit = model_of(case, style=style).fit(seed=1, nr_iterations=60, nr_adapt=50, nr_chains=2)
    n = len(fit.spec.labels(fit.spec.observation_dim))
    for parameter in fit.spec.parameters:
        sizes = [len(fit.spec.labels(dim)) for dim in parameter.dims]
        assert list(fit.draws[parameter.name].shape[2:]) == sizes
        assert np.isfinite(fit.draws[parameter.name]).all()
    (pointwise,) = fit.idata["log_likelihood"].data_vars.values()
    assert pointwise.shape[2] == n and np.isfinite(pointwise).all()
    assert "have not converged" in str(fit)
    assert len(fit.studies()) == len(fit.spec.all_studies.table)
    fit.save(tmp_path / "fit.nc")
    assert str(jb.load(tmp_path / "fit.nc")) == str(fit)


# Priors unlike the defaults, and firm enough that the textbook script mixes.
MEAN = {"prior_mu": jb.Normal(0.8, 0.5), "prior_tau": jb.LogNormal(-0.7, 0.4)}
SHARE = {"prior_p_bias": jb.Beta(3, 5)}
BIAS = MEAN | SHARE | {"prior_B": jb.Normal(2, 1)}
CLUSTERS = {"K": 4, "prior_alpha": jb.Uniform(0.3, 3)}
MIX = BIAS | CLUSTERS | {"prior_tau_beta": jb.Uniform(0.4, 1.5)}
BASE = CLUSTERS | {"prior_mu_base": jb.Logistic(1, 0.5), "prior_tau_base": jb.GammaPrecision(4, 6)}
WITHIN = BASE | {"prior_sigma": jb.LogNormal(-0.7, 0.4)}
KNOWN = {"Simulated 1": False, "Simulated 2": True, "Simulated 3": True}
DOSE = {"formula": "~ dose"}
LABS = {"cluster": "lab"}
BY_ARM = {"cluster": "centre", "subgroups": "arm"}  # The arm differs within a centre.
NEAR = MEAN | {"prior_mu": jb.Normal(-0.5, 0.7)}
TWO_STYLES = [
    ("metarandom", "covid_hypertension", {}),
    ("metarandom", STUDIES, MEAN | {"formula": "~ dose + design", "unit": 10}),
    ("bcmeta", "covid_hypertension", {"anchors": "extremes"}),
    ("bcmeta", "covid_hypertension", {}),
    ("bcmeta", STUDIES, BIAS | DOSE | {"prior_nu": jb.Gamma(6, 4), "unit": 0.1}),
    ("bcmixmeta", "covid_hypertension", {"anchors": "extremes"}),
    ("bcmixmeta", "covid_hypertension", {}),
    ("bcmixmeta", STUDIES, MIX | {"anchors": KNOWN, "unit": 10}),
    (
        "bcmixmeta",
        STUDIES,
        MIX | DOSE | {"bias_formula": "~ dose", "prior_gamma": "Normal(0, 0.1)"},
    ),
    (
        "bcmixmeta",
        STUDIES,
        MIX | {"direction": "both", "anchors": "extremes", "prior_B": jb.Uniform(-3, 4)},
    ),
    (
        "bcbnp",
        STUDIES,
        MEAN | SHARE | CLUSTERS | DOSE | {"anchors": "extremes", "prior_b": jb.Normal(1, 2)},
    ),
    ("bcdpmeta", STUDIES, BIAS | CLUSTERS | {"anchors": "extremes", "K": 6, "unit": 10}),
    ("b3lmeta", STUDIES, {"prior_tau_within": jb.HalfNormal(1), "prior_mu": jb.Normal(0, 1)}),
    ("dpmeta", STUDIES, BASE | {"K": 6, "unit": 10}),
    ("dpmmeta", STUDIES, WITHIN),
    ("dpmetareg", STUDIES, WITHIN | DOSE | {"prior_tau_gamma": jb.LogNormal(-1, 0.3)}),
    ("metarandom", TRIALS, NEAR | {"subgroups": "arm"}),
    ("meta", TRIALS, NEAR | {"bias": "hacking", "direction": "negative", "measure": "RR"}),
    ("metarandom", TRIALS, NEAR | {"measure": "RR", "cluster": "centre"}),
    ("metarandom", TRIALS.assign(centre=list("aabcbdcd")), NEAR | BY_ARM),
    ("metarandom", RATES.assign(centre=list("aaabbbcc")), NEAR | BY_ARM | DOSE),
    ("bcmixmeta", RATES, MIX | NEAR | BY_ARM | {"prior_B": jb.Normal(-1, 1)}),
    ("meta", RATES, NEAR | BY_ARM | {"bias": "small_study", "direction": "negative", "power": 1}),
    ("bcmeta", RATES, NEAR | SHARE | BY_ARM | {"prior_B": jb.Normal(-1, 0.7)}),
    ("bcmeta", RATES, NEAR | SHARE | DOSE | {"prior_B": jb.Normal(-1, 0.7)}),
    ("bcmeta", RATES, NEAR | SHARE | DOSE | {"prior_B": jb.Normal(-1, 0.7), "nu": 1}),
    ("metarandom", LARGE, NEAR | {"measure": "RR"}),
    (
        "bcmeta",
        pd.concat([TRIALS] * 3),
        NEAR | SHARE | {"prior_B": "Normal(-1, 0.7)", "cluster": False},
    ),
    ("bcmixmeta", TRIALS, MIX | NEAR | {"prior_B": jb.Normal(-1, 1), "cluster": "centre"}),
    ("bcmeta", LARGE, NEAR | SHARE | DOSE | {"prior_B": "Normal(-1, 0.7)", "cluster": "centre"}),
    ("dpmmeta", SHARES, WITHIN | {"measure": "PLO", "prior_mu_base": jb.Normal(-3, 1)}),
    ("b3lmeta", TRIALS, {"design": "arm", "prior_tau_within": jb.LogNormal(-0.7, 0.4)}),
    ("metarandom", NESTED, MEAN | DOSE | LABS | {"sampling_correlation": 0.6}),
    ("bcmeta", NESTED, BIAS | LABS | {"ratings": "rob"}),
    ("bcmixmeta", NESTED, MIX | LABS | {"ratings": "rob", "bias_formula": "~ dose"}),
    ("meta", NESTED, MEAN | UP | LABS | DOSE | {"bias": "selection"}),
    ("meta", TRIALS, NEAR | {"bias": "hacking", "direction": "negative"}),
    ("meta", TRIALS, NEAR | {"bias": "small_study", "direction": "negative", "power": 1}),
    ("meta", NESTED, MEAN | UP | LABS | {"bias": "rated", "ratings": "rob"}),
    ("meta", STUDIES, MEAN),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "data", "options"), TWO_STYLES, ids=[t[0] for t in TWO_STYLES])
def test_fast_agrees_with_textbook(name, data, options):
    model = getattr(jb, name)(data, sample=False, seed=1, **options)
    # Under default priors the textbook script needs far longer.
    thin = 25 if isinstance(data, str) else 5
    fast = model.fit(nr_iterations=5000)
    textbook = model.fit(style="textbook", nr_iterations=6000 * thin, nr_thin=thin)
    assert fast.script != textbook.script
    names = [p.name for p in fast.spec.parameters if p.name not in ("cluster", "mu_mechanism")]
    assert disagreements(fast, textbook, names) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [("bcmixmeta", MIX | {"K": 6}), ("bcdpmeta", BIAS | {"K": 8}), ("dpmeta", BASE | {"K": 8})],
)
def test_clusters_that_are_sampled_directly_agree_with_textbook(name, options):
    studies = CROWDED if name == "bcmixmeta" else jb.simulate(14, [2, 0, 2], seed=2)
    model = getattr(jb, name)(studies, sample=False, seed=1, **options)
    assert "_centre_scaled" in model.script
    textbook = model.fit(style="textbook", nr_iterations=60_000, nr_thin=15)
    # Textbook chains never try a precise study in a distant class, so labels are left out.
    names = [p.name for p in model.spec.parameters if p.name not in ("I", "cluster")]
    assert disagreements(model.fit(nr_iterations=5000), textbook, names) == []


def test_the_comparison_notices_a_wrong_model():
    right = jb.bcmeta(STUDIES, seed=1, **BIAS)
    wrong = jb.bcmeta(STUDIES, seed=2, **BIAS | {"prior_tau": jb.LogNormal(-0.5, 0.4)})
    assert any("tau" in line for line in disagreements(right, wrong))
    unshrunk = replace(right, draws=right.draws | {"theta": right.draws["theta_bias"]})
    assert any("theta[" in line for line in disagreements(right, unshrunk))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("nu", [0.2, 0.5, 3])
def test_bcmeta_log_likelihood_integrates_over_quality(style, nu):
    fit = jb.bcmeta(STUDIES, anchors="extremes", nu=nu, style=style, seed=1, nr_iterations=40)
    mu, tau, p, b = (fit.draws[name][1, 3] for name in ("mu", "tau", "p_bias", "B"))
    for label, y, se in fit.spec.studies.table[["TE", "seTE"]].itertuples():

        def given(v, y=y, se=se):
            return stats.norm.pdf(y, mu + b, np.sqrt(se**2 + 2 * tau**2 / v ** (1 / nu)))

        biased = integrate.quad(given, 0, 1, points=[0.01, 0.1])[0]
        share = fit.spec.anchors.get(label, p)
        expected = (1 - share) * stats.norm.pdf(y, mu, np.hypot(se, tau)) + share * biased
        found = fit.idata["log_likelihood"]["TE"].sel(chain=1, draw=3, study=label)
        assert float(found) == pytest.approx(np.log(expected), abs=0.01)


@pytest.mark.slow
def test_bcmeta_agrees_with_quadrature_where_outliers_make_several_modes():
    y, se = np.r_[np.exp(0.7 * stats.norm.ppf(np.linspace(0.03, 0.97, 27))), 6, 7, 8.5], 0.25
    fit = jb.bcmeta(pd.DataFrame({"TE": y, "seTE": se}), unit=1, seed=1, nr_iterations=4000)
    assert "slash" in fit.script
    middles = (np.arange(60) + 0.5) / 60
    mu, biased_mean = np.linspace(-0.5, 2.5, 61), np.linspace(-1, 10, 111)
    tau, p = 0.5 * np.tan(np.pi / 2 * middles)[:, None, None], middles**2  # Flat in their priors.
    unbiased = stats.norm.pdf(y, mu[:, None], np.hypot(se, tau))
    sds = np.sqrt(se**2 + 2 * (tau[..., None] / middles**2) ** 2)
    biased = stats.norm.pdf(y[:, None], biased_mean[:, None, None], sds) @ (middles / 30)
    biased[..., fit.spec.studies.table.index.isin(fit.spec.anchors)] = 0
    posterior = np.array(
        [((1 - x) * unbiased[:, :, None] + x * biased[:, None]).prod(-1).sum((0, 2)) for x in p]
    )
    posterior /= posterior.sum()
    assert_mean(fit.draws["p_bias"] > 0.25, posterior[30:].sum())
    assert_mean(fit.draws["mu"], posterior.sum(axis=0) @ mu)


def test_bcmeta_finds_outliers_among_studies_of_almost_no_error():
    y = np.r_[1 + 0.2 * stats.norm.ppf(np.linspace(0.03, 0.97, 37)), 6, 7, 8.5]
    fit = jb.bcmeta(pd.DataFrame({"TE": y, "seTE": 1e-12}), unit=1, seed=1)
    assert (fit.draws["I"].mean(axis=(0, 1)) > 0.5).tolist() == (y > 5).tolist()


def test_without_bias_between_clusters_bcmixmeta_has_two_normal_classes():
    fit = jb.bcmixmeta(STUDIES, prior_tau_beta=jb.Fixed(0), seed=1, nr_iterations=40)
    mu, tau, p, b = (fit.draws[name][0, 5] for name in ("mu", "tau", "p_bias", "B"))
    y, sd = STUDIES["TE"], np.hypot(STUDIES["seTE"], tau)
    share = np.where(fit.studies()["anchor"] == "unbiased", 0, p)
    expected = (1 - share) * stats.norm.pdf(y, mu, sd) + share * stats.norm.pdf(y, mu + b, sd)
    assert fit.idata["log_likelihood"]["TE"][0, 5].to_numpy() == pytest.approx(np.log(expected))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bcmeta", {"prior_B": jb.Normal(0, 1e6)}),
        ("bcmixmeta", {"prior_B": jb.Normal(0, 1e6)}),
        ("metarandom", DOSE | {"prior_tau": jb.Fixed(1000), "prior_gamma": jb.Logistic(0, 1000)}),
        ("b3lmeta", {"prior_tau_between": jb.Fixed(1000)}),
        ("dpmmeta", {"prior_tau_base": jb.Fixed(100)}),
    ],
)
def test_untuned_steps_cover_a_posterior_that_priors_make_wide(name, options):
    assert getattr(jb, name)(STUDIES, seed=1, nr_iterations=4000, **options).converged


def test_a_chain_that_is_slow_to_leave_a_false_mode_does_not_count():
    spec, rng, calls = model_of("metarandom").spec, np.random.default_rng(1), []

    def more(length, thin):
        draws = {name: rng.normal(size=(4, length)) for name in ("mu", "tau", "mu_new")}
        draws["mu"][0, :700] += 0 if calls else 20
        calls.append(length)
        return draws

    kept = stopping.enough_draws(more, lambda _: spec, Settings(), None, work=1)
    assert kept.dropped == 1000 and kept.draws["mu"].max() < 10
