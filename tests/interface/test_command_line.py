import io
import json
import subprocess
import sys

import pandas as pd
import pytest

import jarbes_py as jb
from jarbes_py.cli import COMMANDS, main
from jarbes_py.models import MODELS


@pytest.fixture
def jarbes(capsys):
    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_csv_is_the_summary_of_the_same_python_call(jarbes):
    status, out, err = jarbes(
        "fit bcmeta bcg --seed 1 --format csv --B-lower -4 --nu-estimate --prior-tau HalfNormal(1)"
    )
    fit = jb.bcmeta("bcg", seed=1, B_lower=-4, nu_estimate=True, prior_tau=jb.HalfNormal(1))
    assert status == 0 and "Direction of bias: negative" in err and "Assumed unbiased" in err
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out), index_col=0), fit.summary())


def test_known_anchors_and_a_short_run(jarbes):
    anchors = ["--anchors", "Aronson 1948=unbiased", "--anchors", "Ferguson & Simes 1949=biased"]
    status, out, err = jarbes("fit bcmeta bcg --format json --nr-iterations 50", *anchors)
    result = json.loads(out)
    assert status == 3 and result["converged"] is False and "have not converged" in err
    assert result["anchors"] == {"Aronson 1948": False, "Ferguson & Simes 1949": True}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit bcmeta nowhere.csv", "nowhere.csv"),
        ("fit bmix bcg", "There is no model 'bmix'"),
        ("fit bcmeta bcg --prior-B Unif(0,1)", "Cannot read 'Unif(0,1)' as a prior"),
        ("fit bcmeta bcg --colour red", "--colour"),
        ("read bcg --columns TE", "NAME=VALUE"),
        ("simulate --biased 3", "share from 0 to 1"),
    ],
)
def test_bad_input_exits_with_2(jarbes, line, message):
    status, out, err = jarbes(line)
    assert (status, out) == (2, "") and message in err and "Traceback" not in err


def test_simulated_studies_are_read_back(jarbes, tmp_path):
    (tmp_path / "s.csv").write_text(jarbes("simulate --n-studies 7 --seed 2")[1])
    table = pd.read_csv(io.StringIO(jarbes("read", tmp_path / "s.csv")[1]))
    pd.testing.assert_frame_equal(table, jb.simulate(7, seed=2)[["study", "TE", "seTE"]])


def test_script_prints_either_style(jarbes):
    assert jarbes("script bcmeta bcg --style fast")[1] == jb.bcmeta("bcg", sample=False).script
    assert "theta[i] ~ dnorm" in jarbes("script bmeta bcg")[1]


def test_a_closed_pipe_does_not_lose_the_saved_fit(tmp_path):
    code = "from jarbes_py.cli import main; main()"
    arguments = ["fit", "metarandom", "bcg", "--save", tmp_path / "fit.nc"]
    process = subprocess.Popen([sys.executable, "-uc", code, *arguments], stdout=subprocess.PIPE)
    process.stdout.close()
    process.wait()
    assert jb.load(tmp_path / "fit.nc").converged


def test_groups_keep_the_measure_of_a_bundled_table(jarbes):
    status, out, _ = jarbes("fit metarandom bcg --by allocation --format csv --seed 1")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0 and set(table["measure"]) == {"RR"} and table["allocation"].nunique() == 3


def test_listings(jarbes):
    assert all(name in jarbes("models")[1] for name in MODELS)
    assert "Colditz" in jarbes("datasets")[1]


@pytest.mark.parametrize("line", [*COMMANDS, *(f"fit {name}" for name in MODELS)])
def test_everything_has_help(jarbes, line):
    status, out, _ = jarbes(f"{line} --help")
    assert status == 0 and f"jarbes {line}" in out


def test_help_loads_no_numerical_library():
    code = "import sys, jarbes_py.cli; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
