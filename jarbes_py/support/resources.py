"""Where the files that ship with the package are."""

from importlib.resources import files
from pathlib import Path
from typing import Literal


def folder(name: Literal["data", "templates"]) -> Path:
    """Return the folder of bundled data sets or of templates."""
    # In a checkout these folders lie beside the package; a wheel has them inside it.
    root = Path(__file__).resolve().parents[2]
    if (root / "setup.cfg").is_file() and (root / name / "__init__.py").is_file():
        return root / name
    return Path(str(files(f"jarbes_py.{name}")))
