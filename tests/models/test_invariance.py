"""Changes to the data that must not change the answer, and data at the edges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cases import CASES, STUDIES, model_of
from support import disagreements

import jarbes_py as jb

SHORT = {"seed": 1, "nr_iterations": 60, "nr_adapt": 50}
LOCATIONS = ["mu", "mu_new", "theta", "theta_bias", "B"]
CORE = [jb.metarandom, jb.bcmeta, jb.bcmixmeta]
short_chains = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")


def rescaled(fit, factor):
    factors = dict.fromkeys(LOCATIONS, factor) | dict.fromkeys(["tau", "tau_beta"], abs(factor))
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
    studies = model.spec.studies
    shuffled = model.changed(replace(studies, table=studies.table.sample(frac=1, random_state=1)))
    one, other = model.fit(**SHORT), shuffled.fit(**SHORT)
    assert list(other.studies().index) == list(shuffled.spec.studies.table.index)
    pd.testing.assert_frame_equal(one.summary(), other.summary())
    pd.testing.assert_frame_equal(one.studies().sort_index(), other.studies().sort_index())


@pytest.mark.slow
@pytest.mark.parametrize("model", CORE)
def test_stem_cells_times_100_give_100_times_the_answer(model, shared):
    stem = jb.read_studies(shared / "data" / "stemcells.csv")
    fit, large = model(stem, seed=1), model(times(stem, 100), seed=2)
    assert large.spec.unit == 100
    assert disagreements(fit, rescaled(large, 1 / 100)) == []


@pytest.mark.slow
@pytest.mark.parametrize("factor", [0.001, 0.004, 0.013, 0.015, 0.3, 2.5, 3, 27, 260, 1000])
@pytest.mark.parametrize("model", [jb.bcmeta, jb.bcmixmeta])
def test_no_factor_cuts_off_the_bias_or_changes_the_conclusion(model, factor, shared):
    stem = jb.read_studies(shared / "data" / "stemcells.csv")
    fit = model(times(stem, factor), anchors="extremes", seed=1)
    summary = fit.summary()[["median", "lower", "upper"]] / factor
    assert fit.converged
    # Unscaled, B is about 6.5 (0.3 to 11), and mu 1.6 (-1 to 3.2) against 2.9 uncorrected.
    assert fit.spec.priors["B"].upper / factor > 11.2
    assert 4 < summary.loc["B", "median"] < 9
    assert summary.loc["mu", "lower"] < 1 < summary.loc["mu", "median"] < 2.5


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_extreme_units_give_the_same_answer(unit):
    fit, far = jb.bcmeta(STUDIES, seed=1), jb.bcmeta(times(STUDIES, unit), unit=unit, seed=2)
    assert disagreements(fit, rescaled(far, 1 / unit)) == []


@short_chains
@pytest.mark.parametrize("style", ["fast", "textbook"])
@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_same_draws_on_any_number_of_cores(case, style):
    model = model_of(case, style=style, seed=5, nr_iterations=200, nr_adapt=50)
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
    options = {} if model is jb.metarandom else {"anchors": "extremes"}
    more = pd.concat([covid, pd.DataFrame({"study": ["vague"], "TE": [9.0], "seTE": [1e6]})])
    fit, other = model(covid, seed=1, **options), model(more, seed=2, **options)
    assert other.spec.anchors == fit.spec.anchors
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
