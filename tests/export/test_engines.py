"""Exported folders run untouched in real samplers, and give our posterior."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cases import CASES, GRAMS, STUDIES, model_of
from support import disagreements

import jarbes_py as jb

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning"),
]


def succeed(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def in_prefix(command, folder):
    if not (prefix := os.environ.get("JARBES_ENGINES")):
        pytest.skip("needs NIMBLE and CmdStan, in the conda prefix that JARBES_ENGINES names")
    succeed(["micromamba", "run", "-p", prefix, *command], folder)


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
    assert theirs.idata["log_likelihood"].sizes["study"] == len(ours.studies())
    assert disagreements(ours, theirs) == []


# Effects in hundreds, biased downwards; and effects near 1, biased upwards. The priors are firm,
# since under the default ones the textbook scripts need millions of iterations.
FIRM = {"prior_tau": jb.LogNormal(-0.7, 0.4), "prior_p_bias": jb.Beta(3, 5)}
LARGE = {"prior_tau": jb.LogNormal(3.9, 0.4), "prior_B": jb.Uniform(-600, 0), "anchors": "extremes"}
CORE = {
    "metarandom": (jb.metarandom, GRAMS, {"formula": "~ dose", "prior_mu": jb.Normal(0, 300)}),
    "bcmeta-quartile": (jb.bcmeta, STUDIES, FIRM | {"prior_B": jb.Normal(2, 1)}),
    "bcmeta-extremes": (jb.bcmeta, GRAMS, LARGE),
    "bcmixmeta-quartile": (jb.bcmixmeta, STUDIES, FIRM | {"prior_B": jb.Normal(2, 1)}),
    "bcmixmeta-extremes": (jb.bcmixmeta, GRAMS, LARGE),
}


@pytest.mark.parametrize("to", ["jags", "nimble", "stan"])
@pytest.mark.parametrize("case", CORE)
def test_core_models_agree(case, to, tmp_path):
    model, data, options = CORE[case]
    assert_agrees(model(data, sample=False, **options), to, tmp_path)


@pytest.mark.parametrize(
    ("case", "to"),
    [(case, "nimble") for case in ("b3lmeta", "dpmetareg", "hmr", "armmeta")]
    + [(case, "stan") for case in ("b3lmeta", "bcmixmeta-both", "metarisk", "hmr")],
)
def test_other_families_agree(case, to, tmp_path):
    assert_agrees(model_of(case), to, tmp_path)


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
    script.write_text(script.read_text().replace("dnorm(0, 1.0E-12)", "dnorm(5, 10000)"))
    run(tmp_path, "jags")
    fit = jb.read_draws(tmp_path)
    assert fit.run.style == "edited" and fit.spec.priors == {}
    assert fit.summary().loc["mu", "mean"] == pytest.approx(5, abs=0.01)
