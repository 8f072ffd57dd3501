"""Effective draws per CPU second, for the whole call: python benchmarks/speed.py [PART ...]

The parts are `yardstick` and `r`. Run it on an idle machine.
"""

import json
import sys
from collections.abc import Sequence
from statistics import geometric_mean

import pandas as pd
from arviz_stats.base import array_stats
from timing import SHARED, header, real_table, row, timed, yardstick

import jarbes_py as jb
from jarbes_py.models import options_of
from jarbes_py.summary.convergence import scalars

SEEDS = (1, 2, 3)
HEADLINE = ("mu", "tau", "p_bias", "B")
# What an iteration of the yardstick's bcmixmeta took on the machine that measured R.
R_MACHINE_SECONDS = 175e-6


def long_covid(category: str) -> pd.DataFrame:
    return real_table("jarbes/longcovid.csv", f"category == '{category}'", measure="RATIO")


def tables() -> dict[str, pd.DataFrame]:
    acupuncture = {"TE": "hedges_g", "seTE": "std_err"}
    return {
        "stem cells": real_table("stemcells.csv"),
        "COVID, hypertension": real_table("covid_hypertension.csv"),
        "acupuncture": real_table("jarbes/acupuncture.csv", columns=acupuncture),
        "COPD": real_table("copd.csv"),
        "long COVID, renal": long_covid("RENAL DISORDERS"),
        "healing": real_table("jarbes/healing.csv"),
        "hips": real_table("jarbes/hips.csv", columns={"RR": "Relative_risks_computed"}),
        "COVID, diabetes": real_table(
            "jarbes/covid19.csv", "endpoint == 'severity' and `risk.factor` == 'diabetes'"
        ),
        "ppvcap": real_table("jarbes/ppvcap.csv"),
        "long COVID, lung": long_covid("LUNG DISORDERS"),
    }


def rate(
    model: str,
    data: object,
    names: tuple[str, ...],
    seeds: Sequence[int] = SEEDS,
    **options: object,
) -> float:
    """The smallest bulk ESS per CPU second of default fits."""
    sizes = dict.fromkeys(names, 0.0)
    runs = [timed(getattr(jb, model), data, seed=seed, **options) for seed in seeds]
    for fit, _, _ in runs:
        for name, _, draws in scalars(fit.spec, fit.draws, fit.spec.parameters):
            if name in sizes:
                sizes[name] += float(array_stats.ess(draws))
    return min(sizes.values()) / sum(run.cpu for run in runs)


def against_the_yardstick() -> None:
    for model, draws in (("bcmeta", 75_000), ("bcmixmeta", 25_000)):
        header(model, "Studies", "Yardstick", "Ours", "Ratio", "Default anchors")
        ratios, relative = [], []
        for name, table in tables().items():
            base = yardstick(model, table, draws)["ess_per_cpu_second"]
            ours = rate(model, table, HEADLINE, anchors="extremes", unit=1)
            default = rate(model, table, HEADLINE, unit=1)
            ratios.append(ours / base)
            relative.append(default / ours)
            row(name, len(table), base, ours, ratios[-1], relative[-1])
        row("**Geometric mean**", "", "", "", geometric_mean(ratios), geometric_mean(relative))


def against_r() -> None:
    run = yardstick("bcmixmeta", real_table("stemcells.csv"), 10_000)
    faster = R_MACHINE_SECONDS / (run["cpu_seconds"] / (4 * 11_000))
    print(f"\nThis machine is {faster:.2f} times as fast as the one that measured R.")
    header("Model", "Data", "R, scaled", "Ours", "Ratio")
    for case in json.loads((SHARED / "reference" / "r_jarbes.json").read_text())["cases"]:
        options = dict(case["arguments"])
        if "data_ipd" in options:
            file, columns = options["data_ipd"].split(", columns ")
            options["data_ipd"] = pd.read_csv(SHARED / "data" / file)[columns.split(", ")]
            options["formula"] = f"{columns.split(', ')[0]} ~ ."
        elif "unit" in options_of(case["model"]):
            options |= {"unit": 1, "likelihood": "normal"}
        data = SHARED / "data" / case["data"]
        ours = rate(case["model"], data, tuple(case["parameters"]), **options)
        theirs = case["ess_per_cpu_second"] * faster
        row(case["model"], data.stem, theirs, ours, ours / theirs)


if __name__ == "__main__":
    jb.metarandom("bcg")  # Imports are not part of a call.
    parts = {"yardstick": against_the_yardstick, "r": against_r}
    for part in sys.argv[1:] or parts:
        parts[part]()
