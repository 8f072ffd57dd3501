"""What an exported folder holds, checked without running any other engine."""

import re

import numpy as np
import pandas as pd
import pytest
from cases import CASES, STUDIES, model_of

import jarbes_py as jb
from jarbes_py.bugs.nodes import nodes
from jarbes_py.sampling.backends import library as jags

DISTRIBUTIONS = "dnorm dunif dlogis dt dlnorm dgamma dbeta dbern dcat dbin"
FUNCTIONS = "pow abs sqrt exp max mean inprod logit probit cloglog for in"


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


def read_bugs_list(text):
    values = {}
    for name, body in re.findall(r"^(\w+) = (.*?)(?=,\n\w+ = |\n\)\n\Z)", text, re.S | re.M):
        numbers, _, shape = body.partition(".Dim")
        found = [
            float(x.replace("NA", "nan"))
            for x in re.findall(r"NA|-?\d[\d.]*(?:E[+-]\d+)?", numbers)
        ]
        shape = [int(size) for size in re.findall(r"\d+", shape)] or -1
        values[name] = np.ma.masked_invalid(np.reshape(found, shape, order="C"))
    return values


@pytest.mark.parametrize("case", CASES)
def test_the_openbugs_folder_is_portable_and_runs_in_jags(case, tmp_path):
    model = model_of(case)
    model.export(tmp_path, "openbugs", seed=1)
    script = (tmp_path / "model.txt").read_text()
    data, start = (read_bugs_list((tmp_path / x).read_text()) for x in ("data.txt", "inits1.txt"))
    assert faults(script) == []
    for name, values in data.items():
        expected = np.ma.atleast_1d(np.ma.asarray(model.definition.data[name], float))
        np.testing.assert_array_equal(values.filled(np.nan), expected.filled(np.nan))
    unknown = {x for x in nodes(script, "~") if x not in data or np.ma.is_masked(data[x])}
    assert set(start) == unknown
    first = model.spec.parameters[0].name
    assert np.isfinite(jags.Chains(script, data, [start]).sample([first], 5, 1)[first]).all()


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


def test_other_content_is_kept_unless_asked(tmp_path):
    model = model_of("bcmeta", seed=1)
    model.export(tmp_path)
    model.export(tmp_path)
    (tmp_path / "model.bug").write_text("mine")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "CODAchain1.txt").write_text("of another model")
    with pytest.raises(jb.InputError, match="overwrite=True"):
        model.export(tmp_path)
    assert (tmp_path / "model.bug").read_text() == "mine"
    model.export(tmp_path, overwrite=True)
    assert (tmp_path / "notes.txt").exists() and not (tmp_path / "CODAchain1.txt").exists()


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


def test_unfinished_or_altered_folders_are_refused(tmp_path):
    with pytest.raises(jb.InputError, match="not a whole folder"):
        jb.read_draws(tmp_path)
    model_of("bcmeta").export(tmp_path)
    with pytest.raises(jb.InputError, match="jags run.jags"):
        jb.read_draws(tmp_path)
    (tmp_path / "data.R").write_text('"N" <- 3')
    with pytest.raises(jb.InputError, match="data.R was changed"):
        jb.read_draws(tmp_path)
