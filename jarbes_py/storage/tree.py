"""A fit's draws as the labelled tree that ArviZ takes."""

from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import indexing

from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.replication import replicates, study_numbers

_SAMPLE = ("chain", "draw")


def to_tree(spec: Spec, draws: Draws, log_likelihood: np.ndarray | None) -> xr.DataTree:
    chains, length = next(iter(draws.values())).shape[:2]
    sample = {"chain": np.arange(chains), "draw": np.arange(length)}

    def group(variables: dict[str, tuple[tuple[str, ...], Any]]) -> xr.Dataset:
        dims = dict.fromkeys(dim for own, _ in variables.values() for dim in own)
        coords = {dim: sample[dim] if dim in sample else spec.labels(dim) for dim in dims}
        return xr.Dataset(variables, coords)

    (outcome, *given), table, dim = spec.observed, spec.studies.table, spec.observation_dim
    by_row = {name: table[name].to_numpy() for name in given}
    by_row |= {f"{outcome}_row": table[outcome].to_numpy()} if spec.nesting else {}
    parameters = {p.name: ((*_SAMPLE, *p.dims), draws[p.name]) for p in spec.parameters}
    groups: dict[str, Any] = {
        "posterior": parameters,
        "observed_data": {outcome: ((dim,), _by_study(spec, table[outcome].to_numpy(_kind(spec))))},
        "constant_data": {name: (("study",), values) for name, values in by_row.items()},
    }
    if log_likelihood is not None:  # An edited script has none, nor any of these.
        lazy = indexing.LazilyIndexedArray(_Replicates(spec, draws, log_likelihood.shape))
        groups["log_likelihood"] = {outcome: ((*_SAMPLE, dim), log_likelihood)}
        groups["posterior_predictive"] = {outcome: ((*_SAMPLE, dim), lazy)}
        groups["log_prior"] = {
            name: (parameters[name][0], values) for name, values in _log_prior(spec, draws).items()
        }
    return xr.DataTree.from_dict({name: group(x) for name, x in groups.items() if x})


def _kind(spec: Spec) -> type:
    """By which ArviZ tells counts from measurements."""
    return int if spec.likelihood in ("exact", "baseline risk") else float


def _by_study(spec: Spec, values: np.ndarray) -> np.ndarray:
    """A study with several rows has their total of events, or the mean of their effects."""
    if not spec.nesting:
        return values
    study = study_numbers(spec)
    rows = np.bincount(study)
    ordered = values[..., study.argsort(kind="stable")]
    totals = np.add.reduceat(ordered, rows.cumsum() - rows, axis=-1)
    return totals if spec.likelihood == "exact" else totals / rows


def _log_prior(spec: Spec, draws: Draws) -> Draws:
    """Of each parameter whose own prior the spec states."""
    priors = dict(spec.priors)
    if spec.options.get("prior_gamma") is None:  # The default is per SD of a covariate.
        priors.pop("gamma", None)
    on_intercept = all(spec.options.get(name) is not None for name in ("prior_mu", "formula"))
    if "mu" in priors and not on_intercept:
        priors[spec.with_role(Role.POOLED)[0].name] = priors.pop("mu")
    return {
        name: prior.log_density(draws[name])
        for name, prior in priors.items()
        if name in draws and prior.family != "Fixed"
    }


class _Replicates(xr.backends.BackendArray):
    """Drawn when first looked at, since counts can take longer to draw than the fit took."""

    def __init__(self, spec: Spec, draws: Draws, shape: tuple[int, ...]) -> None:
        self._spec, self._draws, self.shape = spec, draws, shape
        self.dtype: np.dtype = np.dtype(_kind(spec))

    @cached_property
    def _values(self) -> np.ndarray:
        rows = replicates(self._spec, self._draws, np.random.default_rng(0))
        return _by_study(self._spec, rows).reshape(self.shape)

    def __getitem__(self, key: Any) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(
            key, self.shape, support, self._values.__getitem__
        )
