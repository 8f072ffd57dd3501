"""What the benchmarks share: real tables, clocks, and the yardstick."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import jarbes_py as jb

SHARED = Path(__file__).parents[2] / "shared"
JARBES = Path(sys.executable).with_name("jarbes")


class Timed(NamedTuple):
    result: Any
    cpu: float
    wall: float


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> Timed:
    """The CPU seconds count every thread, and any child process that has ended."""

    def cpu() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before, began = cpu(), time.perf_counter()
    result = call(*arguments, **options)
    return Timed(result, cpu() - before, time.perf_counter() - began)


def output(*command: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    return done.stdout


def best_wall(*command: Any) -> float:
    return min(timed(output, *command).wall for _ in range(7))


def peak_megabytes(code: str) -> float:
    """The peak memory of a new process that runs this code, with `jb` imported."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return float(output(sys.executable, "-c", f"import jarbes_py as jb\n{code}\n{report}")) / 1024


def real_table(file: str, rows: str | None = None, **reading: Any) -> pd.DataFrame:
    """A shared table, signed so that its effect is positive, as the yardstick needs."""
    table = jb.read_studies(SHARED / "data" / file, **reading)
    table = (table.query(rows) if rows else table)[["study", "TE", "seTE"]]
    sign = 1 if jb.bcmeta(table, sample=False).spec.direction == "positive" else -1
    return table.assign(TE=sign * table["TE"])


def yardstick(model: str, table: pd.DataFrame, draws: int = 25_000) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "studies.csv")
        table.to_csv(path, index=False)
        script = SHARED / "yardstick" / "yardstick.py"
        return json.loads(output(sys.executable, script, model, path, draws))


def row(*cells: Any) -> None:
    """Print a row of a Markdown table."""
    texts = [
        (f"{x:,.0f}" if x >= 100 else f"{x:.3g}") if isinstance(x, float) else str(x) for x in cells
    ]
    print("| " + " | ".join(texts) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
