"""Default fits of real Cochrane analyses: python benchmarks/reviews.py [ratios | MODEL ...]

It takes every analysis of five or more rows in the first 30 reviews that have one. `ratios`
compares exact and nested fits of some of them with ordinary fits.
"""

import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
from timing import SHARED, header, row, timed

import jarbes_py as jb
from jarbes_py.studies import read_table

REVIEWS, LEAST_ROWS = 30, 5


def analyses() -> Iterator[dict[str, pd.DataFrame]]:
    """Of each review. Where subgroups repeat a trial and have no total, each is an analysis."""
    for path in sorted((SHARED / "data" / "cochrane").glob("*.rda")):
        rows, found = read_table(path), {}
        for (group, number), own in rows.groupby(["Analysis.group", "Analysis.number"]):
            names = [f"{group:g}.{number:g}"] * (len(own) >= LEAST_ROWS)
            for name in names:
                try:
                    found[f"{path.stem[:8]} {name}"] = jb.read_studies(rows, outcome=name)
                except jb.InputError as error:
                    if name.count(".") == 1:
                        names += re.findall(r'outcome="([\d.]+)"', str(error))
        if found := {name: table for name, table in found.items() if len(table) >= LEAST_ROWS}:
            yield found


def all_tables() -> dict[str, pd.DataFrame]:
    return {name: table for own in islice(analyses(), REVIEWS) for name, table in own.items()}


def speed(model: str, table: pd.DataFrame, **options: object) -> float:
    fit, seconds, _ = timed(getattr(jb, model), table, seed=1, cores=1, **options)
    return fit.summary(["mu", "tau"])["ess_bulk"].min() / seconds


def ratios() -> None:
    kinds = defaultdict(dict)
    for table in all_tables().values():
        with suppress(jb.InputError):
            spec = jb.bcmeta(table, sample=False).spec
            key = table[["TE", "seTE"]].to_numpy().tobytes()
            kinds[spec.likelihood == "exact", bool(spec.nesting)][key] = table
    header("Fit", "Model", "Tables", "Geometric mean", "Least", "Below a third")
    for name, kind, every, ordinary in (
        ("Counts", (True, False), 7, {"likelihood": "normal"}),
        ("Nested", (False, True), 3, {"cluster": False}),
        ("Nested counts", (True, True), 2, {"cluster": False}),
    ):
        tables = list(kinds[kind].values())[::every]
        for model in ["metarandom"] * kind[1] + ["meta", "bcmeta", "bcmixmeta"]:
            found = np.array([speed(model, x) / speed(model, x, **ordinary) for x in tables])
            mean = np.exp(np.log(found).mean())
            row(name, model, len(tables), mean, found.min(), sum(found < 1 / 3))


def main(models: list[str]) -> None:
    tables = all_tables()
    header("Model", "Analyses", "Refused", "Converged", "Median CPU s", "Most")
    for model in models:
        done: dict[bytes, tuple[float, bool]] = {}  # Reviews repeat analyses.
        results = []
        for name, table in tables.items():
            key = table[["TE", "seTE"]].to_numpy().tobytes()
            try:
                if key not in done:
                    fit, seconds, _ = timed(getattr(jb, model), table, seed=1, cores=1)
                    done[key] = seconds, fit.converged
                results.append(done[key])
                print(model, name, len(table), *done[key], file=sys.stderr, flush=True)
            except jb.InputError as error:
                print(model, name, "refused:", error, file=sys.stderr, flush=True)
        cost, converged = map(pd.Series, zip(*results, strict=True))
        refused = len(tables) - len(results)
        row(model, len(tables), refused, converged.sum(), cost.median(), cost.max())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jb.metarandom("magnesium")  # Imports are not part of a call.
    if sys.argv[1:] == ["ratios"]:
        ratios()
    else:
        main(sys.argv[1:] or ["metarandom", "bcmixmeta", "meta"])
