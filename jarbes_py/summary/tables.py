"""The tables of a fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Parameter, Role, Spec
from jarbes_py.studies import Measure
from jarbes_py.summary.convergence import r_hat, scalars

_COLUMNS = ["mean", "sd", "median", "lower", "upper", "mcse", "ess_bulk", "ess_tail", "r_hat"]
_UNLISTED = (
    Role.NEW_COEFFICIENT,
    Role.BIASED_COUNT,
    Role.NEST_EFFECT,
    Role.MECHANISM,
    Role.MECHANISM_EFFECT,
)
_STUDIES_A_BATCH = 64


def checked_level(level: float) -> float:
    if not (isinstance(level, float) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return level


def estimate(values: np.ndarray, level: float = 0.95, interval: str = "central") -> np.ndarray:
    """The median and the limits of the interval, over the first axis."""
    checked_level(level)
    if interval == "central":
        return np.quantile(values, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0)
    if interval != "hdi":
        raise InputError(f"interval must be 'central' or 'hdi', not {interval!r}.")
    from arviz_stats.base import array_stats

    limits = np.moveaxis(array_stats.hdi(values.astype(float), level, axis=0), -1, 0)
    return np.stack([np.median(values, axis=0), *limits])


def listed_parameters(spec: Spec) -> list[Parameter]:
    return [p for p in spec.parameters if "study" not in p.dims and p.role not in _UNLISTED]


def summary(
    spec: Spec,
    draws: Draws,
    parameters: str | Sequence[str] | None = None,
    level: float = 0.95,
    interval: str = "central",
    back_transform: bool = False,
) -> pd.DataFrame:
    from arviz_stats.base import array_stats

    known = {parameter.name: parameter for parameter in spec.parameters}
    if parameters is None:
        chosen = listed_parameters(spec)
    else:
        names = [parameters] if isinstance(parameters, str) else parameters
        chosen = [known[_checked_name(spec, name)] for name in names]
    natural = natural_scale(spec, back_transform)
    rows = {}
    for name, parameter, values in scalars(spec, draws, chosen):
        values = values.astype(float)
        shown = natural(values) if parameter.is_effect else values
        checks = [0.0, np.nan, np.nan, np.nan]
        with np.errstate(over="ignore", invalid="ignore"):
            if np.ptp(values) > 0:
                tail = array_stats.ess(values, method="tail", prob=(0.05, 0.95))
                checks = [array_stats.mcse(shown), array_stats.ess(values), tail, r_hat(values)]
            limits = estimate(shown.ravel(), level, interval)
            rows[name] = [shown.mean(), shown.std(ddof=1), *limits, *map(float, checks)]
    return pd.DataFrame.from_dict(rows, "index", columns=_COLUMNS).rename_axis("parameter")


def studies(
    spec: Spec,
    draws: Draws,
    level: float = 0.95,
    interval: str = "central",
    back_transform: bool = False,
) -> pd.DataFrame:
    natural = natural_scale(spec, back_transform)
    table = spec.studies.table[["TE", "seTE"]].copy()
    for role in (Role.STUDY_EFFECT, Role.BIASED_EFFECT):
        if name := spec.name_of(role):
            values = spec.pick(draws, role)
            batches = np.array_split(values, -(-len(table) // _STUDIES_A_BATCH), axis=1)
            limits = np.hstack([estimate(natural(batch), level, interval) for batch in batches])
            table[[name, f"{name}_lower", f"{name}_upper"]] = limits.T
    if spec.name_of(Role.IS_BIASED):
        table["p_biased"] = spec.pick(draws, Role.IS_BIASED).mean(axis=0)
        words: dict[bool | None, str] = {True: "biased", False: "unbiased", None: ""}
        table["anchor"] = [words[spec.anchors.get(spec.study_of(x))] for x in table.index]
    return table


def with_every_row(spec: Spec, table: pd.DataFrame) -> pd.DataFrame:
    """A table of studies with the rows that are not estimable, and with what groups the rows."""
    table = table.reindex(spec.all_studies.table.index)
    groups = {"same_study": spec.nesting, "subgroup": spec.subgroups, "rating": spec.ratings}
    table = table.assign(**{name: pd.Series(each) for name, each in groups.items() if each})
    if spec.not_estimable:
        table["estimable"] = ~table.index.isin(spec.not_estimable)
    return table.fillna({"anchor": ""})


def probability(
    spec: Spec,
    draws: Draws,
    name: str,
    above: float | None = None,
    below: float | None = None,
    back_transform: bool = False,
) -> float | pd.Series:
    if above is None and below is None:
        raise InputError("Give above=, below= or both, as in probability('mu', above=0).")
    base = _checked_name(spec, name.partition("[")[0])
    natural = natural_scale(spec, back_transform)
    shares = {}
    for label, parameter, values in scalars(
        spec, draws, [p for p in spec.parameters if p.name == base]
    ):
        if name in (base, label):
            values = natural(values) if parameter.is_effect else values
            inside = values > (-np.inf if above is None else above)
            shares[label] = float(np.mean(inside & (values < (np.inf if below is None else below))))
    if not shares:
        raise InputError(f"There is no {name}. probability({base!r}, ...) lists what there is.")
    return shares[name] if name in shares else pd.Series(shares, name="probability")


def coclustering(spec: Spec, draws: Draws) -> pd.DataFrame:
    role = next((r for r in (Role.CLUSTER, Role.IS_BIASED) if spec.name_of(r)), None)
    if role is None:
        raise InputError(f"{spec.model} does not group studies. Use a model such as bcmixmeta.")
    classes = spec.pick(draws, role)
    labels = spec.studies.table.index
    together = np.zeros((len(labels), len(labels)))
    for label in np.unique(classes):
        member = classes == label
        member = member[member.any(axis=1)].astype(np.float32)
        together += member.T @ member
    return pd.DataFrame(together / len(classes), index=labels, columns=labels)


def _checked_name(spec: Spec, name: str) -> str:
    names = [parameter.name for parameter in spec.parameters]
    if name not in names:
        raise InputError(f"This fit has no parameter {name!r}. It has {', '.join(names)}.")
    return name


def reported(measure: Measure, parameter: Parameter) -> tuple[Any, str]:
    """The map to the scale on which people read a parameter, and that scale if it needs saying."""
    if not measure.is_transformed:
        return np.asarray, ""
    if parameter.is_effect:
        return measure.natural, f"as {measure.name}"
    if parameter.role in (Role.COEFFICIENT, Role.BIAS_MEAN):
        return reported_change(measure)
    if parameter.role == Role.HETEROGENEITY or parameter.name.startswith("tau"):
        return np.asarray, f"on the {measure.scale_name} scale"
    return np.asarray, ""


def reported_change(measure: Measure) -> tuple[Any, str]:
    """The same for a difference between two effects."""
    if measure.is_ratio:
        return measure.natural, f"as a ratio of {measure.name}s"
    return np.asarray, f"on the {measure.scale_name} scale" * measure.is_transformed


def natural_scale(spec: Spec, back_transform: bool) -> Any:
    """The map from the analysis scale to the scale that was asked for."""
    if back_transform and spec.studies.measure is None:
        raise InputError("The measure is not known. Fit with measure='OR', say, to back-transform.")
    return spec.measure.natural if back_transform else np.asarray
