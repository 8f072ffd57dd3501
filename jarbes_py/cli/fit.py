"""`jarbes fit`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from jarbes_py.calls import build_model
from jarbes_py.calls.many import fit_many
from jarbes_py.cli import output
from jarbes_py.cli.building import File, for_each_model
from jarbes_py.cli.plot_options import check_used, looks_of, with_plot_options
from jarbes_py.cli.report import ControlRisk, Sensitivity
from jarbes_py.errors import InputError
from jarbes_py.plots import check_kind
from jarbes_py.plots.options import ForestOptions
from jarbes_py.report import checked as check_report
from jarbes_py.studies import get_measure
from jarbes_py.support.wording import with_interval

By = Annotated[list[str] | None, typer.Option(help="Fit each group of this column. Repeatable.")]
Script = Annotated[str | None, typer.Option(help="Run your edit of `jarbes script`'s output.")]
Templates = Annotated[str | None, typer.Option(help="A folder of your own templates.")]


@with_plot_options
def fit(
    model: str,
    file: File,
    form: output.Format = "text",
    report: output.Report = None,
    control_risk: ControlRisk = None,
    sensitivity: Sensitivity = False,
    save: output.Save = None,
    keep_columns: output.KeepColumns = None,
    plots: output.Plots = None,
    by: By = None,
    script: Script = None,
    templates: Templates = None,
    *,
    looks: dict[str, Any],
    **options: Any,
) -> None:
    """Fit a model to a file of studies. `jarbes fit MODEL --help` lists its options."""
    if (control_risk or sensitivity) and not report:
        raise InputError("--control-risk and --sensitivity add to the report. Give --report too.")
    if keep_columns and not save:
        raise InputError("--keep-columns says what --save keeps. Give --save too.")
    if by:
        if report or save or plots or looks or script or templates:
            raise InputError(
                "--by prints one table. For files or an edited script, fit a group alone."
            )
        table = fit_many(model, file, by, **options)
        output.show(_brief(table, list(table.columns[: len(by)])), table, form, index=False)
        raise typer.Exit(0 if table["converged"].all() else output.NOT_CONVERGED)
    kinds = output.checked(plots, [report, save], [file, script, options.get("data_ipd")])
    check_used(looks, [*kinds.values(), *["forest"] * bool(report)])
    if report:
        check_report(report)
    built = build_model(model, file, **options)
    if templates:
        built = built.with_templates(templates)
    if script:
        built = built.edit(Path(script).read_text("utf-8-sig", "replace"))
    for kind in kinds.values():
        check_kind(built.spec, kind)
    ForestOptions(**looks_of("forest", looks)).check(built.spec.all_studies)
    reporting = {"control_risk": control_risk or None, "sensitivity": sensitivity}
    output.finish(built.fit(), form, report, save, kinds, looks, keep_columns, **reporting)


def _brief(table: Any, by: list[str]) -> str:
    """Each group's pooled effect, on the scale that people report."""
    ranks = table["parameter"].map({"mu_average": 0, "mu": 1})
    first = table.loc[ranks.sort_values(kind="stable").index].drop_duplicates(by).sort_index()
    measures = [get_measure(code if isinstance(code, str) else None) for code in first["measure"]]
    limits = first[["median", "lower", "upper"]].to_numpy(float)
    shown = first[by].assign(studies=first["n_studies"].astype("Int64").astype("string").fillna(""))
    shown["pooled (95% credible interval)"] = [
        "failed"
        if np.isnan(row[0])
        else f"{measure.name} {with_interval(measure.natural(row), '')}"
        for measure, row in zip(measures, limits, strict=True)
    ]
    text = shown.assign(converged=first["converged"]).to_string(index=False)
    where = "At each group's average covariates. " * bool((ranks == 0).any())
    errors = (
        f"{', '.join(map(str, row[by]))}: {row['error']}"
        for _, row in first.dropna(subset="error").iterrows()
    )
    return "\n".join([text, f"{where}--format csv gives every parameter.", *errors])


def command(arguments: Sequence[str]) -> typer.Typer:
    return for_each_model(fit, arguments)
