"""Exported folders run untouched in real samplers, and give our posterior."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import CASES, STUDIES, model_of
from support import disagreements

import jarbes_py as jb

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning"),
]


def succeed(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def prefix():
    if "JARBES_ENGINES" not in os.environ:
        pytest.skip("needs NIMBLE and CmdStan, in the conda prefix that JARBES_ENGINES names")
    return Path(os.environ["JARBES_ENGINES"])


def in_prefix(command, folder):
    # Optimising the C++ would take longer than these short runs gain from it.
    flags = folder.parent / "Makevars"
    flags.write_text("CXXFLAGS += -O0\nCXX17FLAGS += -O0\n")
    quick = {"MAKEFLAGS": "O=1", "R_MAKEVARS_USER": str(flags)}
    succeed(["micromamba", "run", "-p", prefix(), *command], folder, env=os.environ | quick)


def run(folder, to):
    if to == "nimble":
        in_prefix(["Rscript", "run.R"], folder)
    elif to == "stan":
        in_prefix([sys.executable, "run.py"], folder)
    elif to == "openbugs":
        succeed(["OpenBUGS"], folder, input=(folder / "script.txt").read_text())
    elif shutil.which("jags"):
        succeed(["jags", "run.jags"], folder)
    else:
        pytest.skip("needs jags")


def assert_agrees(model, to, folder, **settings):
    run(model.export(folder, to, seed=1, **settings), to)
    theirs, ours = jb.read_draws(folder), model.fit(seed=2, nr_iterations=4000)
    assert theirs.run.engine.lower() == to
    assert list(theirs.studies().index) == list(ours.studies().index)
    observed = ours.idata["observed_data"].sizes
    assert observed.items() <= theirs.idata["log_likelihood"].sizes.items()
    assert disagreements(ours, theirs) == []


def firm(case, **more):
    """Under the default priors, the mixtures' textbook scripts need millions of iterations."""
    model = model_of(case, **more)
    unit, sign = model.spec.unit, -1 if model.spec.direction == "negative" else 1
    priors = {"tau": jb.LogNormal(np.log(0.5 * unit), 0.4), "p_bias": jb.Beta(3, 5)}
    priors["B"] = jb.Uniform(*sorted([0, 6 * sign * unit]))
    if "p_bias" not in model.priors:
        return model
    return model.changed(
        **{f"prior_{x}": prior for x, prior in priors.items() if x in model.priors}
    )


# NIMBLE and Stan compile for most of a minute, so each case joins several features.
TWO_COLUMNS = {"bias_formula": "~ dose + n", "prior_mu": jb.Normal(0, 2)}
COMPILED = [
    ("selection-counts", {}, "nimble stan"),
    ("rates", {}, "nimble stan"),
    ("rated", {"sampling_correlation": 0.5, "subgroups": "design"}, "nimble stan"),
    ("hmr", {}, "nimble stan"),
    ("hacking", {}, "nimble stan"),
    ("hacking-counts", {}, "stan"),
    ("bcmixmeta-both", TWO_COLUMNS, "stan"),
    ("nested-counts", {"measure": "RR"}, "stan"),
    ("designs-counts", {}, "stan"),
    ("bcmixmeta-extremes", {}, "nimble"),
    ("dpmetareg", {}, "nimble"),
    ("armmeta", {}, "nimble"),
]
PLANNED = [(case, more, to) for case, more, engines in COMPILED for to in engines.split()]
PLANNED += [(case, more, "jags") for case, more, _ in COMPILED[:3]]
if shutil.which("OpenBUGS"):  # No package offers it, so it cannot be demanded.
    PLANNED += [(case, {}, "openbugs") for case in CASES if case != "bcmixmeta-crowded"]


@pytest.mark.parametrize(("case", "more", "to"), PLANNED, ids=[f"{x[0]}-{x[2]}" for x in PLANNED])
def test_exports_agree_with_our_fit(case, more, to, tmp_path):
    thin = 1 if to == "stan" else 10
    assert_agrees(firm(case, **more), to, tmp_path, nr_iterations=2500 * thin, nr_thin=thin)


def test_an_average_agrees_member_by_member(tmp_path):
    model = jb.meta(STUDIES, bias=["none", "selection", "small_study"], sample=False)
    for folder in model.export(tmp_path, seed=1, nr_iterations=10_000).iterdir():
        if folder.is_dir():
            run(folder, "jags")
    assert disagreements(model.fit(seed=2), jb.read_draws(tmp_path), ["mu", "tau", "omega"]) == []


@pytest.mark.parametrize("case", CASES)
def test_every_stan_program_parses_or_is_refused(case, tmp_path):
    try:
        model_of(case).export(tmp_path, "stan")
    except jb.InputError as error:
        assert CASES[case][0].startswith(("dp", "bcdp", "bcbnp", "armmeta")) and "jags" in str(
            error
        )
    else:
        succeed([prefix() / "bin/cmdstan/bin/stanc", "model.stan"], tmp_path)


@pytest.mark.parametrize("style", ["textbook", "fast"])
@pytest.mark.parametrize("case", CASES)
def test_every_export_runs_in_jags(case, style, tmp_path):
    model = model_of(case)
    run(model.export(tmp_path, seed=1, nr_iterations=300, nr_adapt=100, style=style), "jags")
    assert list(jb.read_draws(tmp_path).draws) == [p.name for p in model.spec.parameters]


def test_cmdstans_own_files_are_read(tmp_path):
    model = model_of("metarandom-covariates")
    run(model.export(tmp_path, "stan", seed=1, nr_iterations=200), "stan")
    options = "sample num_chains=3 num_warmup=501 num_samples=4000 thin=2 save_warmup=1"
    for name in ("first.csv", "again.csv"):
        files = f"data file=data.json output file={name} random seed=5"
        in_prefix(["./model", *options.split(), *files.split()], tmp_path)
    theirs = jb.read_draws(tmp_path)
    assert theirs.draws["mu"].shape == (3, 2000) and theirs.seed == 5
    assert disagreements(model.fit(seed=2), theirs) == []
    model.export(tmp_path, "stan", overwrite=True)
    assert list(tmp_path.glob("*.csv")) == []


def test_a_script_changed_in_the_folder_is_read_as_edited(tmp_path):
    script = Path(model_of("metarandom").export(tmp_path, seed=1, nr_iterations=3000), "model.bug")
    script.write_text(re.sub(r"mu ~ dnorm\(.*?\)", "mu ~ dnorm(5, 10000)", script.read_text()))
    run(tmp_path, "jags")
    fit = jb.read_draws(tmp_path)
    assert fit.run.style == "edited" and fit.spec.priors == {}
    assert fit.summary().loc["mu", "mean"] == pytest.approx(5, abs=0.01)
