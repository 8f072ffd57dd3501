"""Coverage on simulated counts: python benchmarks/counts.py run|show RESULTS.jsonl

A review has 20 studies of 100 to 400 people. `run` appends a line for each, so it can be resumed.
"""

import argparse
import json
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, logit
from timing import header, row

import jarbes_py as jb

STUDIES, TAU, LOG_RATIO = 20, 0.2, np.log(0.6)
RISKS = (0.003, 0.02, 0.2)
# The measure, the control risk, controls to each treated person, and whether there is an effect.
CELLS = [*product(("OR", "RR", "RD", "IRR"), RISKS, (1, 4), (False, True))]
CELLS += [("PLO", risk, 1, False) for risk in RISKS]


def review(cell: tuple, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """A table, and the truth on the analysis scale."""
    measure, risk, controls, has_effect = cell
    people, mu = rng.integers(100, 401, STUDIES), LOG_RATIO * has_effect
    theta = rng.normal(mu, TAU, STUDIES)
    if measure == "PLO":
        events = rng.binomial(people, expit(logit(risk) + theta))
        return pd.DataFrame({"events": events, "n": people}), logit(risk)
    sizes = people // (1 + controls), people - people // (1 + controls)
    risks = expit(logit(risk) + theta) if measure == "OR" else risk * np.exp(theta), risk
    table = {}
    for arm, n, p in zip(("treat", "control"), sizes, risks, strict=True):
        table[f"events_{arm}"] = rng.poisson(n * p) if measure == "IRR" else rng.binomial(n, p)
        table[f"{'time' if measure == 'IRR' else 'n'}_{arm}"] = n
    return pd.DataFrame(table), risk * np.expm1(mu + TAU**2 / 2) if measure == "RD" else mu


def methods(cell: tuple) -> dict:
    found = {"exact": (jb.metarandom, {}), "normal": (jb.metarandom, {"likelihood": "normal"})}
    if cell[0] == "OR" and cell[1] != RISKS[-1]:
        found["bcmixmeta"] = jb.bcmixmeta, {}
        found |= {"meta": (jb.meta, {})} if cell[1] == RISKS[0] and not cell[3] else {}
    return found


def replicate(place: int, number: int) -> dict:
    cell, results = CELLS[place], {}
    table, truth = review(cell, np.random.default_rng([place, number]))
    warnings.simplefilter("ignore")
    for name, (model, options) in methods(cell).items():
        try:
            fit = model(table, measure=cell[0], seed=number, cores=1, progress=False, **options)
        except jb.InputError:  # Too few studies have any event.
            continue
        limits = np.quantile(fit.draws["mu"], [0.5, 0.025, 0.975]) - truth
        results[name] = [*limits.tolist(), fit.converged]
    return {"cell": place, "number": number, "results": results}


def finished(path: Path) -> list[dict]:
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}}")]


def run(path: Path, replicates: int, jobs: int, measures: list[str]) -> None:
    done = {(line["cell"], line["number"]) for line in finished(path)}
    keys = [(k, n) for n in range(replicates) for k, x in enumerate(CELLS) if x[0] in measures]
    work = (delayed(replicate)(*key) for key in keys if key not in done)
    with path.open("a") as file:
        print(file=file)
        for line in Parallel(jobs, return_as="generator_unordered")(work):
            print(json.dumps(line), file=file, flush=True)


def show(path: Path) -> None:
    columns = ["cell", "method", "error", "lower", "upper", "converged"]
    rows = [(x["cell"], name, *own) for x in finished(path) for name, own in x["results"].items()]
    fits = pd.DataFrame(rows, columns=columns)
    fits = fits.assign(covers=fits.eval("lower < 0 < upper"), width=fits.eval("upper - lower"))
    means = fits.groupby(["method", "cell"])[["error", "covers", "width"]].mean()

    def figures(method: str, place: int) -> list[str]:
        error, covers, width = means.loc[(method, place)]
        return [f"{covers:.0%}", f"{error:+.2g}", f"{width:.3g}"]

    def described(place: int) -> list[str]:
        measure, risk, controls, has_effect = CELLS[place]
        arms = ["", ""] if measure == "PLO" else [f"1:{controls}", "yes" if has_effect else "no"]
        return [measure, f"{risk:.1%}", *arms]

    titles = ("Measure", "Risk", "Arms", "Effect", "Coverage", "Mean error", "Width")
    header(*titles, "Normal: coverage", "Mean error", "Width")
    for place in means.loc["exact"].index:
        row(*described(place), *figures("exact", place), *figures("normal", place))
    header("Model", *titles, "Width over metarandom's")
    for method, place in means.drop(["exact", "normal"]).index:
        ratio = means.loc[(method, place), "width"] / means.loc[("exact", place), "width"]
        row(method, *described(place), *figures(method, place), ratio)
    by_measure = fits.groupby(["method", fits["cell"].map(lambda place: CELLS[place][0])])
    print("\n", by_measure[["covers", "converged"]].agg(["mean", "size"]).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["run", "show"])
    parser.add_argument("results", type=Path)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--measures", nargs="+", default=[cell[0] for cell in CELLS])
    given = parser.parse_args()
    if given.action == "run":
        run(given.results, given.replicates, given.jobs, given.measures)
    show(given.results)
