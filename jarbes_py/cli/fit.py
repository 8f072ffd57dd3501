"""`jarbes fit`"""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pandas as pd
import typer

from jarbes_py.calls import build_model
from jarbes_py.cli.building import File, for_each_model
from jarbes_py.results import Fit
from jarbes_py.studies import to_csv
from jarbes_py.summary import account

NOT_CONVERGED = 3
Format = Annotated[
    Literal["text", "csv", "json"],
    typer.Option("--format", help="An account in words, the summary table, or everything."),
]


def fit(model: str, file: File, form: Format = "text", **options: Any) -> None:
    """Fit a model to a file of studies. `jarbes fit MODEL --help` lists its options."""
    result = build_model(model, file, **options).fit()
    print(as_text(result, form))
    raise typer.Exit(0 if result.converged else NOT_CONVERGED)


def as_text(result: Fit, form: str) -> str:
    if form == "csv":
        return to_csv(result.summary(), index=True).rstrip()
    return _as_json(result) if form == "json" else str(result)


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


def command(arguments: Sequence[str]) -> typer.Typer:
    return for_each_model(fit, arguments)
