"""A fit's draws as the labelled tree that ArviZ takes."""

import numpy as np
import xarray as xr

from jarbes_py.spec import Draws, Spec


def to_tree(spec: Spec, draws: Draws, log_likelihood: np.ndarray | None) -> xr.DataTree:
    chains, length = next(iter(draws.values())).shape[:2]
    sample = {"chain": np.arange(chains), "draw": np.arange(length)}
    study = {"study": spec.labels("study")}
    groups = {
        "posterior": xr.Dataset(
            {p.name: (("chain", "draw", *p.dims), draws[p.name]) for p in spec.parameters},
            sample | {dim: spec.labels(dim) for p in spec.parameters for dim in p.dims},
        ),
        "observed_data": xr.Dataset(
            {name: ("study", spec.studies.table[name].to_numpy()) for name in spec.observed}, study
        ),
    }
    if log_likelihood is not None:
        pointwise = {spec.observed[0]: (("chain", "draw", "study"), log_likelihood)}
        groups["log_likelihood"] = xr.Dataset(pointwise, sample | study)
    return xr.DataTree.from_dict(groups)
