"""Default fits of real Cochrane analyses: python benchmarks/reviews.py [MODEL ...]

It takes every analysis of five or more rows in the first 30 reviews that have one.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from itertools import islice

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


def main(models: list[str]) -> None:
    tables = {name: table for own in islice(analyses(), REVIEWS) for name, table in own.items()}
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
    main(sys.argv[1:] or ["metarandom", "bcmixmeta", "meta"])
