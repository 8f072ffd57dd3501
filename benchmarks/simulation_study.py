"""The simulation study of Verde and Rosner (2025), section 3, repeated many times.

    python benchmarks/simulation_study.py run RESULTS.jsonl [--replicates 100]
    python benchmarks/simulation_study.py show RESULTS.jsonl [--figures docs/figures]

`run` appends a line for each finished replicate, so it can be stopped and started again.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import jarbes_py as jb

MU, TAU = 1.0, 0.5
STEM_CELLS = Path(__file__).parents[2] / "shared" / "data" / "jarbes" / "stemcells.csv"
# Studies, the share of them that is biased, and its direction.
SCENARIOS = [(n, share, "positive") for n in (20, 30) for share in (0, 0.1, 0.3, 0.5)]
SCENARIOS.append((20, 0.15, "negative"))
METHODS = {
    "random effects": (jb.metarandom, {}),
    "oracle": (jb.metarandom, {}),
    "bcmeta": (jb.bcmeta, {}),
    "bcmixmeta": (jb.bcmixmeta, {}),
    "bcmeta, as in R": (jb.bcmeta, {"anchors": "extremes", "unit": 1}),
    "bcmixmeta, as in R": (jb.bcmixmeta, {"anchors": "extremes", "unit": 1}),
}
PERCENTILES = [2.5, *range(5, 100, 5), 97.5]


def replicate(scenario: int, number: int, iterations: int | None) -> dict:
    n, share, direction = SCENARIOS[scenario]
    # As in the paper: the sizes of the COVID studies for 20 studies, the stem-cell trials' for 30.
    sizes = pd.read_csv(STEM_CELLS)["sample.size"] if n == 30 else None
    seed = 1000 * number + scenario
    table = jb.simulate(
        n, share, direction=direction, mu=MU, tau=TAU, sample_sizes=sizes, seed=seed
    )
    results = {}
    warnings.simplefilter("ignore", jb.ConvergenceWarning)
    for method, (model, options) in METHODS.items():
        studies = table[~table["is_biased"]] if method == "oracle" else table
        fit = model(
            studies, seed=seed, cores=1, progress=False, nr_iterations=iterations, **options
        )
        results[method] = {
            name: np.percentile(fit.draws[name], PERCENTILES).round(4).tolist()
            for name in ("mu", "tau")
        } | {"mean": fit.draws["mu"].mean(), "converged": fit.converged}
    return {"scenario": scenario, "number": number, "results": results}


def finished(path: Path) -> list[dict]:
    """The replicates in the file. A last line that was cut short does not count."""
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}}}")]


def run(path: Path, replicates: int, iterations: int | None, jobs: int) -> None:
    done = {(row["scenario"], row["number"]) for row in finished(path)}
    wanted = [(s, n) for n in range(replicates) for s in range(len(SCENARIOS))]
    work = (delayed(replicate)(*key, iterations) for key in wanted if key not in done)
    with path.open("a") as file:
        print(file=file)
        for row in Parallel(jobs, return_as="generator_unordered")(work):
            print(json.dumps(row), file=file, flush=True)


def title(scenario: int) -> str:
    n, share, direction = SCENARIOS[scenario]
    return f"{n} studies, {share:.0%} biased{' the other way' if direction == 'negative' else ''}"


def table(results: pd.DataFrame) -> None:
    print("| Scenario | Method | Mean error | RMSE | Coverage | Width |\n|---|---|--:|--:|--:|--:|")
    for (scenario, method), rows in results.groupby(["scenario", "method"], sort=False):
        error = rows["mean"] - MU
        lower, upper = np.stack(rows["mu"])[:, [0, -1]].T
        print(
            f"| {title(scenario) if method == 'random effects' else ''} | {method} "
            f"| {error.mean():+.2f} | {np.sqrt(np.mean(error**2)):.2f} "
            f"| {np.mean((lower < MU) & (upper > MU)):.0%} | {np.mean(upper - lower):.2f} |"
        )
    print(f"\nReplicates: {results.groupby(['scenario', 'method']).size().min()} or more.")
    print(f"Fits that converged: {results['converged'].sum():,} of {len(results):,}.")


def figure(results: pd.DataFrame, name: str, truth: float, folder: Path) -> None:
    """The posteriors of 20 studies, averaged over the replicates."""
    from matplotlib.figure import Figure
    from scipy.stats import gaussian_kde

    picture = Figure(figsize=(10, 5.2), layout="constrained")
    axes = picture.subplots(2, 3, sharex=True, sharey=True).T.ravel()
    grid = np.linspace(-1, 4, 300) if name == "mu" else np.linspace(0, 2.5, 300)
    for ax, method in zip(axes, METHODS, strict=True):
        for scenario, colour in enumerate(["#000000", "#0072B2", "#009E73", "#D55E00"]):
            rows = results[(results["method"] == method) & (results["scenario"] == scenario)]
            values = np.stack(rows[name])[:, 1:-1].ravel()
            smooth = gaussian_kde(values, 0.06 / values.std())
            density = smooth(grid) + (smooth(-grid) if name == "tau" else 0)
            ax.plot(grid, density, color=colour, label=f"{SCENARIOS[scenario][1]:.0%} biased")
        ax.axvline(truth, color="grey", linestyle="--", linewidth=1)
        ax.set(title=method, yticks=[])
        ax.spines[["top", "right", "left"]].set_visible(False)
    axes[1].legend(frameon=False)
    picture.supxlabel(f"{name} (dashed line: the truth)")
    picture.supylabel("Average posterior density")
    picture.savefig(folder / f"simulation-{name}.png", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["run", "show"])
    parser.add_argument("results", type=Path)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--iterations", type=int, help="a chain; by default, until convergence")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--figures", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "run":
        run(arguments.results, arguments.replicates, arguments.iterations, arguments.jobs)
    rows = sorted(finished(arguments.results), key=lambda row: row["scenario"])
    results = pd.DataFrame(
        {"scenario": row["scenario"], "method": method, **found}
        for row in rows
        for method, found in row["results"].items()
    )
    table(results)
    if arguments.figures:
        figure(results, "mu", MU, arguments.figures)
        figure(results, "tau", TAU, arguments.figures)


if __name__ == "__main__":
    main()
