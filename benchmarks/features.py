"""CPU seconds for every model and feature, by size: python benchmarks/features.py [PART ...]

The parts are `models`, `features` and `companions`; the last needs R with metafor.
"""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from timing import JARBES, header, output, real_table, row, timed

import jarbes_py as jb
from jarbes_py.models import MODELS, form_of

SIZES = (10, 30, 300, 3000)
MOST_WITH_BIAS = 2000
NORMAL = ("metarandom", "b3lmeta")


def studies(n: int, form: str = "effects") -> str:
    """A file of simulated studies, in the form that a model reads."""
    rng, table = np.random.default_rng(n), jb.simulate(n, 0.3, seed=n)
    size, effect = table["n"] // 2, table["true_effect"]
    if form == "counts":
        odds = np.exp(rng.normal(-1, 0.7, n)) * np.array([np.exp(effect), np.ones(n)])
        yt, yc = rng.binomial(size, odds / (1 + odds))
        table = pd.DataFrame({"yt": yt, "nt": size, "yc": yc, "nc": size})
    elif form == "arms":
        arms = {"treat": effect, "control": np.zeros(n)}
        table = pd.DataFrame({f"mean_{x}": rng.normal(arms[x], 2 / size**0.5) for x in arms})
        table = table.assign(var_treat=4.0, var_control=4.0, n_treat=size, n_control=size)
    table = table.assign(design=np.arange(n) % 3, dose=rng.normal(size=n), lab=np.arange(n) // 3)
    table["rob"] = np.array(["low", "high", "unclear"])[rng.integers(3, size=n)]
    table.to_csv(f"{form}{n}.csv", index=False)
    return f"{form}{n}.csv"


def models() -> None:
    """400 iterations of one chain, so that cost is compared apart from mixing."""
    rng = np.random.default_rng(1)
    pd.DataFrame(rng.integers(0, 2, (200, 4)), columns=list("abcd")).to_csv("ipd.csv", index=False)
    needs = {"dpmetareg": {"formula": "dose"}} | {
        x: {"data_ipd": "ipd.csv", "formula": "a ~ ."} for x in ("hmr", "bchmr")
    }
    header("CPU ms an iteration", *SIZES, "Command line, default fit of 10, CPU s")
    for model in MODELS:
        options, cells = needs.get(model, {}), []
        for n in SIZES if model in NORMAL else SIZES[:-1]:
            short = {"nr_chains": 1, "nr_iterations": 400, "nr_adapt": 0, "seed": 1}
            cells.append(
                timed(getattr(jb, model), studies(n, form_of(model)), **options, **short).cpu / 0.4
            )
        flags = [f"--{name}={value}" for name, value in options.items()]
        line = timed(output, JARBES, "fit", model, studies(10, form_of(model)), "--seed=1", *flags)
        row(model, *cells, *[""] * (len(SIZES) - len(cells)), line.cpu)


def features() -> None:
    """Outputs are those of a default fit of meta, and at the largest size of metarandom."""
    costs: dict[str, dict[int, float]] = {}
    for n in SIZES:

        def measure(name: str, call: object, *arguments: object, n: int = n, **options: object):
            result, costs.setdefault(name, {})[n], _ = timed(call, *arguments, **options)
            return result

        model = "meta" if n <= MOST_WITH_BIAS else "metarandom"
        file, counts = studies(n), studies(n, "counts")
        pd.read_csv(file).to_excel("studies.xlsx", index=False)
        measure("Read a CSV file", jb.read_studies, file)
        measure("Read an Excel file", jb.read_studies, "studies.xlsx")
        variants = {
            "": (file, {}),
            ", counts": (counts, {}),
            ", nested": (file, {"cluster": "lab"}),
            ", nested counts": (counts, {"cluster": "lab"}),
            ", subgroups": (file, {"subgroups": "design"}),
            ", counts and a covariate": (counts, {"formula": "dose"}),
            ", JAGS program": (file, {"backend": "program"}),
        }
        for name in dict.fromkeys(["metarandom", model]):
            for words, (data, options) in variants.items():
                measure(name + words, getattr(jb, name), data, seed=1, **options)
        if model == "meta":
            measure("meta, ratings", jb.meta, file, ratings="rob", seed=1)
        measure("classical, Mantel-Haenszel", jb.classical, counts, "MH")
        measure("Trim and fill", lambda x: jb.classical(x).trim_and_fill(), file)
        fit = getattr(jb, model)(file, seed=1)
        measure("The account", str, fit)
        for method in ("summary", "studies", "methods"):
            measure(f"`{method}()`", getattr(fit, method))
        measure("`idata`, with replicates", lambda f: f.idata["posterior_predictive"].load(), fit)
        for kind in ("forest", "funnel"):
            measure(f"Plot: {kind}", lambda f, k: f.plot(k).savefig(f"{k}.pdf"), fit, kind)
        measure("Report", fit.report, "r.html")
        measure("Report for Word", fit.report, "r.docx")
        measure("Save", fit.save, "f.nc")
        measure("Load", jb.load, "f.nc")
        measure("Export", fit.export, f"folder{n}")
        for line in (
            f"read {file}",
            f"fit {model} {file} --seed 1",
            f"classical {counts}",
            "report f.nc --out r.html",
            "plot forest f.nc --out f.png",
        ):
            measure(f"`jarbes {line.split()[0]}`", output, JARBES, *line.split())
    header("CPU s", *(f"{n:,} rows" for n in SIZES))
    for name, cells in costs.items():
        row(name, *(cells.get(n, "") for n in SIZES))


def companions() -> None:
    header("Measure, CPU s", "Ours", "Against", "Ratio")
    fits = [timed(jb.bcmixmeta, real_table("stemcells.csv"), seed=seed) for seed in (1, 2, 3)]
    theirs = np.mean([fit.cpu for fit in fits])
    ours = np.mean([timed(fit.result.report, "r.html").cpu for fit in fits])
    row(
        f"The stem-cell report ({Path('r.html').stat().st_size / 1e6:.1f} MB) against its fit",
        ours,
        theirs,
        ours / theirs,
    )
    ours, theirs = (
        np.mean([timed(model, data, seed=seed).cpu for seed in range(5)])
        for model, data in ((jb.armmeta, "amlodipine"), (jb.bcmeta, "covid_hypertension"))
    )
    row("armmeta on amlodipine against bcmeta on COVID", ours, theirs, ours / theirs)
    for n, repeats in ((10, 50), (1000, 1)):
        table = pd.read_csv(studies(n))[["TE", "seTE"]]  # As much as rma is given.
        ours = np.mean([timed(lambda t: jb.classical(t).pooled, table).cpu for _ in range(20)])
        code = (
            f"d <- read.csv('{studies(n)}'); library(metafor); invisible(rma(1:3, 1:3));"
            f"cat(system.time(for (i in 1:{repeats}) rma(d$TE, sei = d$seTE))[[1]] / {repeats})"
        )
        theirs = float(output("Rscript", "-e", code))
        row(f"classical against metafor's rma, {n:,} studies", ours, theirs, ours / theirs)


if __name__ == "__main__":
    warnings.simplefilter("ignore", jb.ConvergenceWarning)
    parts = {"models": models, "features": features, "companions": companions}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        jb.metarandom("bcg", formula="latitude").report("r.html")  # Imports are not part of a call.
        for part in sys.argv[1:] or parts:
            parts[part]()
