"""Fits that come from files: saved ones, and the runs of other samplers."""

from pathlib import Path

from jarbes_py.models.definition import Definition
from jarbes_py.results.model import Fit, fit_of, warned
from jarbes_py.sampling import completion, editing
from jarbes_py.spec import EDITED
from jarbes_py.support.files import PathLike
from jarbes_py.workflows.fitting import defined_again


def load(path: PathLike) -> Fit:
    """Open a fit that `Fit.save` wrote. Nothing in the file is run."""
    from jarbes_py.storage import netcdf

    spec, draws, run, pointwise = netcdf.read(path)
    return Fit(spec, draws, run, None if pointwise is None else lambda: pointwise)


def read_draws(folder: PathLike) -> Fit:
    """Turn the finished run in an exported folder into an ordinary fit."""
    from jarbes_py.export import read_folder
    from jarbes_py.workflows import exported_average

    folder = Path(folder).expanduser()
    if (folder / exported_average.RECORD).is_file():
        return warned(fit_of(exported_average.read_average(folder)))
    spec, sampled, run = read_folder(folder)
    sampled = completion.shaped(spec, sampled)
    if run.style == EDITED:
        return warned(Fit(*editing.described(spec, run.script, sampled), run))
    definition = defined_again(spec, standard_order=False)
    assert isinstance(definition, Definition)
    draws = completion.complete(definition, sampled, run.style, [run.seed or 0])
    return warned(fit_of(completion.result(definition, draws, run)))
