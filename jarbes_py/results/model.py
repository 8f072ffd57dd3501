"""A model before sampling, and the fit that it gives. Each leads to the other."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jarbes_py.errors import OUR_FILES, ConvergenceWarning, InputError
from jarbes_py.models import define
from jarbes_py.models.average import Average
from jarbes_py.models.definition import Definition
from jarbes_py.probability.priors import Prior
from jarbes_py.results.posterior import Posterior
from jarbes_py.sampling import Settings, editing
from jarbes_py.spec import EDITED, Sampled, Spec
from jarbes_py.storage.privacy import KeepColumns
from jarbes_py.studies import Studies
from jarbes_py.summary import account
from jarbes_py.summary.mechanisms import mechanisms
from jarbes_py.support.files import PathLike
from jarbes_py.workflows import fitting
from jarbes_py.workflows.average import joined_scripts
from jarbes_py.workflows.leave_one_out import leave_one_out
from jarbes_py.workflows.refits import Refits
from jarbes_py.workflows.sensitivity import sensitivity, uncorrected_estimates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jarbes_py.teaching.equations import Equations


@dataclass(frozen=True, repr=False)
class Model:
    """A model to print, edit, export or sample. `sample=False` gives one."""

    # With a fast style its studies are in a standard order, so that the rows' changes nothing.
    definition: Definition | Average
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
        return self._script(self.settings.style)

    @property
    def textbook(self) -> str:
        """The BUGS text with every variable written out, to read or edit."""
        return self._script("textbook")

    @property
    def members(self) -> dict[str, Model]:
        """The models that an average weighs, by kind and direction of bias."""
        if not isinstance(self.definition, Average):
            return {"_".join(self.spec.biases) or "none": self}
        return {x.name: Model(x.definition, self.settings) for x in self.definition.members}

    def __repr__(self) -> str:
        title = f"{account.heading(self.spec)}, not sampled"
        return account.as_text(title, account.model_sections(self.spec))

    def _repr_html_(self) -> str:
        from jarbes_py import report

        title = f"{account.heading(self.spec)}, not sampled"
        return report.snippet(title, account.model_sections(self.spec))

    def changed(self, studies: Studies | None = None, **options: Any) -> Model:
        """The same model with other studies or other options, such as `direction` or `prior_B`."""
        self._check_unedited("take other options")
        spec, fast = self.spec, self.settings.style == "fast"
        definition = define(spec.model, studies or spec.all_studies, spec.options | options, fast)
        return replace(self, definition=definition)

    def edit(self, script: str) -> Model:
        """The model with your version of its textbook script, and the same data and starts."""
        if not isinstance(script, str) or "{" not in script:
            raise InputError("edit() takes the text of a script, such as model.textbook changed.")
        definition = self._single("be edited")
        edited = None if script == definition.textbook() else script
        return Model(definition, replace(self.settings, style="textbook"), edited)

    def with_templates(self, folder: PathLike) -> Model:
        """The model with its textbook script rendered from your templates, where you have any."""
        return self.edit(self._single("be edited").textbook(own_folder=Path(folder).expanduser()))

    def fit(self, **settings: Any) -> Fit:
        """Sample. Takes the sampling options of the model functions, such as `seed`."""
        return warned(self.fit_quietly(**settings))

    def fit_quietly(self, **settings: Any) -> Fit:
        """As `fit`, with no warning if the chains do not converge."""
        chosen = self.settings.changed(settings)
        if self.edited:
            return fit_of(editing.sample(self._single("be edited"), self.edited, chosen))
        return fit_of(fitting.sample(self._for_style(chosen.style), chosen))

    def export(
        self,
        folder: PathLike,
        to: str = "jags",
        *,
        overwrite: bool = False,
        keep_columns: KeepColumns = False,
        **settings: Any,
    ) -> Path:
        """Write a folder that runs this model in another sampler, for `jb.read_draws` to read.

        Parameters
        ----------
        to : {"jags", "nimble", "openbugs", "stan"}
        overwrite : bool
            Allow a folder that holds other files. Those with our names are replaced.
        keep_columns : bool or list of str
            Columns of the input to record besides those in use, or True for all.
        **settings
            Sampling options, such as `seed` and `nr_iterations`. The style is "textbook" unless
            you give `style="fast"`, which JAGS alone can run.
        """
        from jarbes_py.export import staged_folder
        from jarbes_py.workflows.exported_average import write_average

        chosen = self.settings.changed({"style": "textbook"} | settings)
        model = self._for_style("textbook")
        if isinstance(model, Average):
            return write_average(model, chosen, folder, to, overwrite, keep_columns)
        with staged_folder(model, self.edited, chosen, folder, to, overwrite, keep_columns) as path:
            return path

    def equations(self) -> Equations:
        """The model's equations, which a notebook typesets."""
        from jarbes_py.teaching.equations import equations

        self._check_unedited("show equations")
        return equations(self._single("show equations"))

    def graph(self) -> Figure:
        """A picture of which variables depend on which, read from the textbook script."""
        from jarbes_py.teaching.graph import draw

        return draw(self.textbook, self._single("be drawn"))

    def prior_predictive(self, draws: int = 1000, seed: int | None = None) -> pd.DataFrame:
        """Parameters and data drawn from the priors alone, one row a draw."""
        from jarbes_py.teaching.prior_predictive import prior_predictive

        return prior_predictive(self._single("simulate data"), self.textbook, draws, seed)

    def _script(self, style: str) -> str:
        if self.edited:
            return self.edited
        model = self._for_style(style)
        if not isinstance(model, Average):
            return model.program(style).script
        return joined_scripts({x.name: x.definition.program(style).script for x in model.members})

    def _for_style(self, style: str) -> Definition | Average:
        """A textbook script has the studies in the user's order."""
        if (style == "fast") == (self.settings.style == "fast"):
            return self.definition
        return fitting.defined_again(self.definition.spec, standard_order=style == "fast")

    def _single(self, action: str) -> Definition:
        model = self._for_style("textbook")
        if isinstance(model, Average):
            raise InputError(
                f"An average of several models cannot {action}. Take one of its `members`, or "
                "give one kind of bias and its direction."
            )
        return model

    def _check_unedited(self, action: str) -> None:
        if self.edited:
            raise InputError(f"A model with an edited script cannot {action}.")


