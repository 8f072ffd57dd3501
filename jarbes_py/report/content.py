"""The report of a Bayesian fit: first what a clinician needs, and last what a statistician does."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py import plots
from jarbes_py.report import tables
from jarbes_py.report.document import Block, Document, Figure, Text, bullets
from jarbes_py.spec import Draws, Role, Run, Spec
from jarbes_py.summary import absolute, account, bias, findings, kinds, sizes, subgroups, trust
from jarbes_py.summary.citations import Methods
from jarbes_py.summary.convergence import Convergence
from jarbes_py.summary.heterogeneity import small_study_test
from jarbes_py.summary.methods import methods
from jarbes_py.summary.tables import estimate, studies, with_every_row
from jarbes_py.support.wording import count, listing, numbers

# The plots of each section, as far as they apply. Those left out add little to these.
_RESULTS = ("regression", "baseline_risk", "effect", "arms")
_BIAS = ("mechanisms", "selection", "funnel")
_CHECKS = ("posterior", "bias", "weights", "prior", "chains")


def content(
    spec: Spec,
    draws: Draws,
    run: Run,
    convergence: Convergence,
    others: dict[str, np.ndarray],
    control_risk: Any = None,
    refits: pd.DataFrame | None = None,
    **looks: Any,
) -> Document:
    """`others` holds other methods' pooled effects, and `looks` the forest plot's options."""
    draw = partial(plots.plot, spec, draws, converged=convergence.converged)
    available = set(plots.kinds_for(spec)) - _idle_plots(spec)

    def figures(*wanted: str) -> list[Block]:
        return [figure(draw, kind, looks) for kind in wanted if kind in available]

    about_bias = bias.sentences(spec, draws, each_kind=False)
    is_average = bool(spec.name_of(Role.MECHANISM_EFFECT))
    results: list[Block] = figures("forest")
    text, further = methods(spec, run, convergence), []
    if refits is not None:
        further.append("In sensitivity analyses, we refitted under the assumptions in their table.")
    if control_risk is not None or (
        spec.name_of(Role.POOLED) and absolute.typical_risk(spec.all_studies)
    ):
        results.append(tables.of_absolute(absolute.absolute(spec, draws, control_risk)))
        further.append(absolute.METHOD)
    every_study = with_every_row(spec, studies(spec, draws))
    versions = "; ".join(f"{name} {version}" for name, version in run.versions.items())
    sections: dict[str, list[Block]] = {
        "Results": [*results, bullets(findings.details(spec, draws)), *figures(*_RESULTS)],
        "Subgroups": [tables.of_subgroups(spec, draws)] if subgroups.names(spec) else [],
        "Bias": [
            bullets([*about_bias, *([str(test)] if (test := small_study_test(spec)) else [])]),
            *([tables.of_mechanisms(spec, draws)] if is_average else []),
            *figures(*_BIAS),
        ],
        "Sensitivity analyses": [] if refits is None else [tables.of_refits(refits, spec.measure)],
        "Studies": [
            tables.of_studies(spec.all_studies, every_study),
            bullets(account.data(spec)),
        ],
        "Methods": methods_blocks(text, further),
        "The model in detail": [
            bullets(
                [*spec.assumptions, *account.priors(spec), *account.sampling(run, convergence)]
            ),
            bullets(_predictive_check(spec, draws) if "predictive" in available else []),
            tables.of_parameters(spec, draws),
            *figures(*_CHECKS),
        ],
        "Script": [Text("code", [run.script]), Text("paragraph", [f"{versions}."])],
    }
    doubts = [*about_bias[:1], *trust.sentences(spec, draws, run), *trust.anchors(spec)]
    doubts += left_out(spec.studies.left_out)
    doubts.append(
        f"The computation {'converged' if convergence.converged else 'did not converge'}."
    )
    return Document(
        title=f"{spec.title}: {sizes.of_studies(spec)}",
        finding=findings.finding(spec, draws),
        brief={"What it means": findings.meaning(spec, draws, control_risk), account.TRUST: doubts},
        sections=sections,
        estimates=_estimates(spec, draws, others),
        warning="" if convergence.converged else account.not_converged(run, convergence),
    )


def _predictive_check(spec: Spec, draws: Draws) -> list[str]:
    outside = plots.table(spec, draws, "predictive")["outside"]
    names = f" ({listing(outside.index[outside])})" * bool(outside.any())
    return [
        f"Posterior predictive check: {outside.sum():,} of {len(outside):,} results{names} fell "
        "outside the 95% range expected of a new, unbiased study of the same size. About one in "
        "twenty does so by chance."
    ]


def _idle_plots(spec: Spec) -> set[str]:
    """Those that apply, but would show nothing new."""
    idle = set() if findings.covariates(spec) else {"regression"}
    chances = {kind: row["probability"] for kind, row in spec.facts.get("mechanisms", {}).items()}
    if chances and chances.get("selection", 0) + chances.get("hacking", 0) < 0.05:
        idle.add("selection")
    return idle


def figure(draw: Callable[..., Any], kind: str, looks: dict[str, Any]) -> Figure:
    def fitted(width: float | None) -> Any:
        return draw(kind, **({"width": width} | looks if kind == "forest" else {}))

    return Figure(kind, plots.caption(kind), fitted)


def left_out(reasons: dict[str, str]) -> list[str]:
    rows = count(len(reasons), "row of the table was", "rows of the table were")
    return [f"{rows} left out: see Studies."] if reasons else []


def methods_blocks(text: Methods, further: list[str]) -> list[Block]:
    paragraphs = [" ".join(sentences) for sentences in [*text.paragraphs, further] if sentences]
    return [Text("paragraph", paragraphs), Text("references", text.references)]


def _estimates(spec: Spec, draws: Draws, others: dict[str, np.ndarray]) -> dict[str, list[str]]:
    if not spec.name_of(Role.POOLED):
        return {}
    name = f"Allowing for {kinds.allowed(spec)}" if len(spec.biases) == 1 else "This model"
    found = {name: estimate(spec.pick(draws, Role.POOLED))} | others
    return {name: numbers(spec.measure.natural(limits)) for name, limits in found.items()}
