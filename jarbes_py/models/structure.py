"""A whole statistical model, which knows nothing of how it is sampled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.part import Part, merged
from jarbes_py.spec import Draws, Parameter, Role, Spec
from jarbes_py.studies import Studies

MOST_IN_MIXTURES = 2000
MU = Parameter("mu", Role.POOLED, "Pooled effect", is_effect=True, headline=True)
TAU = Parameter("tau", Role.HETEROGENEITY, "Between-study SD", headline=True)
MU_NEW = Parameter("mu_new", Role.PREDICTION, "True effect in a new study", is_effect=True)
THETA = Parameter("theta", Role.STUDY_EFFECT, "True effect of a study", ("study",), is_effect=True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    """Its methods take and give draws shaped (draw, ...)."""

    title: str
    template: ClassVar[str]  # Has the textbook script, and the macro `equations`.

    @property
    def parts(self) -> tuple[Part, ...]:
        raise NotImplementedError

    @cached_property
    def declared(self) -> Part:
        return Part(**merged(*self.parts))

    @property
    def terms(self) -> int:
        """Densities evaluated for each study, which sizes batches and the longest run."""
        raise NotImplementedError

    def spec(self, model: str, options: dict[str, Any]) -> Spec:
        raise NotImplementedError

    def _spec(self, model: str, studies: Studies, options: dict[str, Any], **more: Any) -> Spec:
        whole = self.declared
        return Spec(
            model=model,
            title=self.title,
            studies=studies,
            parameters=whole.parameters,
            priors=whole.priors,
            coords=whole.coords,
            assumptions=whole.assumptions,
            citations=whole.citations,
            facts=whole.facts,
            options=options,
            **more,
        )

    def start(self, rng: np.random.Generator) -> Point:
        """A value for each unknown of the textbook script, on its natural scale."""
        raise NotImplementedError

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        """Of each study, with its own effects integrated out."""
        raise NotImplementedError

    def redraw(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """The textbook script's nodes that other scripts integrate out."""
        return {}

    def derive(self, draws: Draws, rng: np.random.Generator) -> Draws:
        """The parameters that no script holds."""
        return {}


def require(model: str, studies: Studies, least: int, most: int | None = MOST_IN_MIXTURES) -> None:
    n = len(studies.table)
    if n < least:
        raise InputError(
            f"{model} needs at least {least} studies, and there are {n}. Add more, or use "
            "metarandom, which works from one."
        )
    if most and n > most:
        raise InputError(
            f"{model} takes at most {most:,} studies, and there are {n:,}. "
            "Fit them in groups, or use metarandom."
        )


def require_measure(model: str, studies: Studies, code: str) -> None:
    if studies.measure != code:
        raise InputError(f"{model} always estimates {code}. Leave measure= out.")
