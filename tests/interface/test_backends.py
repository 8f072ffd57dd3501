"""The JAGS program in place of pyjags: the same draws and errors, and nothing left behind."""

import gc
import sys
import tempfile

import numpy as np
import pytest
from cases import CASES, STUDIES, model_of

import jarbes_py as jb
from jarbes_py.cli import main
from jarbes_py.sampling import backends
from jarbes_py.sampling.backends import locating

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
SEEDED = {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": 1}


@pytest.mark.parametrize("case", list(CASES)[::3])
def test_a_seed_gives_the_same_draws_in_both_backends(case, jags_program):
    pytest.importorskip("pyjags")
    model = model_of(case, seed=1, nr_chains=2, nr_iterations=60, nr_adapt=30, nr_thin=2)
    one, other = (model.fit(backend=b, style="textbook") for b in ("pyjags", "program"))
    assert one.run.samplers == other.run.samplers
    assert "pyjags" in one.run.versions and "pyjags" not in other.run.versions
    for name, values in one.draws.items():
        np.testing.assert_allclose(other.draws[name], values, atol=1e-4 * np.abs(values).max())


def test_arrays_keep_their_shapes_and_gaps_over_several_samples(jags_program):
    script = """model {
      for (i in 1:2) { for (j in 1:3) { x[i, j] ~ dnorm(m[i, j], 1.0E+12) } }
      gap[2] ~ dbern(1)
      lone[1] <- -1.0E+300 * 1.0E+300
    }"""
    m, done = np.array([[11.0, 12, 13], [21, 22, 23]]), []
    chains = backends.start_chains("program", script, {"m": m}, [SEEDED] * 3, 2, done.append)
    chains.adapt(7)
    for draws in (1, 4):
        found = chains.sample(["x", "gap", "lone"], draws, 3)
        np.testing.assert_array_equal(found["x"], np.broadcast_to(m, (3, draws, 2, 3)))
        np.testing.assert_array_equal(found["gap"], np.broadcast_to([np.nan, 1], (3, draws, 2)))
        np.testing.assert_array_equal(found["lone"], np.full((3, draws, 1), -np.inf))
    assert sum(done) == 3 * (7 + 5 * 3)


def test_a_mistake_in_a_script_is_shown_at_its_line(jags_program):
    model = model_of("metarandom", backend="program")
    for wrong in ("mu ~ dnormal", "mu ~~ dnorm"):
        with pytest.raises(jb.InputError, match=rf"-->.*{wrong}"):
            model.edit(model.textbook.replace("mu ~ dnorm", wrong)).fit()


def test_no_folder_or_process_outlives_a_fit(jags_program, tmp_path, monkeypatch):
    folder = tmp_path / "Jürgen's files"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    chains = backends.start_chains("program", "model { x ~ dnorm(0, 1) }", {}, [SEEDED])
    process = chains._terminals[0]._process
    assert chains.sample(["x"], 5, 1)["x"].shape == (1, 5, 1)
    del chains
    gc.collect()
    assert process.poll() is not None and list(folder.iterdir()) == []


def test_a_program_that_dies_is_an_error(jags_program):
    chains = backends.start_chains("program", "model { x ~ dnorm(0, 1) }", {}, [SEEDED])
    chains._terminals[0]._process.kill()
    with pytest.raises(jb.SamplerError, match="JAGS stopped"):
        chains.update(10)


def test_effects_that_six_digits_would_blur_are_refused(jags_program):
    with pytest.raises(jb.InputError, match="Subtract 1000000"):
        jb.metarandom(STUDIES.assign(TE=STUDIES["TE"] / 10 + 1e6), backend="program")
    alike = STUDIES.assign(TE=np.linspace(0.5, 0.5001, 10))
    assert jb.metarandom(alike, backend="program", seed=1).converged


@pytest.fixture
def bare_computer(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyjags", None)
    monkeypatch.setattr(locating, "_MAC_FOLDERS", ())
    monkeypatch.delenv("JAGS_HOME", raising=False)
    for variable in ("PATH", "PROGRAMFILES", "LOCALAPPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / variable))


def test_without_any_jags_the_error_says_what_to_install(bare_computer):
    with pytest.raises(jb.SamplerError, match="Install JAGS 4"):
        jb.metarandom("bcg")
    with pytest.raises(jb.InputError, match="pyjags is not installed"):
        jb.metarandom("bcg", backend="pyjags")
    with pytest.raises(jb.InputError, match="'auto', 'pyjags' or 'program'"):
        jb.metarandom("bcg", backend="stan")


@pytest.mark.parametrize("root", ["PROGRAMFILES/JAGS", "LOCALAPPDATA/Programs/JAGS"])
def test_the_newest_jags_is_found_where_windows_installs_it(root, bare_computer, tmp_path):
    for version in ("4.3.1", "4.10.0", "3.4.0"):
        home = tmp_path / root / f"JAGS-{version}" / "x64"
        for name in ("bin", "modules"):
            (home / name).mkdir(parents=True)
        (home / "bin" / "jags-terminal.exe").touch()
    program, environment = locating.find_jags()
    newest = tmp_path / root / "JAGS-4.10.0" / "x64"
    assert program == newest / "bin" / "jags-terminal.exe"
    assert environment["LTDL_LIBRARY_PATH"] == str(newest / "modules")


def test_the_version_names_the_backend(jags_program, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyjags", None)
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert f"jarbes_py {jb.__version__}\nBackend: program (JAGS 4." in capsys.readouterr().out
