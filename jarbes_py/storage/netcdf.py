"""A fit as a netCDF file that ArviZ opens, sealed with a checksum of all its bytes."""

import hashlib
import io
from pathlib import Path

import numpy as np
import xarray as xr

from jarbes_py.errors import InputError
from jarbes_py.spec import Draws, Run, Spec
from jarbes_py.storage.migration import upgraded
from jarbes_py.storage.privacy import KeepColumns, trimmed
from jarbes_py.storage.records import from_json, to_json
from jarbes_py.support.files import PathLike, protect, release, replacing

FORMAT_VERSION = 2
# The checksum follows the netCDF data, where other programs ignore it, so that it can be checked
# before HDF5, which may hang or crash on a damaged file, sees any of it.
_SEAL = b"jarbes sha256 "
_SEAL_LENGTH = len(_SEAL) + hashlib.sha256().digest_size


def save(
    tree: xr.DataTree, spec: Spec, run: Run, path: PathLike, keep_columns: KeepColumns = False
) -> Path:
    tree = tree.drop_nodes("posterior_predictive", errors="ignore")  # It is drawn when needed.
    tree.attrs = {
        "jarbes_format": FORMAT_VERSION,
        "jarbes_spec": to_json(trimmed(spec, keep_columns)),
        "jarbes_run": to_json(run),
        "script": run.script,
    }
    release(path, "fit")
    # Made in memory, as HDF5 crashes when a write to disk fails.
    with replacing(path) as draft, draft.open("wb") as file:
        content = bytes(tree.to_netcdf(engine="h5netcdf"))
        file.write(content)
        file.write(_seal(content))
    return Path(path)


def read(path: PathLike) -> tuple[Spec, Draws, Run, np.ndarray | None]:
    """What `save` wrote, with the pointwise log-likelihood last."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    seal = content[-_SEAL_LENGTH:]
    is_sealed = seal.startswith(_SEAL)
    damaged = InputError(
        f"{path} was damaged or changed after it was saved. Use another copy, or fit again."
    )
    if is_sealed and seal != _seal(memoryview(content)[:-_SEAL_LENGTH]):
        raise damaged
    try:
        with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
            version = int(tree.attrs["jarbes_format"])
            fit = _contents(tree, version) if version <= FORMAT_VERSION else None
    except OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError:
        raise InputError(
            f"{path} is not a saved fit, or was cut short. Give a file written by fit.save() or "
            "`jarbes fit --save`."
        ) from None
    if fit is None:
        raise InputError(
            f"{path} has format {version}, from a newer jarbes_py. Upgrade to open it."
        )
    if version > 1 and not is_sealed:
        raise damaged
    protect(path, "fit")
    return fit


def _contents(tree: xr.DataTree, version: int) -> tuple[Spec, Draws, Run, np.ndarray | None]:
    spec, run = from_json(tree.attrs["jarbes_spec"]), from_json(tree.attrs["jarbes_run"])
    draws = {p.name: tree["posterior"][p.name].to_numpy() for p in spec.parameters}
    pointwise = None
    if "log_likelihood" in tree.children:
        pointwise = tree["log_likelihood"][spec.observed[0]].to_numpy()
    return upgraded(spec) if version == 1 else spec, draws, run, pointwise


def _seal(content: bytes | memoryview) -> bytes:
    return _SEAL + hashlib.sha256(content).digest()
