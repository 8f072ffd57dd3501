"""What an exported folder holds, checked without running any other engine."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from cases import CASES, STUDIES, model_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import jarbes_py as jb
from jarbes_py.bugs.data_files import bugs_list, read_bugs_list
from jarbes_py.bugs.nodes import nodes
from jarbes_py.sampling import backends

DISTRIBUTIONS = "dnorm dunif dlogis dt dlnorm dgamma dbeta dbern dcat dbin dpois dhyper"
FUNCTIONS = (
    "pow abs sqrt exp max mean inprod logit phi cloglog for in min log equals step sinh cosh"
)


def faults(script):
    """Where a script leaves the BUGS that JAGS, NIMBLE and OpenBUGS share."""
    code = re.sub(r"#.*", "", script)
    atom = r"-?\d+(\.\d+)?(E[+-]\d+)?|[A-Za-z]\w*(\[[\w\[\]:, ]+\])?"
    found = re.findall(r"\^|=|%\*%|\bT\(|\[\s*\]|,\s*\]|\[\s*,|__|\de[+-]?\d|(?<![.\d])\d+E", code)
    found += set(re.findall(r"(\w+) ?\(", code)) - {*DISTRIBUTIONS.split(), *FUNCTIONS.split()}
    for arguments in re.findall(r"~ \w+\((.*)\)", code):
        found += [a for a in re.split(r", (?![^\[]*\])", arguments) if not re.fullmatch(atom, a)]
    return found + re.findall(r"[^\x00-\x7f]", script)


def test_the_lint_notices_what_only_jags_reads():
    for line in ("y ~ dnorm(m, 1 / v)", "a <- b^2", "s ~ dt(0, 1, 1) T(0,)", "g ~ dcat(w[])"):
        assert faults(line)
    assert faults(model_of("bcmixmeta").script)


@pytest.mark.parametrize("case", CASES)
def test_the_openbugs_folder_is_portable_and_runs_in_jags(case, tmp_path):
    model = model_of(case, style="textbook")
    model.export(tmp_path, "openbugs", seed=1)
    script = (tmp_path / "model.txt").read_text()
    data, start = (read_bugs_list((tmp_path / x).read_text()) for x in ("data.txt", "inits1.txt"))
    assert faults(script) == []
    for name, values in data.items():
        expected = np.ma.atleast_1d(np.ma.asarray(model.definition.data[name], float))
        np.testing.assert_array_equal(values.filled(np.nan), expected.filled(np.nan))
    unknown = {x for x in nodes(script, "~") if x not in data or np.ma.is_masked(data[x])}
    assert set(start) == unknown
    script = model.textbook  # Which differs only in spelling.
    first = model.spec.parameters[0].name
    assert np.isfinite(
        backends.start_chains("auto", script, data, [start]).sample([first], 5, 1)[first]
    ).all()


def test_a_matrix_is_written_by_row_for_openbugs(tmp_path):
    table = pd.DataFrame({"TE": [1.0, 2, 4], "seTE": 1.0, "a": [0, 1, 2], "b": [5, 2, 2]})
    model = jb.metarandom(table, formula="~ a + b", prior_gamma=jb.Normal(0, 1), sample=False)
    text = (model.export(tmp_path, "openbugs") / "data.txt").read_text()
    assert "X = structure(.Data = c(-1, 2, 0, -1, 1, -1), .Dim = c(3, 2))" in text


@pytest.mark.parametrize("to", ["jags", "nimble", "openbugs", "stan"])
def test_a_folder_holds_no_path_and_no_label_as_code(to, tmp_path):
    labels = ['x"); system("ls', "=1+1", "<script>", *"abcdefg"]
    STUDIES.assign(study=labels).to_csv(tmp_path / "in.csv", index=False)
    folder = jb.bcmixmeta(tmp_path / "in.csv", sample=False).export(tmp_path / "out", to)
    for path in folder.iterdir():
        assert str(tmp_path) not in path.read_text()
        assert path.name in ("README.md", "jarbes.json") or "system(" not in path.read_text()


def test_only_the_columns_in_use_are_exported(tmp_path):
    table = STUDIES.assign(contact="someone@example.org")
    jb.metarandom(table, formula="~ dose", sample=False).export(tmp_path)
    assert not any("example.org" in path.read_text() for path in tmp_path.iterdir())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_overwriting_removes_an_earlier_export_and_its_run_and_nothing_else(tmp_path):
    model = model_of("bcmeta", seed=1)
    model.export(tmp_path, "nimble")
    model.export(tmp_path, "nimble")
    mine = {"notes.txt", "chain9.csv", "CODAchain1.txt", "inits7.R"}
    for name in (*mine, "chain1.csv", "model.bug"):
        (tmp_path / name).write_text("changed")
    before = contents(tmp_path)
    with pytest.raises(jb.InputError, match="overwrite=True"):
        model.export(tmp_path, "stan")
    assert contents(tmp_path) == before
    model.export(tmp_path, "stan", overwrite=True, nr_chains=1)
    ours = {"README.md", "jarbes.json", "model.stan", "run.py", "data.json", "inits1.json"}
    assert set(contents(tmp_path)) == mine | ours


@pytest.mark.parametrize("name", ["README.md", "data.R", "chain1.csv"])
def test_a_users_file_with_one_of_our_names_is_never_replaced(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(jb.InputError, match=f"{name}, which no export made"):
        model_of("bcmeta").export(tmp_path, "nimble", overwrite=True)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_average_that_fails_at_a_later_member_leaves_nothing(tmp_path):
    model = jb.meta(STUDIES, bias=["none", "selection"], direction="positive", sample=False)
    last = max(path.name for path in model.export(tmp_path / "whole").iterdir() if path.is_dir())
    (tmp_path / "out" / last).mkdir(parents=True)
    (tmp_path / "out" / last / "data.R").write_text("mine")
    with pytest.raises(jb.InputError, match="no export made"):
        model.export(tmp_path / "out", overwrite=True)
    assert last != "none" and {x.name for x in (tmp_path / "out").rglob("*")} == {last, "data.R"}


def test_a_failed_write_changes_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    model_of("metarandom").export(tmp_path / "old")
    (tmp_path / "old" / "CODAchain1.txt").write_text("draws")
    before, model = contents(tmp_path / "old"), model_of("bcmeta")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))  # Too little for jarbes.json.
    try:
        for folder in ("old", "new/deeper"):
            with pytest.raises(jb.InputError, match="Cannot write"):
                model.export(tmp_path / folder, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "new").exists() and contents(tmp_path / "old") == before


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ("dpmeta", {"to": "stan"}, "no Stan program for dpmeta"),
        ("bcmeta", {"to": "nimble", "style": "fast"}, "only JAGS has"),
        ("bcmeta", {"to": "pymc"}, "Choose one of"),
    ],
)
def test_impossible_exports_are_refused(case, options, message, tmp_path):
    with pytest.raises(jb.InputError, match=message):
        model_of(case).export(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_what_openbugs_cannot_read_is_refused(tmp_path):
    counts = model_of("odds")
    for model, message in [
        (model_of("metarandom", prior_tau=jb.HalfT(1, 0.5)), "1 degree of freedom"),
        (model_of("metarandom", prior_mu=jb.Normal(0, 1e60)), "no number below 1e-99"),
        (counts.edit(counts.textbook + "# Mine."), "JAGS's dhyper"),
    ]:
        with pytest.raises(jb.InputError, match=message):
            model.export(tmp_path, "openbugs")


def test_unfinished_or_altered_folders_are_refused(tmp_path):
    with pytest.raises(jb.InputError, match="not a whole folder"):
        jb.read_draws(tmp_path)
    model_of("bcmeta").export(tmp_path)
    with pytest.raises(jb.InputError, match="jags run.jags"):
        jb.read_draws(tmp_path)
    (tmp_path / "data.R").write_text('"N" <- 3')
    with pytest.raises(jb.InputError, match="data.R was changed"):
        jb.read_draws(tmp_path)


@pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
def test_draws_older_than_a_changed_script_are_refused(tmp_path, jags_program):
    script = model_of("metarandom").export(tmp_path, seed=1, nr_iterations=300) / "model.bug"
    ours = script.read_text()

    def run():
        subprocess.run([jags_program, "run.jags"], cwd=tmp_path, check=True, capture_output=True)

    def a_minute_later(text):
        for path in tmp_path.iterdir():
            os.utime(path, (path.stat().st_mtime - 60,) * 2)
        script.write_text(text)

    run()
    for text, style in [
        (ours.replace("mu ~ dnorm(0,", "mu ~ dnorm(1,"), "edited"),
        (ours, "textbook"),
    ]:
        a_minute_later(text)
        with pytest.raises(jb.InputError, match="model.bug was changed after the last run"):
            jb.read_draws(tmp_path)
        run()
        assert jb.read_draws(tmp_path).run.style == style
    chain = tmp_path / "CODAchain4.txt"
    chain.write_bytes(chain.read_bytes()[:-100])
    with pytest.raises(jb.InputError, match="CODAchain4.txt is not as long"):
        jb.read_draws(tmp_path)


@pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
@pytest.mark.parametrize("name", ["bcmeta", "bcmixmeta"])
def test_real_runs_of_openbugs_read_back(name, shared, tmp_path):
    folder = shutil.copytree(
        shared / "cases" / "openbugs" / name, tmp_path / name, copy_function=shutil.copy
    )
    fit = jb.read_draws(folder)
    first, last = re.search(
        r"^mu\t(\d+)\t(\d+)", (folder / "CODAindex.txt").read_text(), re.M
    ).groups()
    written = np.loadtxt(folder / "CODAchain2.txt")[int(first) - 1 : int(last), 1]
    np.testing.assert_array_equal(fit.draws["mu"][1], written)
    assert fit.spec.anchors and all(np.isfinite(x).all() for x in fit.draws.values())
    assert fit.studies()["p_biased"][list(fit.spec.anchors)].to_dict() == fit.spec.anchors
    assert np.isfinite(fit.idata["log_likelihood"]["TE"]).all()


@given(arrays(float, array_shapes(max_dims=2), elements=st.floats(-1e30, 1e30) | st.just(np.nan)))
def test_openbugs_data_read_back_as_written(values):
    found = read_bugs_list(bugs_list({"x": np.ma.masked_invalid(values), "N": 3}))
    np.testing.assert_array_equal(found["x"].filled(np.nan), values)
    assert found["N"] == 3
