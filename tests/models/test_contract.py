"""What every model promises."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cases import CASES, CROWDED, STUDIES, model_of
from scipy import integrate, stats
from support import disagreements

import jarbes_py as jb
from jarbes_py.models import MODELS
from jarbes_py.models.definition import STYLES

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


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("case", CASES)
def test_a_fit_is_whole_and_survives_saving(case, style, tmp_path):
    fit = model_of(case, style=style).fit(seed=1, nr_iterations=60, nr_adapt=50, nr_chains=2)
    n = len(fit.spec.studies.table)
    for parameter in fit.spec.parameters:
        sizes = [len(fit.spec.labels(dim)) for dim in parameter.dims]
        assert list(fit.draws[parameter.name].shape[2:]) == sizes
        assert np.isfinite(fit.draws[parameter.name]).all()
    (pointwise,) = fit.idata["log_likelihood"].data_vars.values()
    assert pointwise.sizes["study"] == n and np.isfinite(pointwise).all()
    assert "have not converged" in str(fit)
    assert len(fit.studies()) == n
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
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "data", "options"), TWO_STYLES, ids=[t[0] for t in TWO_STYLES])
def test_fast_agrees_with_textbook(name, data, options):
    model = getattr(jb, name)(data, sample=False, seed=1, **options)
    # Under default priors the textbook script needs far longer.
    thin = 25 if data is not STUDIES else 5
    fast = model.fit(nr_iterations=5000)
    textbook = model.fit(style="textbook", nr_iterations=6000 * thin, nr_thin=thin)
    assert fast.script != textbook.script
    assert disagreements(fast, textbook) == []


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
    model = jb.bcmeta(jb.simulate(150, 0, seed=3), seed=1, sample=False)
    stuck = model.fit(nr_iterations=1200).draws["p_bias"] > 0.3
    assert stuck.mean() > 0.05, "choose a seed at which one chain starts in the false mode"
    assert np.mean(model.fit().draws["p_bias"] > 0.3) < 0.005  # No study is biased.
