"""Fits that come from files: saved ones, and the runs of other samplers."""

from jarbes_py.models import define
from jarbes_py.results.fit import Fit
from jarbes_py.results.model import fit_of, warned
from jarbes_py.sampling import editing
from jarbes_py.sampling.pipeline import shaped
from jarbes_py.spec import EDITED
from jarbes_py.support.files import PathLike


def load(path: PathLike) -> Fit:
    """Open a fit that `Fit.save` wrote. Nothing in the file is run."""
    from jarbes_py.storage import netcdf

    spec, draws, run, pointwise = netcdf.read(path)
    return Fit(spec, draws, run, None if pointwise is None else lambda: pointwise)


def read_draws(folder: PathLike) -> Fit:
    """Turn the finished run in an exported folder into an ordinary fit."""
    from jarbes_py.export import read_folder

    spec, sampled, run = read_folder(folder)
    if run.style == EDITED:
        fit = Fit(*editing.described(spec, run.script, shaped(spec, sampled)), run)
    else:
        definition = define(spec.model, spec.studies, spec.options)
        fit = fit_of(spec, definition, shaped(spec, sampled), run)
    return warned(fit)
