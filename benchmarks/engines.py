"""bcmixmeta on the stem cells, by sampler: JARBES_ENGINES=PREFIX python benchmarks/engines.py"""

import contextlib
import os
import re
import sys
import tempfile
import warnings

from timing import header, output, real_table, row, timed

import jarbes_py as jb

RUNNERS = {"nimble": (["Rscript", "run.R"], 50_000), "stan": ([sys.executable, "run.py"], 2500)}

warnings.simplefilter("ignore", jb.ConvergenceWarning)
model = jb.bcmixmeta(real_table("stemcells.csv"), anchors="extremes", unit=1, sample=False, seed=1)
jb.metarandom("bcg")  # Imports are not part of a call.
header("Sampler", "CPU s to compile", "CPU s to sample", "Smallest ESS", "ESS per CPU second")
fit, cpu, _ = timed(model.fit, nr_iterations=5000)
row("jarbes_py", "included", cpu, fit.convergence.ess, fit.convergence.ess / cpu)
for to, (command, iterations) in RUNNERS.items():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        model.export(".", to, nr_iterations=iterations, nr_thin=max(iterations // 10_000, 1))
        text = output("micromamba", "run", "-p", os.environ["JARBES_ENGINES"], *command)
        compiling, cpu = map(
            float, re.search(r"compile: (\S+) and to sample: (\S+)", text).groups()
        )
        fit = jb.read_draws(".")
        row(fit.run.engine, compiling, cpu, fit.convergence.ess, fit.convergence.ess / cpu)
