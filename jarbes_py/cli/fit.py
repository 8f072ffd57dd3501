"""`jarbes fit`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from jarbes_py.calls import build_model
from jarbes_py.cli import output
from jarbes_py.cli.building import File, for_each_model
from jarbes_py.errors import InputError
from jarbes_py.workflows.many import fit_many

By = Annotated[list[str] | None, typer.Option(help="Fit each group of this column. Repeatable.")]
Script = Annotated[str | None, typer.Option(help="Run your edit of `jarbes script`'s output.")]
Templates = Annotated[str | None, typer.Option(help="A folder of your own templates.")]


def fit(
    model: str,
    file: File,
    form: output.Format = "text",
    report: output.Report = None,
    save: output.Save = None,
    plots: output.Plots = None,
    by: By = None,
    script: Script = None,
    templates: Templates = None,
    **options: Any,
) -> None:
    """Fit a model to a file of studies. `jarbes fit MODEL --help` lists its options."""
    if by:
        if report or save or plots or script or templates:
            raise InputError(
                "--by prints one table. For files or an edited script, fit a group alone."
            )
        table = fit_many(model, file, by, **options)
        output.show(_brief(table, list(table.columns[: len(by)])), table, form, index=False)
        raise typer.Exit(0 if table["converged"].all() else output.NOT_CONVERGED)
    kinds = output.checked(plots, [report, save], [file, script, options.get("data_ipd")])
    built = build_model(model, file, **options)
    if templates:
        built = built.with_templates(templates)
    if script:
        built = built.edit(Path(script).read_text("utf-8-sig", "replace"))
    if kinds:
        from jarbes_py.plots import check_kind

        for kind in kinds.values():
            check_kind(built.spec, kind)
    output.finish(built.fit(), form, report, save, kinds)


def _brief(table: Any, by: list[str]) -> str:
    """The first parameter of each group."""
    columns = [*by, "n_studies", "parameter", "median", "lower", "upper", "converged"]
    first = table.drop_duplicates(by)
    text = first[columns].to_string(index=False, float_format="{:.3g}".format, na_rep="")
    errors = (
        f"{', '.join(map(str, row[by]))}: {row['error']}"
        for _, row in first.dropna(subset="error").iterrows()
    )
    return "\n".join([text, "On the analysis scale. --format csv gives every parameter.", *errors])


def command(arguments: Sequence[str]) -> typer.Typer:
    return for_each_model(fit, arguments)
