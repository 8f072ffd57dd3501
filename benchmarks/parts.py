"""What the parts cost: python benchmarks/parts.py [PART ...]

The parts are `textbook`, `counts`, `growth`, `start` and `average`. They need no other data.
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from speed import rate
from timing import JARBES, best_wall, header, row, timed

import jarbes_py as jb

POOLED = ("mu", "tau")
PLAIN_DHYPER = """model {
  for (i in 1:N) {
    events_treat[i] ~ dhyper(n_treat[i], n_control[i], events[i], exp(max(-20, min(20, theta[i]))))
    theta[i] ~ dnorm(mu, pow(tau, -2))
  }
  mu ~ dnorm(0, pow(2.82, -2))
  tau ~ dt(0, 4, 1) T(0,)
}"""


def trials(rows: int, people: int = 250) -> pd.DataFrame:
    rng = np.random.default_rng(rows)
    n = rng.integers(people // 5, people * 4 // 5, rows)
    risks = {"treat": 0.03 * np.exp(rng.normal(-0.3, 0.3, rows)), "control": 0.03}
    table = {f"events_{arm}": rng.binomial(n, risk) for arm, risk in risks.items()}
    return pd.DataFrame(table).assign(n_treat=n, n_control=n, lab=np.arange(rows) // 3)


def textbook() -> None:
    header("Model", "Fast", "Textbook", "Ratio")
    for model in ("metarandom", "bcmeta", "bcmixmeta", "meta"):
        fast = rate(model, "covid_hypertension", POOLED)
        plain = rate(model, "covid_hypertension", POOLED, style="textbook", nr_iterations=5000)
        row(model, fast, plain, fast / plain)


def counts() -> None:
    header("Fit", "Ours", "Against", "Ratio")
    table, effects = trials(24), jb.simulate(30, 0.1, seed=1).assign(lab=np.arange(30) // 3)
    exact = rate("metarandom", table, POOLED)
    fit, cpu, _ = timed(jb.metarandom(table, sample=False).edit(PLAIN_DHYPER).fit, seed=1)
    plain = fit.summary(list(POOLED))["ess_bulk"].min() / cpu
    row("metarandom on counts, against a plain `dhyper` script", exact, plain, exact / plain)
    for name, data in (("24 simulated trials", table), ("magnesium", "magnesium")):
        for model in ("bcmeta", "bcmixmeta", "meta"):
            ours, other = (rate(model, data, POOLED, likelihood=x) for x in ("exact", "normal"))
            row(f"{model} on {name}, against its normal fit", ours, other, ours / other)
    for model, data in [
        *((x, effects) for x in ("metarandom", "bcmeta", "bcmixmeta")),
        ("metarandom", table),
    ]:
        ours, other = (rate(model, data, POOLED, cluster=x) for x in ("lab", False))
        what = "nested counts" if data is table else "nested"
        row(f"{model}, {what}, against independent rows", ours, other, ours / other)


def growth() -> None:
    sizes = (20, 200, 2000)
    header("metarandom, CPU s", *(f"{n} rows" for n in sizes))
    for cluster, people in product((False, "lab"), (250, 25_000, 2_500_000)):
        name = f"{'Nested counts' if cluster else 'Counts'}, {people:,} people a trial"
        fits = (timed(jb.metarandom, trials(n, people), cluster=cluster, seed=1) for n in sizes)
        row(name, *(fit.cpu for fit in fits))
    tables = (jb.simulate(n, 0, seed=1).assign(lab=np.arange(n) // 3) for n in sizes)
    row("Nested", *(timed(jb.metarandom, table, cluster="lab", seed=1).cpu for table in tables))


def start() -> None:
    header("Wall s", "Ours", "Against", "Ratio")
    for command, library in (
        ("--help", "numpy"),
        ("read bcg", "pandas"),
        ("fit metarandom bcg", "pyjags"),
    ):
        ours = best_wall(JARBES, *command.split())
        theirs = best_wall(sys.executable, "-c", f"import {library}")
        row(f"`jarbes {command}`, against importing {library}", ours, theirs, ours / theirs)
    for model in ("metarandom", "bcmixmeta", "meta"):
        ours, theirs = (
            np.median(
                [
                    timed(getattr(jb, model), "covid_hypertension", seed=seed, backend=x).wall
                    for seed in range(7)
                ]
            )
            for x in ("program", "pyjags")
        )
        row(f"{model} through the JAGS program, against pyjags", ours, theirs, ours / theirs)


def average(seeds: int = 30) -> None:
    """Whether the effective draws that `meta` reports are real: they must explain its scatter."""
    header("Table", "Reported ESS", "ESS from the scatter over seeds")
    for name in ("covid_hypertension", "magnesium"):
        fits = (jb.meta(name, likelihood="normal", seed=seed) for seed in range(seeds))
        mu = pd.DataFrame([fit.summary("mu").iloc[0] for fit in fits])
        row(name, mu["ess_bulk"].mean(), (mu["sd"].mean() / mu["mean"].std()) ** 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for model in (jb.meta, jb.bcmeta, jb.bcmixmeta):  # Imports are not part of a call.
        model(trials(9), cluster="lab", nr_iterations=40)
    parts = {
        "textbook": textbook,
        "counts": counts,
        "growth": growth,
        "start": start,
        "average": average,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
