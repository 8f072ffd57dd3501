"""How cost grows with studies and falls with cores: python benchmarks/scaling.py [PART ...]

The parts are `small`, `growth` and `large`. Run it on an idle machine.
"""

import sys
import warnings

from timing import header, peak_megabytes, real_table, row, timed, yardstick

import jarbes_py as jb


def small() -> None:
    stem = real_table("stemcells.csv")
    header("Measure", "Ours", "Against", "Ratio")
    one, two = (
        min(timed(jb.bcmixmeta, stem, seed=1, cores=n).wall for _ in range(3)) for n in (1, 2)
    )
    row("bcmixmeta on the stem cells, wall s: 2 cores against 1", two, one, two / one)
    ours, theirs = (
        timed(jb.metarandom, stem, seed=1).cpu,
        yardstick("metarandom", stem)["cpu_seconds"],
    )
    row("metarandom on the stem cells against the yardstick, CPU s", ours, theirs, ours / theirs)
    code = f"import pandas; jb.bcmixmeta(pandas.DataFrame({stem.to_dict('list')}), seed=1).idata"
    row("bcmixmeta on the stem cells, peak MB", peak_megabytes(code), "", "")


def growth() -> None:
    header("Model, K = 10", "Studies", "CPU µs an iteration and study", "MB above 10 studies")
    for model, options in (("bcmeta", {}), ("bcmixmeta", {"K": 10})):
        options |= {"seed": 1, "nr_iterations": 300}

        def memory(n: int, model: str = model, options: dict = options) -> float:
            return peak_megabytes(f"jb.{model}(jb.simulate({n}, seed=1), **{options})")

        floor = memory(10)
        for n in (100, 300, 1000):
            cpu = timed(getattr(jb, model), jb.simulate(n, seed=1), **options).cpu
            row(model, n, cpu / 1200 / n * 1e6, memory(n) - floor)


def large() -> None:
    stem = real_table("stemcells.csv")
    unit = sum(timed(jb.bcmixmeta, stem, seed=seed).cpu for seed in (1, 2, 3)) / 3
    header(
        "300 studies", "Data", "Converged", "mu (truth 1)", "CPU s", "Stem-cell fits of bcmixmeta"
    )
    for model in ("bcmeta", "bcmixmeta"):
        for seed in range(11, 14 if model == "bcmeta" else 21):
            fit, cpu, _ = timed(
                getattr(jb, model), jb.simulate(300, 0.3, seed=seed), unit=1, seed=1
            )
            mu = "{median:.2f} ({lower:.2f} to {upper:.2f})".format(**fit.summary().loc["mu"])
            row(model, seed, fit.converged, mu, cpu, cpu / unit)
        plain = yardstick(model, jb.simulate(300, 0.3, seed=11), 3000)
        found = f"{plain['mu']:.2f}"
        row(f"yardstick's {model}", 11, f"ESS {plain['ess']:.0f}", found, plain["cpu_seconds"], "")
    peak = peak_megabytes("jb.bcmixmeta(jb.simulate(300, 0.3, seed=11), seed=1).idata")
    print(f"\nbcmixmeta at 300 studies peaks at {peak:.0f} MB.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", jb.ConvergenceWarning)
    jb.metarandom("bcg")  # Imports are not part of a call.
    parts = {"small": small, "growth": growth, "large": large}
    for part in sys.argv[1:] or parts:
        parts[part]()
