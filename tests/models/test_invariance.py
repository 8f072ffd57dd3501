"""Changes to the data that must not change the answer, and data at the edges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cases import CASES, STUDIES, model_of
from support import disagreements

import jarbes_py as jb

SHORT = {"seed": 1, "nr_iterations": 60, "nr_adapt": 50}
CORE = [jb.metarandom, jb.bcmeta, jb.bcmixmeta]
short_chains = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")


def rescaled(fit, factor):
    spreads = [p.name for p in fit.spec.parameters if p.name.startswith("tau")]
    locations = [p.name for p in fit.spec.parameters if p.is_effect] + ["B", "gamma", "gamma_new"]
    factors = dict.fromkeys(locations, factor) | dict.fromkeys(spreads, abs(factor))
    return replace(fit, draws={name: x * factors.get(name, 1) for name, x in fit.draws.items()})


def times(table, factor):
    return table.assign(TE=factor * table["TE"], seTE=abs(factor) * table["seTE"])


@pytest.mark.parametrize(
    ("model", "options"),
    [(jb.bcmeta, {}), (jb.bcmixmeta, {}), (jb.bcmixmeta, {"anchors": "extremes"})],
)
def test_negated_effects_give_the_negated_answer(model, options):
    covid = jb.load_dataset("covid_hypertension")
    fit, mirror = (model(times(covid, sign), seed=1, **options) for sign in (1, -1))
    assert (fit.spec.direction, mirror.spec.direction) == ("positive", "negative")
    assert fit.spec.anchors == mirror.spec.anchors
    assert disagreements(fit, rescaled(mirror, -1)) == []


@short_chains
@pytest.mark.parametrize("case", CASES)
def test_row_order_changes_nothing(case):
    model = model_of(case)
    studies = model.spec.all_studies
    shuffled = model.changed(replace(studies, table=studies.table.sample(frac=1, random_state=1)))
    one, other = model.fit(**SHORT), shuffled.fit(**SHORT)
    assert list(other.studies().index) == list(shuffled.spec.all_studies.table.index)
    pd.testing.assert_frame_equal(one.summary(), other.summary())
    pd.testing.assert_frame_equal(one.studies().sort_index(), other.studies().sort_index())


OF_EFFECTS = {
    "meta": {},
    "metarandom": {"formula": "~ dose"},
    "bcmeta": {},
    "bcmixmeta": {},
    "bcbnp": {},
    "bcdpmeta": {},
    "b3lmeta": {},
    "dpmeta": {},
    "dpmmeta": {},
    "dpmetareg": {"formula": "~ dose"},
}


@pytest.mark.parametrize(
    "name",
    [
        x if x in ("metarandom", "b3lmeta") else pytest.param(x, marks=pytest.mark.slow)
        for x in OF_EFFECTS
    ],
)
def test_a_multiple_of_a_table_gives_that_multiple_of_the_answer(name):
    model = getattr(jb, name)
    fit = model(STUDIES, seed=1, **OF_EFFECTS[name])
    names = [p.name for p in fit.spec.parameters if p.name not in ("cluster", "mu_mechanism")]
    for factor in (0.003, 7, 450):
        other = model(times(STUDIES, factor), seed=2, **OF_EFFECTS[name])
        assert disagreements(fit, rescaled(other, 1 / factor), names) == []


def test_arm_means_in_another_unit_give_the_answer_in_that_unit():
    table = jb.load_dataset("amlodipine").drop(columns=["TE", "seTE"])
    large = table.assign(
        **{x: table[x] * 450 ** (1 + x.startswith("var")) for x in table if x[:3] in ("mea", "var")}
    )
    for model in (jb.armmeta, jb.metarandom):
        fit, other = model(table, seed=1), model(large, seed=2)
        assert disagreements(fit, rescaled(other, 1 / 450), ["mu", "tau", "theta"]) == []


@pytest.mark.slow
def test_converged_fits_agree_on_the_limits_of_their_interval():
    table = pd.DataFrame({"TE": [0.5] * 6, "seTE": 0.2})
    fits = [jb.bcdpmeta(table, unit=1, seed=seed) for seed in range(4)]
    lower, upper = np.transpose([np.quantile(fit.draws["mu"], [0.025, 0.975]) for fit in fits])
    assert all(fit.converged for fit in fits)
    assert max(lower.std(ddof=1), upper.std(ddof=1)) < 2.5 * 0.04 * np.mean(upper - lower)


def test_the_rule_looks_at_limits_and_at_the_means_of_designs():
    fit = jb.b3lmeta(STUDIES, seed=1)
    assert fit.converged
    stuck = fit.draws["mu_design"] + np.arange(4)[:, None, None]
    assert (
        "mu_design" in replace(fit, draws=fit.draws | {"mu_design": stuck}).convergence.problems[0]
    )
    mu = np.random.default_rng(1).normal(size=(4, 1000))
    mu[:, ::40] += 30  # A second mode, with just the probability that lies beyond the limit.
    assert "limit of mu" in replace(fit, draws=fit.draws | {"mu": mu}).convergence.problems[0]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_extreme_units_give_the_same_answer(unit):
    fit, far = jb.bcmeta(STUDIES, seed=1), jb.bcmeta(times(STUDIES, unit), seed=2)
    assert disagreements(fit, rescaled(far, 1 / unit)) == []


@short_chains
@pytest.mark.parametrize("style", ["fast", "textbook"])
@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_same_draws_on_any_number_of_cores(case, style):
    model = model_of(case, style=style, seed=5, nr_iterations=40, nr_adapt=20)
    one, two = model.fit(cores=1), model.fit(cores=2)
    assert all(np.array_equal(one.draws[name], two.draws[name]) for name in one.draws)
    assert len({chain.tobytes() for chain in one.draws[one.spec.parameters[0].name]}) == 4


@short_chains
def test_a_drawn_seed_is_recorded():
    first = jb.bcmeta(STUDIES, nr_iterations=60)
    assert jb.bcmeta(STUDIES, nr_iterations=60, seed=first.seed).idata.identical(first.idata)
    assert jb.bcmeta(STUDIES, nr_iterations=60).seed != first.seed


@pytest.mark.parametrize("anchors", ["quartile", "extremes"])
@pytest.mark.parametrize("model", [jb.bcmeta, jb.bcmixmeta])
def test_identical_effects_give_that_effect(model, anchors):
    fit = model(pd.DataFrame({"TE": [0.4] * 8, "seTE": 0.2}), anchors=anchors, seed=1)
    mu = fit.summary().loc["mu"]
    assert fit.converged
    assert abs(mu["median"] - 0.4) < 5 * mu["mcse"] and mu["sd"] < 0.2


def test_of_tied_extremes_the_more_precise_is_the_anchor():
    table = pd.DataFrame({"TE": [0, 0, 1, 1.2, 3, 3], "seTE": [0.5, 0.4, 0.3, 0.3, 0.4, 0.5]})
    fit = jb.bcmeta(table.assign(study=list("abcdef")), anchors="extremes", seed=1)
    assert list(fit.studies()["anchor"]) == ["", "unbiased", "", "", "biased", ""]
    assert 0 < fit.summary().loc["mu", "median"] < 1.5


@pytest.mark.parametrize("model", CORE)
def test_a_study_with_a_huge_standard_error_changes_nothing(model):
    covid = jb.load_dataset("covid_hypertension")[["study", "TE", "seTE"]]
    covid.attrs = {}  # Neither table knows its measure, so the unit comes from the SEs.
    options = {} if model is jb.metarandom else {"anchors": "extremes"}
    more = pd.concat([covid, pd.DataFrame({"study": ["vague"], "TE": [9.0], "seTE": [1e6]})])
    fit, other = model(covid, seed=1, **options), model(more, seed=2, **options)
    assert (other.spec.anchors, other.spec.unit) == (fit.spec.anchors, fit.spec.unit)
    assert disagreements(fit, other, ["mu", "tau", "p_bias", "B"]) == []


def test_metarandom_works_from_one_study():
    fit = jb.metarandom(pd.DataFrame({"TE": [2.0], "seTE": [0.5]}), seed=1)
    assert fit.summary().loc["mu", "median"] == pytest.approx(2, abs=0.15)
    assert fit.draws["theta"].shape[2] == 1


@short_chains
@pytest.mark.parametrize("model", [jb.dpmeta, jb.bcdpmeta])
def test_precise_studies_that_disagree_do_not_underflow(model):
    table = pd.DataFrame({"TE": np.linspace(0, 5, 20), "seTE": 0.001})
    fit = model(table, K=6, seed=1, nr_iterations=200)
    assert 0 < fit.summary().loc["mu_new", "median"] < 5
