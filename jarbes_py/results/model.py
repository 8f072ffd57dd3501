"""A model with its data, before sampling."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from jarbes_py import sampling
from jarbes_py.errors import OUR_FILES, ConvergenceWarning
from jarbes_py.models import define
from jarbes_py.priors import Prior
from jarbes_py.results.fit import Fit
from jarbes_py.sampling import Settings
from jarbes_py.script import bugs_script
from jarbes_py.spec import Definition, Draws, Spec
from jarbes_py.studies import Studies
from jarbes_py.summary import account


@dataclass(frozen=True, repr=False)
class Model:
    """A model to print, export or sample. A model function returns one with `sample=False`."""

    definition: Definition
    settings: Settings = Settings()

    @property
    def spec(self) -> Spec:
        return self.definition.spec

    @property
    def priors(self) -> dict[str, Prior]:
        """The prior of each parameter, defaults included."""
        return dict(self.spec.priors)

    @property
    def script(self) -> str:
        """The BUGS text that `fit` would run."""
        return bugs_script(self.definition, self.settings.style)

    def __repr__(self) -> str:
        title = f"{account.heading(self.spec)}, not sampled"
        return account.as_text(title, account.model_sections(self.spec))

    def changed(self, studies: Studies | None = None, **options: Any) -> "Model":
        """The same model with other studies or other options, such as `direction` or `prior_B`."""
        spec = self.spec
        return replace(
            self, definition=define(spec.model, studies or spec.studies, spec.options | options)
        )

    def fit(self, **settings: Any) -> Fit:
        """Sample. Takes the sampling options of the model functions, such as `seed`."""
        model = replace(self, settings=replace(self.settings, **settings))
        table = self.spec.studies.table
        order = np.arange(len(table))
        if model.settings.style == "fast":
            # Studies are sampled in a standard order, so that the order of the rows changes nothing.
            order = np.lexsort((table.index.to_numpy(str), table["seTE"], table["TE"]))
            model = model.changed(replace(self.spec.studies, table=table.iloc[order]))
        sampled, run = sampling.sample(model.definition, model.script, model.settings)
        draws = sampling.complete(model.definition, sampled, run.style, run.seed or 0)
        back = order.argsort()
        for parameter in self.spec.parameters:
            if parameter.dims[:1] == ("study",):
                _reorder(draws[parameter.name], back)
        fit = Fit(self.spec, draws, run, partial(_log_likelihood, model.definition, sampled, back))
        if not fit.converged:
            message = account.not_converged(run, fit.convergence)
            warnings.warn(message, ConvergenceWarning, skip_file_prefixes=OUR_FILES)
        return fit


def _reorder(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Reorder the studies in place, a piece at a time, since the draws may fill the memory."""
    for chain in values:
        for first in range(0, len(chain), 256):
            chain[first : first + 256] = chain[first : first + 256, order]
    return values


def _log_likelihood(definition: Definition, sampled: Draws, order: np.ndarray) -> np.ndarray:
    return _reorder(sampling.log_likelihood(definition, sampled), order)
