"""The result of sampling a model."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models import define
from jarbes_py.results.posterior import Posterior
from jarbes_py.sampling import Settings
from jarbes_py.spec import EDITED
from jarbes_py.support.files import PathLike
from jarbes_py.workflows.leave_one_out import leave_one_out
from jarbes_py.workflows.refits import Refits
from jarbes_py.workflows.sensitivity import sensitivity, uncorrected_estimates

if TYPE_CHECKING:
    from jarbes_py.results.model import Model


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
        from jarbes_py.results.model import Model

        if self.run.style == EDITED:
            raise InputError(
                "This fit came from an edited script, so it cannot be refitted or exported. "
                "Use the Model that `edit` returned."
            )
        definition = define(self.spec.model, self.spec.studies, self.spec.options)
        return Model(definition, Settings(seed=self.seed, nr_chains=self.run.chains))

    def sensitivity(self, variants: Any = None, **settings: Any) -> Refits:
        """Refit under other assumptions, in parallel. Takes sampling options, such as `cores`.

        Parameters
        ----------
        variants : dict or "prior_mu", optional
            By default: no correction, the other direction and anchors, and other priors.
            "prior_mu" tries a neutral, a pessimistic and an optimistic prior for the pooled
            effect. Or give your own, as `{"Firm tau": {"prior_tau": jb.HalfNormal(0.2)}}`.
        """
        return sensitivity(self, variants, settings)

    def leave_one_out(self, **settings: Any) -> Refits:
        """Refit without each study in turn, in parallel. Takes sampling options."""
        return leave_one_out(self, settings)

    def export(self, folder: PathLike, to: str = "jags", **options: Any) -> Path:
        """Write a folder that runs this model in another sampler. See `Model.export`."""
        return self.model.export(folder, to, **options)

    def _other_estimates(self) -> dict[str, np.ndarray]:
        return uncorrected_estimates(self)
