"""An installed copy works away from the checkout."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import jarbes_py as jb

ROOT = Path(__file__).parents[2]


def test_every_subpackage_ships():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    found = {
        ".".join(p.parent.relative_to(ROOT).parts) for p in ROOT.glob("jarbes_py/**/__init__.py")
    }
    assert set(settings["options"]["packages"].split()) == found | {
        "jarbes_py.data",
        "jarbes_py.templates",
    }


def test_the_lowest_versions_allowed_are_those_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    locked = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    versions = {package["name"]: package.get("version") for package in locked}
    for requirement in project["dependencies"] + project["optional-dependencies"]["dask"]:
        name, lowest = re.match(r"([\w-]+).*?>=([\d.]+)", requirement).groups()
        assert lowest == versions[name], name


def test_every_public_name_is_documented():
    assert [name for name in jb.__all__ if not getattr(jb, name).__doc__] == []


def test_the_citation_names_this_version():
    assert f"\nversion: {jb.__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_fits_and_reports(source, tmp_path):
    def run(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv = os.environ.get("UV") or shutil.which("uv")  # `uv run` sets the variable.
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(uv, "build", "--python", sys.executable, "--out-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
        shipped = set(zipfile.ZipFile(requirement).namelist())
        for path in [*ROOT.glob("templates/**/*.*"), *ROOT.glob("data/*.*")]:
            assert path.suffix == ".pyc" or f"jarbes_py/{path.relative_to(ROOT)}" in shipped
    run(uv, "venv", "--python", sys.executable, "env")
    run(uv, "pip", "install", "--python", "env/bin/python", requirement)
    fit = "fit bcmixmeta covid_hypertension --anchors extremes --seed 1 --report covid.html"
    assert re.search(r"Pooled odds ratio[^:]*: 2\.", run("env/bin/jarbes", *fit.split()))
    assert (tmp_path / "covid.html").stat().st_size > 10_000
    code = "import jarbes_py as jb; print(jb.__version__, *jb.meta('magnesium').mechanisms().index)"
    assert {jb.__version__, "none", "selection"} <= set(run("env/bin/python", "-c", code).split())
