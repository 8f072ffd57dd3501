"""`jarbes classical`"""

from collections.abc import Sequence
from typing import Any

import typer

from jarbes_py import frequentist
from jarbes_py.calls.arguments import INPUT, MODEL, InputOptions, declared
from jarbes_py.cli import output
from jarbes_py.cli.building import File, single
from jarbes_py.cli.plot_options import check_used, looks_of, with_plot_options
from jarbes_py.cli.report import ControlRisk


@with_plot_options
def classical(
    file: File,
    form: output.Format = "text",
    report: output.Report = None,
    plots: output.Plots = None,
    control_risk: ControlRisk = None,
    *,
    looks: dict[str, Any],
    **options: Any,
) -> None:
    """Run a classical meta-analysis. The plots are forest and funnel."""
    kinds = output.checked(plots, [report], [file])
    check_used(looks, [*kinds.values(), *["forest"] * bool(report)])
    result = frequentist.classical(file, **options)
    if report:
        result.report(report, control_risk=control_risk or None, **looks_of("forest", looks))
    output.write_plots(result, kinds, looks)
    output.show(result, result.summary(), form)


def command(arguments: Sequence[str]) -> typer.Typer:
    arguments_in = declared(InputOptions, INPUT)
    return single(classical, [*declared(frequentist.classical, MODEL), *arguments_in])
