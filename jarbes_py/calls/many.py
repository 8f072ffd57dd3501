"""One model over many tables."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from jarbes_py.calls.building import build_model
from jarbes_py.errors import OUR_FILES, ConvergenceWarning, InputError, InputWarning
from jarbes_py.models import form_of, model_function
from jarbes_py.sampling import Settings
from jarbes_py.studies import read_table
from jarbes_py.studies.catalogue import catalogued_measure, locate
from jarbes_py.support.wording import listing
from jarbes_py.workflows.parallel import run_all


def fit_many(
    model: Any,
    data: Any,
    by: str | Sequence[str] | None = None,
    *,
    seed: int | None = None,
    cores: int | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Fit one model to each of many tables, or to each group of one table, in parallel.

    Parameters
    ----------
    model : str or model function
    data : dict or list of tables; or one table, with `by`
    by : str or list of str, optional
        The columns whose values form the groups.
    **options
        Those of the model function. Every group gets the same seed.

    Returns
    -------
    pandas.DataFrame
        The rows of each fit's `summary()`, after its group. A group that failed has one row,
        with the reason in `error`. A `by` column named like one of these gets the ending _group.
    """
    name = getattr(model, "__name__", model)
    model_function(name)
    keys, groups = _groups(data, by, options)
    if by is not None and not isinstance(data, pd.DataFrame) and form_of(name) == "effects":
        options["measure"] = options.get("measure") or catalogued_measure(locate(data))
    options |= {"seed": Settings(seed=seed, cores=cores).chosen_seed()}
    jobs = [(name, table, options) for table in groups.values()]
    results = run_all(_summary, jobs, "Fitting", cores, progress)
    if all(isinstance(result, Exception) for result in results):
        raise results[0]
    own = next(result for result in results if not isinstance(result, Exception)).columns
    keys = [f"{key}_group" if key in (*own, "error") else key for key in keys]
    parts, failed, unsettled = [], [], []
    for group, result in zip(groups, results, strict=True):
        if isinstance(result, Exception):
            failed.append(", ".join(map(str, group)))
            result = pd.DataFrame({"converged": [False], "error": str(result)})
        elif not result["converged"].all():
            unsettled.append(", ".join(map(str, group)))
        parts.append(result.assign(**dict(zip(keys, group, strict=True))))
    for names, text, kind in (
        (failed, "could not be fitted (see the column error)", InputWarning),
        (unsettled, "did not converge", ConvergenceWarning),
    ):
        if names:
            warnings.warn(
                f"These groups {text}: {listing(names)}.", kind, skip_file_prefixes=OUR_FILES
            )
    return pd.concat(parts, ignore_index=True).reindex(
        columns=list(dict.fromkeys([*keys, *own, "error"]))
    )


def _summary(name: str, table: Any, options: dict[str, Any]) -> pd.DataFrame:
    fit = build_model(name, table, **options).fit_quietly(cores=1, progress=False)
    spec, summary = fit.spec, fit.summary().reset_index()
    summary.attrs = {}
    return summary.assign(
        n_studies=len(spec.studies.table),
        measure=spec.studies.measure,
        direction=spec.direction,
        anchors="; ".join(
            f"{x} ({'un' * (not biased)}biased)" for x, biased in spec.anchors.items()
        ),
        left_out="; ".join(spec.studies.left_out),
        seed=str(fit.seed),
        converged=fit.converged,
    )


def _groups(data: Any, by: Any, options: dict[str, Any]) -> tuple[list[str], dict[tuple, Any]]:
    if by is None:
        if not isinstance(data, Mapping | list | tuple) or not data:
            raise InputError("Give a dict or list of tables, or one table and by=COLUMN.")
        tables = data if isinstance(data, Mapping) else dict(enumerate(data))
        return ["table"], {(name,): table for name, table in tables.items()}
    keys = [by] if isinstance(by, str) else list(by)
    if not isinstance(data, pd.DataFrame):
        data = read_table(data, **{name: options.pop(name, None) for name in ("sheet", "encoding")})
    if unknown := [key for key in keys if key not in data]:
        raise InputError(
            f"There is no column {unknown[0]!r}. There are {listing(map(str, data), 40)}."
        )
    if data.empty:
        raise InputError("The table has no studies.")
    return keys, dict(iter(data.groupby(keys, dropna=False, observed=True)))
