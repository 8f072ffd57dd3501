"""How the estimates would move if the between-study SD tau were known (above), and how plausible
each value of tau is (below). The dots at the right are the limits as tau grows without bound.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.errors import InputError
from jarbes_py.plots import axis, studies, style, text
from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies.covariates import design_rows
from jarbes_py.summary.given_tau import given_tau, is_normal_model
from jarbes_py.summary.tables import estimate

_MOST_LABELLED, _MOST_DRAWN = 30, 300


def applies(spec: Spec) -> bool:
    return is_normal_model(spec) and not isinstance(spec.priors["tau"], Fixed)


def _combinations(spec: Spec, given: dict[str, Any] | None) -> dict[str, np.ndarray]:
    """Each is a row of covariates by name, or a list of weights for the intercept and slopes."""
    size = len(spec.design.names) if spec.design else 0
    if not given:
        return {"Pooled": np.r_[1, spec.design.matrix.mean(axis=0) if spec.design else []]}
    found = {}
    for name, row in given.items():
        if isinstance(row, dict) and spec.design:
            row = np.r_[1, design_rows(spec.studies.table, spec.design.formula, row)[0]]
        if np.shape(row) != (1 + size,):
            raise InputError(
                f"The combination {name!r} must give the covariates by name, or {1 + size} "
                "weights: one for the intercept and one for each slope."
            )
        found[name] = np.asarray(row, float)
    return found


def table(
    spec: Spec, draws: Draws, combinations: dict[str, Any] | None = None, tau: Any = None
) -> pd.DataFrame:
    if tau is None:
        tau = np.linspace(0, 1.15 * np.quantile(spec.pick(draws, Role.HETEROGENEITY), 0.99), 120)
    tau = np.atleast_1d(np.asarray(tau, float))
    found = given_tau(spec, tau)
    labels, mean, sd = spec.labels("study"), list(found.theta_mean.T), list(found.theta_sd.T)
    kinds = ["study"] * len(labels)
    for name, row in _combinations(spec, combinations).items():
        for items, item in zip(
            (kinds, labels, mean, sd), ("combination", name, *found.combination(row)), strict=True
        ):
            items.append(item)
    index = [np.repeat(kinds, len(tau)), np.repeat(labels, len(tau)), np.tile(tau, len(labels))]
    columns = {"mean": np.ravel(mean), "sd": np.ravel(sd)}
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays(index, names=["kind", "name", "tau"]))


def draw(
    spec: Spec, draws: Draws, combinations: dict[str, Any] | None = None, intervals: bool = False
) -> Figure:
    found, natural, n = (
        table(spec, draws, combinations),
        spec.measure.natural,
        len(spec.studies.table),
    )
    lines = found.index.droplevel("tau").unique()
    tau = found.index.get_level_values("tau").unique().to_numpy()
    mean, sd = (found[name].to_numpy().reshape(len(lines), -1) for name in ("mean", "sd"))
    far = 1e4 * (np.ptp(spec.studies.table["TE"]) + spec.studies.table["seTE"].max())
    limit = table(spec, draws, combinations, far)["mean"].to_numpy()
    labelled = list(range(0 if n <= _MOST_LABELLED else n, len(lines)))
    names = [style.plain(lines[i][1], 32) for i in labelled]

    right = 0.45 + text.widest(names, 8) / 72
    ax, below = style.panels([5], [4.6, 1.5], right=right, gaps=(0, 0.15))[:, 0]
    edge = 1.08 * tau[-1]
    colours = [style.COLOURS[i % 6] for i in range(n)] + [style.INK] * (len(lines) - n)
    for i in [*style.some(np.arange(n), _MOST_DRAWN), *range(n, len(lines))]:
        look: dict[str, Any] = {"color": colours[i], "lw": 2 if i >= n else 1 if n < 60 else 0.3}
        ax.plot(tau, natural(mean[i]), linestyle="--" if i >= n else "-", **look)
        ends = natural(np.array([mean[i, -1], limit[i]]))
        ax.plot([tau[-1], edge], ends, ":", marker="o", markevery=[1], markersize=3, **look)
        if intervals:
            band = natural(mean[i] - studies.Z * sd[i]), natural(mean[i] + studies.Z * sd[i])
            ax.fill_between(tau, *band, color=colours[i], alpha=0.08, linewidth=0)
    covered = np.append(
        limit, [mean - intervals * studies.Z * sd, mean + intervals * studies.Z * sd]
    )
    axis.effect_axis(ax, spec.measure, covered, "y")
    _name_lines(ax, names, natural(limit[labelled]), [colours[i] for i in labelled], edge)
    _draw_tau(below, spec, spec.pick(draws, Role.HETEROGENEITY), tau)
    ax.set_xlim(below.set_xlim(0, 1.02 * edge))
    ax.tick_params(labelbottom=False)
    return style.figure_of(ax)


def _name_lines(ax: Axes, names: list[str], ends: np.ndarray, colours: list[str], x: float) -> None:
    """Labels at the lines' ends, pushed apart just enough to be read."""
    heights = (ax.transScale + ax.transLimits).transform([(x, end) for end in ends])[:, 1]
    order, steps = heights.argsort(), 0.03 * np.arange(len(ends))
    slack = heights[order] - steps
    placed = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    for i, height in zip(order, placed.clip(0, 1 - steps[-1]) + steps, strict=True):
        ax.annotate(
            names[i],
            (x, ends[i]),
            (1.04, height),
            textcoords="axes fraction",
            va="center",
            fontsize=8,
            arrowprops={"arrowstyle": "-", "color": colours[i], "lw": 0.5, "relpos": (0, 0.5)},
        )


def _draw_tau(ax: Axes, spec: Spec, sampled: np.ndarray, grid: np.ndarray) -> None:
    tau = grid.clip(1e-6 * grid[-1])
    likelihood, prior = (
        given_tau(spec, tau).regression.log_likelihood,
        spec.priors["tau"].density(tau),
    )
    posterior = prior * np.exp(likelihood - likelihood.max())
    posterior *= np.mean(sampled < tau[-1]) / np.trapezoid(posterior, tau)
    median, lower, upper = estimate(sampled, interval="hdi")
    inside = (tau >= lower - tau[1]) & (tau <= upper)
    ax.plot(tau, posterior, color=style.BLUE)
    ax.fill_between(tau, posterior, where=inside, color=style.BLUE, alpha=0.3, label="Shortest 95%")
    ax.vlines(median, 0, np.interp(median, tau, posterior), style.BLUE, label="Median")
    ax.plot(tau, prior, "--", color=style.ORANGE, label="Prior")
    ax.set(ylim=(0, 1.15 * posterior.max()), yticks=[], ylabel="Density")
    ax.set_xlabel(f"Between-study SD tau ({spec.measure.scale_name})")
    ax.legend(frameon=False, fontsize=style.SIZE, loc="upper right")
