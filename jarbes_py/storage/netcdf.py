"""A fit as a netCDF file that ArviZ opens."""

from pathlib import Path

import numpy as np
import xarray as xr

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Run, Spec
from jarbes_py.storage.records import from_json, to_json
from jarbes_py.support.files import PathLike, replacing

FORMAT_VERSION = 1


def save(tree: xr.DataTree, spec: Spec, run: Run, path: PathLike) -> Path:
    tree = tree.copy()
    tree.attrs = {
        "jarbes_format": FORMAT_VERSION,
        "jarbes_spec": to_json(spec),
        "jarbes_run": to_json(run),
        "script": run.script,
    }
    with replacing(path) as draft:
        tree.to_netcdf(draft, engine="h5netcdf")
    return Path(path)


def read(path: PathLike) -> tuple[Spec, Draws, Run, np.ndarray | None]:
    """What `save` wrote, with the pointwise log-likelihood last."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            version = int(tree.attrs["jarbes_format"])
            if version <= FORMAT_VERSION:
                spec, run = (
                    from_json(tree.attrs["jarbes_spec"]),
                    from_json(tree.attrs["jarbes_run"]),
                )
                draws = {p.name: tree["posterior"][p.name].to_numpy() for p in spec.parameters}
                pointwise = None
                if "log_likelihood" in tree.children:
                    pointwise = tree["log_likelihood"][spec.observed[0]].to_numpy()
                return spec, draws, run, pointwise
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError):
        raise InputError(
            f"{path} is not a saved fit, or was cut short. Give a file written by fit.save() or "
            "`jarbes fit --save`."
        ) from None
    raise InputError(f"{path} has format {version}, from a newer jarbes_py. Upgrade to open it.")
