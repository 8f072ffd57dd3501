"""Edited scripts, own templates, and the views that teach."""

import numpy as np
import pytest
from cases import CASES, model_of
from matplotlib.mathtext import MathTextParser
from support import assert_mean, disagreements

import jarbes_py as jb
from jarbes_py.teaching.graph import parents_in

MODEL = jb.metarandom("bcg", sample=False, seed=1)
VAGUE = "mu ~ dnorm(0, 1.0E-12)"


def edited(new, old=VAGUE, model=MODEL):
    assert old in model.textbook
    return model.edit(model.textbook.replace(old, new))


def test_a_changed_prior_gives_that_priors_posterior_and_an_added_node_is_reported():
    fit = edited("mu ~ dnorm(0, 25)\n  ratio <- exp(mu)\n").fit()
    assert fit.converged
    assert (
        disagreements(fit, jb.metarandom("bcg", prior_mu=jb.Normal(0, 0.2), seed=2), ["mu"]) == []
    )
    assert fit.draws["ratio"] == pytest.approx(np.exp(fit.draws["mu"]))
    assert "ratio" in fit.summary().index and "dnorm(0, 25)" in fit.script


def test_a_prior_that_rules_out_our_start_still_runs():
    assert edited("mu ~ dunif(3, 4)").fit().draws["mu"].min() >= 3


@pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
def test_nothing_of_the_old_model_is_claimed(tmp_path):
    fit = edited("mu ~ dnorm(0, 1)", model=model_of("bcmixmeta", unit=1)).fit(
        nr_iterations=300, seed=1
    )
    assert "Priors" not in str(fit) and "K_hat" not in fit.draws
    assert "log_likelihood" not in fit.idata.children
    for refused in (fit.sensitivity, fit.leave_one_out, lambda: fit.plot("prior")):
        with pytest.raises(jb.InputError):
            refused()
    page = jb.load(fit.save(tmp_path / "fit.nc")).report(tmp_path / "fit.html").read_text()
    assert "The priors were" not in page and "Not corrected" not in page and "was edited" in page


@pytest.mark.parametrize(
    "mistake",
    ["mu ~ dnorm(0 1)", "mu ~ dnormal(0, 1)", "mu ~ dnorm(nought, 1)", "mu ~ dnorm(0, -1)"],
)
def test_a_mistake_gives_its_line(mistake):
    with pytest.raises(jb.InputError) as caught:
        edited(mistake).fit()
    (marked,) = [line for line in str(caught.value).splitlines() if line.startswith("-->")]
    assert mistake in marked


def test_a_script_that_ignores_the_data_is_refused():
    with pytest.raises(jb.InputError, match="ignore them"):
        edited("yy[i] ~", "y[i] ~").fit()


def test_a_users_template_takes_the_place_of_ours(tmp_path):
    (tmp_path / "bugs" / "metarandom").mkdir(parents=True)
    (tmp_path / "bugs" / "metarandom" / "textbook.bug.j2").write_text(
        "model {\nfor (i in 1:N) {\ny[i] ~ dnorm(mu, pow(se[i], -2))\n}\n"
        "mu ~ dnorm({{ priors.mu.mean }}, 1.0E-6)\n}\n"
    )
    bcg = jb.load_dataset("bcg")
    fit = MODEL.with_templates(tmp_path).fit()
    assert_mean(fit.draws["mu"], np.average(bcg["TE"], weights=bcg["seTE"] ** -2))
    assert list(fit.draws) == ["mu"]


def test_templates_that_replace_none_of_ours_are_refused(tmp_path):
    (tmp_path / "bugs" / "_parts").mkdir(parents=True)
    (tmp_path / "bugs" / "_parts" / "studies.j2").write_text("")
    with pytest.raises(jb.InputError, match="takes the place"):
        MODEL.with_templates(tmp_path)


def test_prior_predictive_draws_have_the_priors_moments():
    model = jb.metarandom("bcg", prior_mu="Normal(1, 2)", prior_tau="HalfNormal(1)", sample=False)
    y = model.prior_predictive(4000, seed=1)["y[Aronson 1948]"].to_numpy()[None]
    assert_mean(y, 1)
    assert_mean((y - 1) ** 2, 2**2 + 1 + 0.5706**2)


def test_the_graph_looks_through_helper_nodes():
    parents = parents_in(MODEL.textbook, {"y", "theta", "mu", "tau"})
    assert parents == {"y": {"theta"}, "theta": {"mu", "tau"}, "mu": set(), "tau": set()}


def test_samplers_are_listed_by_variable():
    samplers = MODEL.fit(style="textbook").samplers()
    assert list(samplers.loc["theta"]) == ["bugs::ConjugateNormal", 13]


@pytest.mark.parametrize("case", CASES)
def test_every_model_can_be_taught(case):
    model = model_of(case)
    if {"selection", "hacking"} & {*model.spec.biases}:
        with pytest.raises(jb.InputError, match="reweighs"):
            model.prior_predictive(10)
    else:
        assert np.isfinite(model.prior_predictive(10, seed=1)).all(axis=None)
    assert len(model.graph().axes[0].texts) > 5
    for line in model.equations().latex.splitlines()[1:-1]:
        plain = line.removesuffix("\\\\").replace("&", "").replace(r"\textstyle", "")
        assert MathTextParser("path").parse(f"${plain.replace('tfrac', 'frac')}$").width > 0
