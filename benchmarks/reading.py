"""Time read_studies against pandas.read_csv on 100,000 rows: python benchmarks/reading.py"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from jarbes_py.studies import read_studies

ROWS = 100_000


def tables() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(1)
    labels = {"study": [f"Author {row} et al. {1990 + row % 35}" for row in range(ROWS)]}
    effect, error = rng.normal(size=ROWS), rng.uniform(0.1, 0.6, ROWS)
    n = rng.integers(20, 2000, (2, ROWS))
    events = rng.binomial(n, 0.2)
    covariates = {"design": rng.choice(["RCT", "Cohort", "Case series"], ROWS), "n": n[0]}
    limits = {"lower": np.exp(effect - 1.96 * error), "upper": np.exp(effect + 1.96 * error)}
    forms = {
        "TE, seTE": {"TE": effect, "seTE": error},
        "with covariates": {"TE": effect, "seTE": error, **covariates},
        "OR and interval": {"OR": np.exp(effect), **limits},
        "counts": {"yt": events[0], "nt": n[0], "yc": events[1], "nc": n[1]},
    }
    return {name: pd.DataFrame(labels | columns).round(6) for name, columns in forms.items()}


def cpu_seconds(call) -> float:
    times = []
    for _ in range(7):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    cases = [(name, table, {}) for name, table in tables().items()]
    cases.append(("decimal commas", cases[0][1], {"sep": ";", "decimal": ","}))
    print(f"{'table':<18}{'read_studies':>14}{'read_csv':>10}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "studies.csv"
        for name, table, style in cases:
            table.to_csv(path, index=False, **style)
            ours = cpu_seconds(partial(read_studies, path))
            theirs = cpu_seconds(partial(pd.read_csv, path, **style))
            print(f"{name:<18}{ours:>13.3f}s{theirs:>9.3f}s{ours / theirs:>7.1f}")


if __name__ == "__main__":
    main()
