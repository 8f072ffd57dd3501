"""A model and its run as plain data: all that tables, plots and saved fits know of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from jarbes_py.probability.priors import Prior
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import Design
from jarbes_py.studies.measures import Measure, get_measure

# Arrays by parameter name, shaped (chain, draw, ...). A model's own functions get (draw, ...).
Draws = dict[str, np.ndarray]
EDITED = "edited"  # The style of a run whose script the user changed.


class Role(StrEnum):
    """What a parameter means. Tables, plots and reports select by role, never by model."""

    POOLED = auto()  # With covariates, at their average; so is PREDICTION.
    HETEROGENEITY = auto()
    PREDICTION = auto()
    INTERCEPT = auto()
    COEFFICIENT = auto()
    NEW_COEFFICIENT = auto()  # The slopes of a new study, where studies differ in them.
    GROUP_MEAN = auto()  # Of a subgroup or a design.
    STUDY_EFFECT = auto()  # Of a row.
    NEST_EFFECT = auto()  # Of a study with several rows.
    NESTED_HETEROGENEITY = auto()  # Between studies, then within them.
    PUBLICATION_WEIGHT = auto()  # By band of z. `facts["cuts"]` holds the bands' limits.
    SMALL_STUDY_SLOPE = auto()
    MECHANISM = auto()  # In an average: the index, in `coords["mechanism"]`, of a draw's kind.
    MECHANISM_EFFECT = auto()  # The pooled effect under each kind.
    BIASED_EFFECT = auto()
    IS_BIASED = auto()
    BIAS_SHARE = auto()
    BIAS_MEAN = auto()  # Two-sided bias has two, left first.
    BIASED_COUNT = auto()  # One for each BIAS_MEAN, in the same order.
    CLUSTER = auto()
    ARM_MEAN = auto()  # Treated, then control.
    PATIENT_SD = auto()
    WEIGHT = auto()  # Multiplies a study's variance.
    MEAN_BASELINE = auto()  # This and the next four are on the scale of the link.
    MEAN_LINK_EFFECT = auto()
    BASELINE_SLOPE = auto()
    COHORT_BIAS = auto()
    RISK_FACTOR = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Parameter:
    """A quantity that a fit reports."""

    name: str
    role: Role
    description: str
    dims: tuple[str, ...] = ()
    is_effect: bool = False  # On the analysis scale, so a log ratio can be shown as a ratio.
    headline: bool = False  # Sampling goes on until it has converged.


@dataclass(frozen=True, eq=False)
class Spec:
    """A model and its data, with nothing to run: all that tables, plots and saved fits need."""

    model: str
    title: str
    studies: Studies
    parameters: tuple[Parameter, ...]
    priors: dict[str, Prior]
    unit: float = 1.0
    direction: str | None = None
    anchors: dict[str, bool] = field(default_factory=dict)  # True is biased.
    design: Design | None = None
    coords: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Of dims other than "study".
    assumptions: tuple[str, ...] = ()
    citations: tuple[str, ...] = ()
    observed: tuple[str, ...] = ("TE", "seTE")  # The columns that the likelihood describes.
    facts: dict[str, Any] = field(default_factory=dict)  # Other settings, as JSON values.
    options: dict[str, Any] = field(default_factory=dict)  # The call's, to define the model again.
    likelihood: str = "normal"  # Or "exact", for counts; "baseline risk"; "arm means".
    biases: tuple[str, ...] = ()  # The kinds allowed for, such as "mixture" or "selection".
    anchor_rule: str | None = None  # "quartile", "extremes", "ratings" or "given".
    # These three are by the label of a row, and empty where they do not apply.
    nesting: dict[str, str] = field(default_factory=dict)  # Its study, if studies have several.
    subgroups: dict[str, str] = field(default_factory=dict)  # Its subgroup or design.
    ratings: dict[str, str] = field(default_factory=dict)  # "low", "unclear" or "high" risk.
    given: Studies | None = None  # With the rows that are not estimable, if there are any.

    @property
    def all_studies(self) -> Studies:
        return self.given or self.studies

    @property
    def not_estimable(self) -> list[str]:
        """Rows that say nothing of the effect, such as a ratio with no events. None has draws."""
        return list(self.all_studies.table.index.difference(self.studies.table.index, sort=False))

    @property
    def observation_dim(self) -> str:
        """The dimension of whole studies: "study" runs over rows, which may be nested."""
        return "nest" if self.nesting else "study"

    def study_of(self, label: str) -> str:
        """The study that a row belongs to. `anchors` has these names."""
        return self.nesting.get(label, label)

    @property
    def measure(self) -> Measure:
        return get_measure(self.studies.measure)

    def labels(self, dim: str) -> list[str]:
        """The names along one dimension of a parameter."""
        return list(self.studies.table.index if dim == "study" else self.coords[dim])

    def with_role(self, role: Role) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.role == role]

    def name_of(self, role: Role) -> str | None:
        """The name of the first parameter with this role, if the model has one."""
        return next((parameter.name for parameter in self.with_role(role)), None)

    def pick(self, draws: Draws, role: Role) -> np.ndarray:
        """The draws of the first parameter with this role, with the chains joined."""
        return joined(draws[self.with_role(role)[0].name])


def joined(values: np.ndarray) -> np.ndarray:
    """Draws shaped (chain, draw, ...) as one long chain."""
    return values.reshape(-1, *values.shape[2:])


@dataclass(frozen=True)
class Run:
    """How the draws of a fit were made."""

    script: str
    style: str
    seed: int | None
    chains: int
    iterations: int  # A chain, burn-in included.
    adapt: int
    burnin: int
    thin: int
    versions: dict[str, str]
    engine: str = "JAGS"
    samplers: dict[str, str] = field(default_factory=dict)  # By node.


class Sampled(NamedTuple):
    """What sampling gives."""

    spec: Spec
    draws: Draws
    run: Run
    log_likelihood: Callable[[], np.ndarray] | None = None  # Shaped (chain, draw, study).
    convergence: Any = None  # The stopping rule's last verdict, which need not be reached again.
