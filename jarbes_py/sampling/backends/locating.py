"""Find the JAGS program where its installers put it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from jarbes_py.errors import SamplerError

_WINDOWS_PROGRAM = "jags-terminal.exe"
# A program started from the Finder has none of these on its PATH.
_MAC_FOLDERS = ("/usr/local/bin", "/opt/homebrew/bin", "/opt/R/arm64/bin", "/opt/local/bin")
_MISSING = (
    "JAGS was not found. Install JAGS 4: on Windows or macOS, with the installer from "
    "https://sourceforge.net/projects/mcmc-jags/files/JAGS/4.x/ ; on Debian or Ubuntu, with "
    "`apt install jags`. If it is in an unusual place, set JAGS_HOME to its folder."
)


def find_jags() -> tuple[Path, dict[str, str]]:
    """The program, and the environment in which it finds its modules."""
    found = next((path.absolute() for path in _places() if path.is_file()), None)
    if found is None:
        raise SamplerError(_MISSING)
    # Windows's jags.bat would stand between us and the process, so we do its one job ourselves.
    if found.suffix.lower() == ".bat" and found.with_name(_WINDOWS_PROGRAM).is_file():
        found = found.with_name(_WINDOWS_PROGRAM)
    modules = found.parent.with_name("modules")
    own = {"LTDL_LIBRARY_PATH": str(modules)} if modules.is_dir() else {}
    return found, {**os.environ, **own}


def _places() -> Iterator[Path]:
    if home := os.environ.get("JAGS_HOME"):
        yield from _programs_in(Path(home))
    if on_path := shutil.which("jags"):
        yield Path(on_path)
    installed = [
        folder
        for variable, within in (("PROGRAMFILES", ""), ("LOCALAPPDATA", "Programs"))
        if variable in os.environ
        for folder in Path(os.environ[variable], within, "JAGS").glob("JAGS-4.*")
    ]
    for folder in sorted(installed, key=_version, reverse=True):
        yield from _programs_in(folder)
    yield from (Path(folder, "jags") for folder in _MAC_FOLDERS)


def _programs_in(home: Path) -> tuple[Path, ...]:
    return home / "x64" / "bin" / _WINDOWS_PROGRAM, home / "bin" / "jags"


def _version(folder: Path) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", folder.name)]
