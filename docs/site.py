"""Hooks for `mkdocs build`. The README is the site's first page, and its table is the menu."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

import jarbes_py as jb
from jarbes_py.models import ALIASES, MODELS
from jarbes_py.probability.priors import Prior

ROOT = Path(__file__).parents[1]
OUTSIDE = {
    "index.md": "README.md",
    "CONTRIBUTING.md": "CONTRIBUTING.md",
    "CHANGELOG.md": "CHANGELOG.md",
}


def on_config(config: Any) -> None:
    table = (ROOT / "README.md").read_text("utf-8").partition("## Documentation")[2]
    pages = dict.fromkeys(re.findall(r"\]\(docs/([\w/-]+\.md)", table))
    config.nav = [{"Home": "index.md"}, *pages, "CONTRIBUTING.md", "CHANGELOG.md"]


def on_files(files: Files, config: Any) -> None:
    for page, source in OUTSIDE.items():
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown: str, **context: Any) -> str:
    markdown = markdown.replace("](../README.md", "](index.md").replace("](../", "](")
    return re.sub(r"<!-- reference: (\w+) -->", lambda found: _entries(found[1]), markdown)


def _entries(section: str) -> str:
    names = [name for name in dict.fromkeys([*MODELS, *jb.__all__]) if _section(name) == section]
    # A prior's methods are the same for all, and an error has none of its own.
    options = (
        "\n    options: {members: false, inherited_members: false}"
        if section in ("priors", "errors")
        else ""
    )
    return "\n\n".join(f"::: {getattr(jb, name).__module__}.{name}{options}" for name in names)


def _section(name: str) -> str | None:
    thing = getattr(jb, name)
    if name in (*MODELS, *ALIASES):
        return "models" if name in MODELS else None
    if not isinstance(thing, type):
        return "functions"
    if issubclass(thing, Prior):
        return "priors"
    return "errors" if issubclass(thing, Exception) else "results"
