"""The `jarbes` command. A subcommand's module is imported only when it runs."""

import io
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from jarbes_py import __version__
from jarbes_py.errors import InputError, SamplerError

# Each is built by `command(arguments)` in the module of its name.
COMMANDS = {
    "fit": "Fit a model to a file of studies.",
    "report": "Write the report of a saved fit, as HTML or for Word.",
    "plot": "Draw a plot of a saved fit, or of a file of studies.",
    "compare": "Compare saved fits.",
    "sensitivity": "Refit a saved fit under other assumptions.",
    "leave-one-out": "Refit a saved fit without each study in turn.",
    "read": "Print the studies of a file as they were understood.",
    "script": "Print a model's BUGS script.",
    "export": "Write a folder that runs in JAGS, NIMBLE, OpenBUGS or Stan.",
    "read-draws": "Summarise the finished run in an exported folder.",
    "classical": "Run a classical meta-analysis.",
    "adjust": "Adjust studies for biases that assessors have judged.",
    "sheet": "Write a blank sheet on which assessors can judge biases.",
    "prior": "Build a prior for the pooled effect from other studies.",
    "simulate": "Simulate studies, some of them biased.",
    "models": "List the models.",
    "datasets": "List the bundled data sets.",
}

app = typer.Typer(
    help="Bayesian meta-analysis that corrects for bias.\n\n"
    "Try: jarbes fit bcmixmeta covid_hypertension",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if not wanted:
        return
    from jarbes_py.sampling import backends

    print(f"jarbes_py {__version__}")
    backend = backends.chosen("auto")
    software = ", ".join(map(" ".join, backends.versions(backend).items()))
    print(f"Backend: {backend} ({software})")
    raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, help="Show the version and backend."),
    ] = False,
) -> None:
    pass


def _dispatch(context: typer.Context) -> None:
    name = str(context.info_name)
    module = import_module(f"jarbes_py.cli.{name.replace('-', '_')}")
    module.command(context.args)(context.args, prog_name=f"jarbes {name}")


for _name, _help in COMMANDS.items():
    app.command(
        _name,
        help=_help,
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_dispatch)


def _show_warning(message: Any, *where: Any, **more: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0; 1 if the sampler failed; 2 for bad input; 3 if a fit did not converge."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="jarbes")
        except (InputError, SamplerError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            sys.exit(1 if isinstance(error, SamplerError) else 2)
