"""The examples in the docs run, the links lead somewhere, and generated files are current."""

import doctest
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import jarbes_py as jb
from jarbes_py.models import MODELS

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]


def examples(page):
    """A page's Python blocks and `jarbes` commands, in order, as one program."""
    program = ["import subprocess, sys", "sys.argv = ['example']"]
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "python":
            program.append(block)
        elif language in ("console", "sh"):
            lines = block.replace("\\\n", " ")
            for line in re.findall(r"^(?:\$ )?(?:.*uv run )?(jarbes .*)", lines, re.M):
                assert shlex.split(line)
                program.append(f"subprocess.run({line!r}, shell=True, check=True)")
    return program[2:] and "\n".join(program)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    (tmp_path / "page.py").write_text(examples(page))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
@pytest.mark.parametrize("name", MODELS)
def test_each_models_docstring_has_an_example_that_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(jb, name).__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in MANUAL if f"docs/{page.name}" not in readme] == []


def test_generated_files_are_current():
    files = runpy.run_path(str(ROOT / "docs" / "generate.py"))["generated"]()
    stale = [path.name for path, text in files.items() if path.read_text("utf-8") != text]
    assert stale == [], "run python docs/generate.py"
