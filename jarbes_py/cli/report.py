"""`jarbes report`"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer

from jarbes_py.cli import output
from jarbes_py.cli.building import single
from jarbes_py.cli.plot_options import check_used, with_plot_options
from jarbes_py.errors import InputError
from jarbes_py.results import loading
from jarbes_py.studies import to_csv

ControlRisk = Annotated[
    list[float] | None,
    typer.Option(help="A risk without treatment, such as 0.1, for effects per 1,000. Repeatable."),
]
Sensitivity = Annotated[bool, typer.Option("--sensitivity", help="Add sensitivity analyses.")]
Part = Annotated[
    Literal["methods", "subgroups", "absolute", "studies"] | None,
    typer.Option("--print", help="Print the methods paragraph, or a table as CSV."),
]


@with_plot_options
def report(
    saved: output.Saved,
    out: Annotated[str | None, typer.Option(help="The report's .html or .docx file.")] = None,
    part: Part = None,
    control_risk: ControlRisk = None,
    sensitivity: Sensitivity = False,
    *,
    looks: dict[str, Any],
) -> None:
    """Write the report of a saved fit, or print a part of it."""
    if not (out or part):
        raise InputError("Give --out report.html, --out report.docx, or --print methods.")
    output.checked(None, [out], [saved])
    check_used(looks, ["forest"] * bool(out))
    fit, risks = loading.load(saved), control_risk or None
    if out:
        fit.report(out, control_risk=risks, sensitivity=sensitivity, **looks)
    if part == "methods":
        print(fit.methods())
    elif part == "absolute":
        print(to_csv(fit.absolute(risks), index=True).rstrip())
    elif part:
        table = getattr(fit, part)(back_transform=fit.spec.measure.is_transformed)
        print(to_csv(table, index=True).rstrip())
    raise typer.Exit(0 if fit.converged else output.NOT_CONVERGED)


def command(arguments: Sequence[str]) -> typer.Typer:
    return single(report)
