"""What the fast scripts integrate out, redrawn at fixed parameters and set against its moments."""

import numpy as np
import pytest
from cases import NESTED, STUDIES, UP
from scipy import stats
from support import MANY, assert_mean

import jarbes_py as jb
from jarbes_py.models.landscape import landscape_of

Y, SE = STUDIES["TE"].to_numpy(), STUDIES["seTE"].to_numpy()


def structure(model, data, **options):
    return model(data, sample=False, style="textbook", **options).definition.structure


def redrawn(model, **fixed):
    draws = {name: np.full(8000, value) for name, value in fixed.items()}
    return {name: x[None] for name, x in model.redraw(draws, np.random.default_rng(1)).items()}


def assert_moments(values, mean, variance):
    assert_mean(values, mean, sigmas=MANY)
    assert_mean((values - mean) ** 2, variance, sigmas=MANY)


def test_an_effect_and_its_bias_share_a_surplus_by_their_variances():
    model = structure(jb.meta, NESTED, bias="rated", ratings="rob", **UP)
    found = redrawn(model, mu=0.8, tau=0.6, B=1.0, tau_beta=0.25)
    for row, at_risk in enumerate(NESTED["rob"] != "low"):
        gap, total = Y[row] - 0.8 - at_risk, 0.36 + at_risk * 0.0625
        seen = total + SE[row] ** 2
        assert_moments(found["theta"][..., row], 0.8 + gap * 0.36 / seen, 0.36 - 0.36**2 / seen)
        with_bias = 0.8 + at_risk + gap * total / seen
        assert_moments(found["theta_bias"][..., row], with_bias, total - total**2 / seen)
    assert_moments(found["mu_new"], 0.8, 0.36)


def test_labels_follow_bayes_rule():
    model = structure(jb.meta, STUDIES, bias="mixture", **UP)
    found = redrawn(model, mu=0.8, tau=0.6, B=1.0, tau_beta=0.8, p_bias=0.3)
    biased = 0.3 * stats.norm.pdf(Y, 1.8, np.hypot(SE, 1)) * (np.sort(Y)[2] != Y)
    chances = biased / (biased + 0.7 * stats.norm.pdf(Y, 0.8, np.hypot(SE, 0.6)))
    errors = np.sqrt(chances * (1 - chances) / 8000)
    assert (abs(found["I"][0].mean(axis=0) - chances) <= MANY * errors + 1 / 8000).all()


def test_the_evidence_splits_tau_as_the_scripts_do():
    landscape = landscape_of(structure(jb.meta, NESTED, bias="none", cluster="lab"))
    draws = landscape.draws_at(np.array([[np.log(2), np.log(1 / 3), 0]]))
    assert (draws["tau_row"] ** 2, draws["tau_study"] ** 2) == pytest.approx((1, 3))
