"""Fits of real Cochrane analyses: python benchmarks/reviews.py [ratios | subgroups | MODEL ...]

It takes every analysis of five or more rows in the first 30 reviews that have one. `ratios`
compares exact and nested fits of some of them with ordinary fits. `subgroups` fits the nested
counts by subgroup.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from statistics import geometric_mean

import numpy as np
import pandas as pd
from speed import rate
from timing import SHARED, header, row, timed

import jarbes_py as jb
from jarbes_py.studies import read_table

REVIEWS, LEAST_ROWS = 30, 5
MODELS = ["metarandom", "bcmixmeta", "meta"]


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


@cache
def all_tables() -> dict[str, pd.DataFrame]:
    return {name: table for own in islice(analyses(), REVIEWS) for name, table in own.items()}


def of_kind(exact: bool, nested: bool, options: dict) -> list[pd.DataFrame]:
    """The distinct tables of that kind that can be fitted with these options."""
    found = {}
    for table in all_tables().values():
        with suppress(jb.InputError):
            spec = jb.bcmeta(table, sample=False, **options).spec
            is_exact = spec.likelihood == "exact" and spec.studies.measure != "RD"
            if (is_exact, bool(spec.nesting)) == (exact, nested):
                found[table[["TE", "seTE"]].to_numpy().tobytes()] = table
    return list(found.values())


def ratios() -> None:
    header("Fit", "Model", "Tables", "Geometric mean", "Least", "Below a third")
    for name, exact, nested, every, options in (
        ("Counts", True, False, 7, {}),
        ("Nested", False, True, 3, {}),
        ("Nested counts", True, True, 2, {}),
        ("Counts, by year", True, False, 16, {"formula": "~ year"}),
        ("Nested counts, by subgroup", True, True, 3, {"subgroups": "subgroup"}),
    ):
        tables = of_kind(exact, nested, options)[::every]
        ordinary = {"cluster": False} if nested else {"likelihood": "normal"}
        for model in ["metarandom"] * nested + ["meta", "bcmeta", "bcmixmeta"]:
            speed = partial(rate, model, names=("mu", "tau"), seeds=[1], cores=1, **options)
            found = np.array([speed(x) / speed(x, **ordinary) for x in tables])
            row(name, model, len(tables), geometric_mean(found), found.min(), sum(found < 1 / 3))


def subgroups() -> None:
    options = {"subgroups": "subgroup"}
    tables = dict(enumerate(of_kind(True, True, options)))
    main(MODELS, tables, **options)


def main(models: list[str], tables: dict, **options: object) -> None:
    header("Model", "Analyses", "Refused", "Converged", "Median CPU s", "Most")
    for model in models:
        done: dict[bytes, tuple[float, bool]] = {}  # Reviews repeat analyses.
        results = []
        for name, table in tables.items():
            key = table[["TE", "seTE"]].to_numpy().tobytes()
            try:
                if key not in done:
                    fit, seconds, _ = timed(getattr(jb, model), table, seed=1, cores=1, **options)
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
    elif sys.argv[1:] == ["subgroups"]:
        subgroups()
    else:
        main(sys.argv[1:] or MODELS, all_tables())
