"""A model with its data, before sampling."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jarbes_py import sampling
from jarbes_py.bugs.rendering import bugs_script
from jarbes_py.errors import OUR_FILES, ConvergenceWarning, InputError
from jarbes_py.models import define
from jarbes_py.probability.priors import Prior
from jarbes_py.results.fit import Fit
from jarbes_py.sampling import Settings, editing
from jarbes_py.spec import Definition, Draws, Run, Spec
from jarbes_py.studies import Studies
from jarbes_py.summary import account
from jarbes_py.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jarbes_py.teaching.equations import Equations


@dataclass(frozen=True, repr=False)
class Model:
    """A model to print, edit, export or sample. `sample=False` gives one."""

    definition: Definition
    settings: Settings = Settings()
    edited: str | None = None  # The user's script, which replaces ours.

    @property
    def spec(self) -> Spec:
        """The studies, parameters, priors and assumptions, as plain data."""
        spec = self.definition.spec
        return editing.without_claims(spec, self.edited) if self.edited else spec

    @property
    def priors(self) -> dict[str, Prior]:
        """The prior of each parameter, defaults included."""
        return dict(self.spec.priors)

    @property
    def script(self) -> str:
        """The BUGS text that `fit` would run."""
        return self.edited or bugs_script(self.definition, self.settings.style)

    @property
    def textbook(self) -> str:
        """The BUGS text with every variable written out, to read or edit."""
        return self.edited or bugs_script(self.definition, "textbook")

    def __repr__(self) -> str:
        title = f"{account.heading(self.spec)}, not sampled"
        return account.as_text(title, account.model_sections(self.spec))

    def _repr_html_(self) -> str:
        from jarbes_py import report

        title = f"{account.heading(self.spec)}, not sampled"
        return report.snippet(title, account.model_sections(self.spec))

    def changed(self, studies: Studies | None = None, **options: Any) -> Model:
        """The same model with other studies or other options, such as `direction` or `prior_B`."""
        spec = self._unedited("take other options").spec
        definition = define(spec.model, studies or spec.studies, spec.options | options)
        return replace(self, definition=definition)

    def edit(self, script: str) -> Model:
        """The model with your version of its textbook script, and the same data and starts."""
        if not isinstance(script, str) or "{" not in script:
            raise InputError("edit() takes the text of a script, such as model.textbook changed.")
        edited = None if script == bugs_script(self.definition, "textbook") else script
        return Model(self.definition, replace(self.settings, style="textbook"), edited)

    def with_templates(self, folder: PathLike) -> Model:
        """The model with its textbook script rendered from your templates, where you have any."""
        return self.edit(bugs_script(self.definition, "textbook", Path(folder).expanduser()))

    def fit(self, **settings: Any) -> Fit:
        """Sample. Takes the sampling options of the model functions, such as `seed`."""
        return warned(self.fit_quietly(**settings))

    def fit_quietly(self, **settings: Any) -> Fit:
        """As `fit`, with no warning if the chains do not converge."""
        model = replace(self, settings=self.settings.changed(settings))
        if self.edited:
            return Fit(*editing.sample(self.definition, self.edited, model.settings))
        table = self.spec.studies.table
        order = np.arange(len(table))
        if model.settings.style == "fast":
            # Studies are sampled in a standard order, so that the rows' order changes nothing.
            order = np.lexsort((table.index.to_numpy(str), table["seTE"], table["TE"]))
            model = model.changed(replace(self.spec.studies, table=table.iloc[order]))
        sampled, run = sampling.sample(model.definition, model.script, model.settings)
        cores = model.settings.chosen_cores()
        return fit_of(self.spec, model.definition, sampled, run, order.argsort(), cores)

    def export(
        self, folder: PathLike, to: str = "jags", *, overwrite: bool = False, **settings: Any
    ) -> Path:
        """Write a folder that runs this model in another sampler, for `jb.read_draws` to read.

        Parameters
        ----------
        to : {"jags", "nimble", "openbugs", "stan"}
        overwrite : bool
            Allow a folder that holds other files. Those with our names are replaced.
        **settings
            Sampling options, such as `seed` and `nr_iterations`. The style is "textbook" unless
            you give `style="fast"`, which JAGS alone can run.
        """
        from jarbes_py.export import write_folder

        chosen = self.settings.changed({"style": "textbook"} | settings)
        return write_folder(self.definition, self.edited, chosen, folder, to, overwrite)

    def equations(self) -> Equations:
        """The model's equations, which a notebook typesets."""
        from jarbes_py.teaching.equations import equations

        return equations(self._unedited("show equations"))

    def graph(self) -> Figure:
        """A picture of which variables depend on which, read from the textbook script."""
        from jarbes_py.teaching.graph import draw

        return draw(self.textbook, self.definition)

    def prior_predictive(self, draws: int = 1000, seed: int | None = None) -> pd.DataFrame:
        """Parameters and data drawn from the priors alone, one row a draw."""
        from jarbes_py.teaching.prior_predictive import prior_predictive

        return prior_predictive(self.definition, self.textbook, draws, seed)

    def _unedited(self, action: str) -> Definition:
        if self.edited:
            raise InputError(f"A model with an edited script cannot {action}.")
        return self.definition


def warned(fit: Fit) -> Fit:
    """The fit, after a warning if it has not converged."""
    if not fit.converged:
        message = account.not_converged(fit.run, fit.convergence)
        warnings.warn(message, ConvergenceWarning, skip_file_prefixes=OUR_FILES)
    return fit


def fit_of(
    spec: Spec,
    definition: Definition,
    sampled: Draws,
    run: Run,
    order: np.ndarray | None = None,
    cores: int = 1,
) -> Fit:
    """The fit of a script's own nodes. `order` takes the definition's studies to the spec's."""
    draws = sampling.complete(definition, sampled, run.style, run.seed or 0, cores)
    by_study = {p.name for p in spec.parameters if p.dims[:1] == ("study",)}
    needed = {name: x for name, x in draws.items() if name not in by_study} | sampled
    for name in by_study:
        _reorder(draws[name], order)
    return Fit(spec, draws, run, partial(_log_likelihood, definition, needed, order))


def _reorder(values: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    """Reorder the studies in place, a piece at a time, since the draws may fill the memory."""
    for chain in values if order is not None else ():
        for first in range(0, len(chain), 256):
            chain[first : first + 256] = chain[first : first + 256, order]
    return values


def _log_likelihood(definition: Definition, sampled: Draws, order: np.ndarray | None) -> np.ndarray:
    return _reorder(sampling.log_likelihood(definition, sampled), order)
