import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import jarbes_py as jb
from jarbes_py.bugs.rendering import comment, literal
from jarbes_py.probability.priors import parse_prior

positive = st.floats(1e-3, 1e3)
priors = st.one_of(
    st.builds(jb.Normal, st.floats(-1e6, 1e6), positive),
    st.builds(jb.HalfT, positive, positive),
    st.builds(jb.HalfCauchy, positive),
    st.builds(jb.DuMouchel, st.none() | positive),
    st.builds(jb.Beta, positive, positive),
    st.builds(jb.Fixed, positive),
)


@given(priors)
def test_a_prior_is_read_back_from_its_text(prior):
    assert parse_prior(repr(prior)) == prior


@pytest.mark.parametrize(
    ("prior", "median"),
    [
        (jb.HalfCauchy(0.5), 0.5),
        (jb.HalfT(2, 3), 2 * 0.764892),
        (jb.HalfNormal(2), 2 * 0.674490),
        (jb.LogNormal(1, 0.3), np.e),
        (jb.DuMouchel(0.3), 0.3),
        (jb.GammaPrecision(1, 2), (np.log(2) / 2) ** -0.5),
        (jb.Gamma(1, 2), np.log(2) / 2),
        (jb.Uniform(1, 4), 2.5),
    ],
    ids=str,
)
def test_density_and_quantile_have_the_known_median(prior, median):
    assert prior.quantile(0.5) == pytest.approx(median, rel=1e-5)
    assert integrate.quad(prior.density, prior.quantile(0), median)[0] == pytest.approx(0.5, 1e-5)


@pytest.mark.parametrize(
    ("median", "q90", "a", "b"), [(18 / 31, 28 / 31, 1.51, 1.17), (15 / 18, 17 / 18, 8.6, 1.97)]
)
def test_the_papers_elicited_beta_priors(median, q90, a, b):
    prior = jb.Beta.from_quantiles(median=median, q90=q90)
    assert (prior.a, prior.b) == pytest.approx((a, b), rel=0.01)


@given(st.floats(0.02, 0.95), st.floats(0.05, 0.9))
def test_an_elicited_beta_has_its_quantiles(median, further):
    q90 = median + further * (1 - median)
    prior = jb.Beta.from_quantiles(median, q90)
    assert stats.beta.cdf([median, q90], prior.a, prior.b) == pytest.approx([0.5, 0.9], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "Normal(0, -1)",
        "Uniform(2, 1)",
        "Normal(0, 1e999)",
        "Beta(True, 1)",
        "Normal(0)",
        "open('x')",
    ]
    + ["Normal(__import__('os'), 1)", "Beta.from_quantiles(0.9, 0.5)", "3", ""],
)
def test_an_impossible_prior_is_refused(text):
    with pytest.raises(jb.InputError):
        parse_prior(text)


@given(st.floats(-1e200, 1e200))
def test_numbers_are_written_as_every_engine_reads_them(value):
    text = literal(np.float64(value))
    assert float(text) == pytest.approx(value, rel=1e-14)
    assert "e" not in text and ("E" not in text or "." in text)


@given(st.text())
def test_any_text_stays_inside_a_comment(text):
    written = comment(text)
    assert written.isascii() and all(line.startswith("# ") for line in written.splitlines())
