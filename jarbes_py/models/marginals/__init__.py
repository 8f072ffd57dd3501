"""Each study's data as a function of its effect, in a form that normal classes integrate out."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.likelihoods import Counts, Likelihood
from jarbes_py.models.marginals.counts import CountRows, count_rows
from jarbes_py.models.marginals.nested_counts import NestedCounts, nested_counts, rows_of_nests
from jarbes_py.models.marginals.normal import Marginal, NormalNests

__all__ = ["CountRows", "Marginal", "NestedCounts", "NormalNests", "marginal_of"]


def marginal_of(
    likelihood: Likelihood, effects: Effects, covariates: np.ndarray, features: list[np.ndarray]
) -> Marginal:
    """`covariates` are by row. Studies that agree in them and in `features` can share kernels."""
    if not isinstance(likelihood, Counts):
        return _of_estimates(likelihood, effects)
    varying: tuple[int, ...] = ()
    if isinstance(effects, NestedEffects):
        rows, covariates = covariates, covariates[effects.order[effects.firsts]]
        differs = (rows != covariates[effects.study]).any(axis=1)
        varying = tuple(np.unique(effects.study[differs]).tolist())
    keys = np.unique(np.hstack([covariates, *features]), axis=0, return_inverse=True)[1]
    blocks = tuple(pd.factorize(keys.ravel())[0].tolist())
    return _of_counts(likelihood, effects, blocks, varying)


def _of_estimates(
    likelihood: Likelihood, effects: Effects, log_area: np.ndarray | None = None
) -> Marginal:
    if isinstance(effects, NestedEffects):
        return NormalNests(likelihood, effects, log_area=log_area)
    return Marginal(likelihood, log_area=log_area)


@lru_cache(maxsize=4)  # The members of an average mostly have the same blocks.
def _of_counts(
    likelihood: Counts, effects: Effects, blocks: tuple[int, ...], varying: tuple[int, ...]
) -> Marginal:
    if isinstance(effects, NestedEffects):
        rows = rows_of_nests(likelihood, effects)
    else:
        rows = count_rows(likelihood, effects.priors.get("tau"), blocks)
    kernels = rows.blocks
    if rows.is_closed and not len(kernels.summed):  # Every row is one kernel.
        log_area = kernels.log_peak[0] + np.log(np.sqrt(2 * np.pi) * kernels.width)
        matched = replace(likelihood, y=kernels.centre, se=kernels.width)
        return _of_estimates(matched, effects, log_area)
    if isinstance(effects, NestedEffects):
        return nested_counts(rows, effects, blocks, varying)
    return rows
