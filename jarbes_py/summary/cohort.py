"""The treatment effect at a given baseline risk, and in subgroups of a cohort."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.probability.links import LINKS
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies.covariates import design_rows, formula_columns
from jarbes_py.summary.tables import estimate, natural_scale

BIAS_CORRECTION = (0.0, 3.0)


def effect_at(spec: Spec, draws: Draws, baseline: Any) -> np.ndarray:
    """The draws of the log odds ratio at a baseline on the scale of the link."""
    gap = baseline - spec.pick(draws, Role.MEAN_BASELINE)
    effect = spec.pick(draws, Role.MEAN_LINK_EFFECT) + spec.pick(draws, Role.BASELINE_SLOPE) * gap
    return LINKS[spec.facts["link"]].log_odds_ratio(baseline, effect)


def baselines(
    spec: Spec, draws: Draws, subgroup: Any, correction: Any = BIAS_CORRECTION
) -> dict[str, np.ndarray]:
    """The draws of each subgroup's baseline, by its description."""
    if not spec.name_of(Role.RISK_FACTOR):
        raise InputError("Subgroups need a cohort: fit hmr or bchmr, with data_ipd.")
    cohort, formula = spec.options["data_ipd"], spec.facts["cohort_formula"]
    reference = {name: _reference(cohort[name]) for name in formula_columns(formula, cohort)}
    groups = _subgroups(subgroup, cohort[list(reference)])
    if unknown := [name for group in groups for name in group if name not in reference]:
        raise InputError(
            f"{unknown[0]!r} is not a risk factor. Choose from {', '.join(reference)}."
        )
    x = design_rows(cohort, formula, [reference | group for group in groups])
    bounds = np.ravel(correction)
    if bounds.dtype.kind not in "if" or bounds.size not in (1, 2) or bounds[0] > bounds[-1]:
        raise InputError(f"bias_correction must be a number or (lower, upper), not {correction!r}.")
    bias = spec.pick(draws, Role.COHORT_BIAS)
    share = np.random.default_rng(0).uniform(bounds[0], bounds[-1], len(bias))
    level = spec.pick(draws, Role.MEAN_BASELINE) + (1 - share) * bias
    shifts = (x - spec.facts["cohort_centre"]) @ spec.pick(draws, Role.RISK_FACTOR).T
    names = (", ".join(f"{k} = {v}" for k, v in group.items()) or "Reference" for group in groups)
    return dict(zip(names, level + shifts, strict=True))


def _reference(column: pd.Series) -> Any:
    if column.dtype.kind not in "if":
        return column.sort_values().iloc[0]
    return 0 if column.isin([0, 1]).all() else column.mean()


def _subgroups(subgroup: Any, cohort: pd.DataFrame) -> list[dict[str, Any]]:
    if subgroup is None:
        return [{}, *({name: 1} for name in cohort if cohort[name].isin([0, 1]).all())]
    if isinstance(subgroup, pd.DataFrame):
        return subgroup.to_dict("records")
    each = [subgroup] if isinstance(subgroup, str | Mapping) else subgroup
    return [{group: 1} if isinstance(group, str) else dict(group) for group in each]


def effect(
    spec: Spec,
    draws: Draws,
    subgroup: Any = None,
    bias_correction: Any = BIAS_CORRECTION,
    level: float = 0.95,
    back_transform: bool = False,
) -> pd.DataFrame:
    natural, rows = natural_scale(spec, back_transform), {}
    for name, baseline in baselines(spec, draws, subgroup, bias_correction).items():
        values = natural(effect_at(spec, draws, baseline))
        risk = estimate(LINKS[spec.facts["link"]].probability(baseline), level)
        rows[name] = [values.mean(), values.std(), *estimate(values, level), *risk]
    columns = ["mean", "sd", "median", "lower", "upper", "risk", "risk_lower", "risk_upper"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("subgroup")