class Fit(Posterior):
    """A sampled model. Print it for an account in words.

    Attributes
    ----------
    spec : Spec
        The model, its data, priors and assumptions.
    draws : dict of numpy.ndarray
        Each parameter's draws, shaped (chain, draw, ...).
    run : Run
        The script, seed, chain lengths and versions.
    """

    @cached_property
    def model(self) -> Model:
        """The model behind this fit, to change or sample again."""
        settings = self._settings({})
        return Model(fitting.defined_again(self.spec), settings)

    @property
    def members(self) -> dict[str, Model]:
        """For each kind of bias in an average, the most probable of its models."""
        members, chances = self.model.members, self.spec.facts.get("members", {})
        kinds = {name: "_".join(model.spec.biases) or "none" for name, model in members.items()}
        best = {kinds[name]: name for name in sorted(members, key=lambda x: chances.get(x, 0))}
        return {kind: members[best[kind]] for kind in dict.fromkeys(kinds.values())}

    def mechanisms(self, *, level: float = 0.95, back_transform: bool = False) -> pd.DataFrame:
        """A row for each kind of bias that `meta` weighed.

        `prior` and `probability` are its chances before and after the data, and `error` is the
        Monte Carlo error of the second. Then comes the pooled effect if that kind is at work.
        """
        return self._flagged(mechanisms(self.spec, self.draws, level, back_transform))

    def sensitivity(self, variants: Any = None, **settings: Any) -> Refits:
        """Refit under other assumptions, in parallel. Takes sampling options, such as `cores`.

        Parameters
        ----------
        variants : dict or "prior_mu", optional
            By default: no correction, the other direction and anchors, and other priors.
            "prior_mu" tries a neutral, a pessimistic and an optimistic prior for the pooled
            effect. Or give your own, as `{"Firm tau": {"prior_tau": jb.HalfNormal(0.2)}}`.
        """
        return sensitivity(self, variants, self._settings(settings))

    def leave_one_out(self, **settings: Any) -> Refits:
        """Refit without each study in turn, in parallel. Takes sampling options."""
        return leave_one_out(self, self._settings(settings))

    def export(self, folder: PathLike, to: str = "jags", **options: Any) -> Path:
        """Write a folder that runs this model in another sampler. See `Model.export`."""
        return self.model.export(folder, to, **options)

    def _other_estimates(self) -> dict[str, np.ndarray]:
        return uncorrected_estimates(self)

    def _settings(self, changes: dict[str, Any]) -> Settings:
        if self.run.style == EDITED:
            raise InputError(
                "This fit came from an edited script, so it cannot be refitted or exported. "
                "Use the Model that `edit` returned."
            )
        return Settings(seed=self.seed, nr_chains=self.run.chains).changed(changes)


def fit_of(sampled: Sampled) -> Fit:
    fit = Fit(sampled.spec, sampled.draws, sampled.run, sampled.log_likelihood)
    if sampled.convergence:
        vars(fit)["convergence"] = sampled.convergence  # Where the cached property looks.
    return fit


def warned(fit: Fit) -> Fit:
    """The fit, after a warning if it has not converged."""
    if not fit.converged:
        message = account.not_converged(fit.run, fit.convergence)
        warnings.warn(message, ConvergenceWarning, skip_file_prefixes=OUR_FILES)
    return fit
