"""What an exported folder holds: our files, their record, and the draws of a run."""

import hashlib
from pathlib import Path
from typing import Any

from jarbes_py.bugs.coda import cmdstan_settings
from jarbes_py.errors import InputError
from jarbes_py.export.engines import ENGINES
from jarbes_py.storage.migration import upgraded
from jarbes_py.storage.records import from_json

RECORD, README, CODA_INDEX = "jarbes.json", "README.md", "CODAindex.txt"
WRITE_CODA = ("jags", "openbugs")


def fingerprint(text: str) -> str:
    """The same for texts that differ in white space alone, such as line endings."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = from_json((folder / RECORD).read_text("utf-8"))
        if record["to"] in ENGINES and record["run"].chains > 0:
            return record if "format" in record else record | {"spec": upgraded(record["spec"])}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        pass
    raise InputError(f"{folder} is not a whole folder written by export().")


def chain_files(to: str, chains: int) -> list[str]:
    """The files in which a runner leaves its chains."""
    pattern = "CODAchain{}.txt" if to in WRITE_CODA else "chain{}.csv"
    return [pattern.format(chain + 1) for chain in range(chains)]


def result_files(to: str, chains: int) -> list[str]:
    return chain_files(to, chains) + [CODA_INDEX] * (to in WRITE_CODA)


def cmdstan_files(folder: Path) -> list[Path]:
    """The chains that CmdStan itself has sampled from the folder's model and data, oldest first."""

    def is_ours(path: Path) -> bool:
        settings = cmdstan_settings(path)
        sampled = (settings.get("model"), settings.get("method")) == ("model_model", "sample")
        return sampled and settings.get("file", "").endswith("data.json")

    tables = (path for path in folder.glob("*.csv") if path.is_file())
    return sorted(filter(is_ours, tables), key=lambda path: path.stat().st_mtime)


def made_by_export(folder: Path) -> set[str]:
    """The names of what an earlier export to this folder, or its run, has made."""
    try:
        record = read_record(folder)
    except InputError:
        return set()
    to, chains = record["to"], record["run"].chains
    engine = ENGINES[to]
    values = ["data", *(f"inits{chain + 1}" for chain in range(chains))]
    return {
        *(RECORD, README, engine.model, engine.runner),
        *(f"{name}.{engine.suffix}" for name in values),
        *result_files(to, chains),
        *(path.name for path in cmdstan_files(folder) if to == "stan"),
    }
