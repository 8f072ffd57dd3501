"""What the commands that end in a fit share: printing it, and writing its files."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import pandas as pd
import typer

from jarbes_py.cli.plot_options import check_used, looks_of
from jarbes_py.errors import InputError
from jarbes_py.plots import save as save_plot
from jarbes_py.plots.options import image_format
from jarbes_py.results import Fit
from jarbes_py.results.loading import load
from jarbes_py.studies import to_csv
from jarbes_py.summary import account
from jarbes_py.support.files import writable
from jarbes_py.workflows.refits import Refits

NOT_CONVERGED = 3
Format = Annotated[
    Literal["text", "csv", "json"],
    typer.Option("--format", help="An account in words, the main table, or JSON."),
]
Report = Annotated[str | None, typer.Option(help="Write a report to this .html or .docx file.")]
Save = Annotated[str | None, typer.Option(help="Save the fit to this netCDF file.")]
KeepColumns = Annotated[
    list[str] | None,
    typer.Option(help="A column for --save to keep although the fit does not use it, or all."),
]
Plots = Annotated[
    list[str] | None,
    typer.Option(
        "--plot",
        help="Write a plot, as in forest=forest.pdf (or .png, .svg, .tiff). Repeatable. "
        "A name with {page} in it gives a file for each page.",
    ),
]
Plot = Annotated[str | None, typer.Option(help="Draw the table in this .png, .svg or .pdf file.")]
Saved = Annotated[str, typer.Argument(help="A file written by `jarbes fit --save`.")]


def checked(
    plots: Sequence[str] | None,
    outputs: Sequence[Any],
    inputs: Sequence[Any],
    looks: dict[str, Any] | None = None,
) -> dict[str, str]:
    """Check every output before any long work. Returns the kind of each plot, by its file."""
    if bad := [item for item in plots or () if "=" not in item]:
        raise InputError(f"--plot takes KIND=FILE, such as forest=forest.png, not {bad[0]!r}.")
    pairs = [item.split("=", 1) for item in plots or ()]
    files = [*filter(None, outputs), *(file for _, file in pairs)]
    if len({writable(file, *filter(None, inputs)).resolve() for file in files}) < len(files):
        raise InputError("Two outputs have the same file name. Give each its own.")
    for _, file in pairs:
        image_format(file)
    check_used(looks or {}, [kind for kind, _ in pairs])
    return {file: kind for kind, file in pairs}


def write_plots(result: Any, plots: dict[str, str], looks: dict[str, Any] | None = None) -> None:
    for file, kind in plots.items():
        save_plot(result.plot(kind, **looks_of(kind, looks or {})), file)


def show(result: object, table: pd.DataFrame, form: str, index: bool = True) -> None:
    """Print a result as its own text, or its table as CSV or JSON."""
    if form == "json":
        rows = (table.reset_index() if index else table).to_json(
            orient="records", double_precision=15
        )
        print(json.dumps(json.loads(rows), indent=2, ensure_ascii=False))
    else:
        print(to_csv(table, index=index).rstrip() if form == "csv" else result)


def finish(
    fit: Fit,
    form: str,
    report: str | None,
    save: str | None,
    plots: dict[str, str],
    looks: dict[str, Any] | None = None,
    keep_columns: Sequence[str] | None = None,
    **reporting: Any,
) -> None:
    # Files first: a reader that closes the pipe early must not cost the user the fit.
    try:
        if save:
            fit.save(save, keep_columns=keep_columns == ["all"] or keep_columns or False)
        if report:
            fit.report(report, **reporting, **looks_of("forest", looks or {}))
        write_plots(fit, plots, looks)
    finally:
        if form == "csv":  # The table has no room for what its reader must know.
            print(*fit.spec.assumptions, *account.data(fit.spec), sep="\n", file=sys.stderr)
        if form == "json":
            print(_as_json(fit))
        else:
            show(fit, fit.summary(), form)
    raise typer.Exit(0 if fit.converged else NOT_CONVERGED)


def refit(saved: str, work: Callable[[Fit], Refits], form: str, plot: str | None) -> None:
    checked([f"={plot}"] if plot else None, [], [saved])
    result = work(load(saved))
    if plot:
        save_plot(result.plot(), plot)
    show(result, result.table, form)
    raise typer.Exit(0 if result.table["converged"].eq(True).all() else NOT_CONVERGED)


def _as_json(result: Fit) -> str:
    def plain(table: pd.DataFrame) -> Any:
        return json.loads(table.to_json(orient="index", double_precision=15))

    spec = result.spec
    content = {
        "model": spec.model,
        "measure": spec.studies.measure,
        "converged": result.converged,
        "seed": result.seed,
        "direction": spec.direction,
        "anchors": spec.anchors,
        "priors": {name: repr(prior) for name, prior in spec.priors.items()},
        "summary": plain(result.summary()),
        "studies": plain(result.studies()),
        "left_out": spec.studies.left_out,
        "account": account.fit_sections(spec, result.draws, result.run, result.convergence),
    }
    return json.dumps(content, indent=2, ensure_ascii=False)
