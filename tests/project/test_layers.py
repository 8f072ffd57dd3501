"""Imports go one way."""

import ast
from pathlib import Path

import jarbes_py

# From the bottom up. A part may import only those on earlier lines.
LAYERS = """
errors resources progress links wording
files priors conditionals studies
spec simulation
script nodes summary storage
jags
models sampling plots parallel
frequentist export teaching report
results elicitation
calls
api workflows
cli
"""


def test_imports_go_down_only():
    level = {name: i for i, line in enumerate(LAYERS.splitlines()) for name in line.split()}
    root, upward = Path(jarbes_py.__file__).parent, []
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("jarbes_py"):
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(part, x) for x in used if x != part and level[x] >= level[part]]
    assert upward == []
