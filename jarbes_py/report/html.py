"""A fit as HTML: a whole report, or a piece of a notebook."""

import base64
import io
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from jarbes_py.spec import Draws, Role, Run, Spec
from jarbes_py.summary import account, findings, tables
from jarbes_py.summary.convergence import diagnose
from jarbes_py.support.resources import folder
from jarbes_py.support.wording import number

_MOST_ROWS = 2000
_ENGINES = {
    "JAGS": "Plummer M (2003). JAGS: a program for analysis of Bayesian graphical models using "
    "Gibbs sampling. Proceedings of the 3rd International Workshop on Distributed Statistical "
    "Computing."
}
_DIAGNOSTICS = (
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner PC (2021). Rank-normalization, folding, "
    "and localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis "
    "16:667-718."
)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(folder("templates") / "report")
    env = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    env.filters["cell"] = _cell
    return env


def _cell(value: Any, column: str = "") -> str:
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else ""
    return {"r_hat": f"{value:.3f}", "p_biased": f"{value:.2f}"}.get(column) or number(value)


def snippet(title: str, sections: account.Sections, summary: pd.DataFrame | None = None) -> str:
    template = _templates().get_template("notebook.html.j2")
    return template.render(title=title, sections=sections, summary=summary)


def page(spec: Spec, draws: Draws, run: Run, others: dict[str, np.ndarray]) -> str:
    """`others` holds other methods' pooled effects and limits, to show beside this fit's."""
    convergence = diagnose(spec, draws)
    estimates = {}
    if spec.name_of(Role.POOLED):
        own = "Corrected for bias" if spec.name_of(Role.IS_BIASED) else "This model"
        estimates = {own: tables.estimate(spec.pick(draws, Role.POOLED))} | others
    studies = tables.studies(spec, draws)
    return (
        _templates()
        .get_template("page.html.j2")
        .render(
            title=account.heading(spec),
            spec=spec,
            run=run,
            convergence=convergence,
            finding=findings.finding(spec, draws),
            sections=account.fit_sections(spec, draws, run, convergence),
            estimates={name: spec.measure.natural(limits) for name, limits in estimates.items()},
            summary=tables.summary(spec, draws),
            studies=studies.head(_MOST_ROWS),
            hidden=len(studies) - _MOST_ROWS,
            figures=_figures(spec, draws, convergence.converged),
            citations=[*spec.citations, *filter(None, [_ENGINES.get(run.engine)]), _DIAGNOSTICS],
        )
    )


def _figures(spec: Spec, draws: Draws, converged: bool) -> list[dict[str, Any]]:
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from jarbes_py import plots

    figures = []
    for kind in plots.kinds_for(spec):
        figure, image = plots.plot(spec, draws, kind, converged), io.BytesIO()
        # Laid out here, saving draws the figure once instead of twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(image, format="svg", dpi=110, metadata={"Date": None})
        figures.append(
            {
                "kind": kind,
                "caption": plots.caption(kind),
                "width": round(figure.get_figwidth() * 96),
                "svg": base64.b64encode(image.getvalue()).decode(),
            }
        )
    return figures
