"""What the forest and funnel plots show of an analysis, Bayesian or classical."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from jarbes_py.studies import Measure, Studies, get_measure

NOT_CONVERGED = "NOT CONVERGED: do not rely on this figure."
OF_COUNTS = ("exact", "baseline risk")  # Likelihoods that take no effect to be normal.


@dataclass(frozen=True, eq=False)
class Review:
    """Limits are an estimate with its lower and upper 95% limit, on the analysis scale."""

    studies: Studies  # Every row, the not estimable among them.
    pooled: np.ndarray | None = None
    prediction: np.ndarray | None = None
    pooled_name: str = "Pooled"
    subtotals: Mapping[str, np.ndarray] = field(default_factory=dict)  # By subgroup.
    subgroup_lines: Mapping[str, str] = field(default_factory=dict)
    lines: Sequence[str] = ()  # Of statistics, such as the heterogeneity.
    notes: Sequence[str] = ()
    is_bayesian: bool = False
    sampling_correlation: float = 0
    filled: pd.DataFrame | None = None  # The TE and seTE of studies that trim-and-fill imputed.
    # The rest is by the label of a row.
    not_estimable: Sequence[str] = ()
    shown: pd.DataFrame | None = None  # TE and seTE, where the method has its own.
    weights: pd.Series | None = None  # In percent.
    subgroups: Mapping[str, str] = field(default_factory=dict)
    nesting: Mapping[str, str] = field(default_factory=dict)
    ratings: Mapping[str, str] = field(default_factory=dict)
    modelled: pd.DataFrame | None = None  # The model's columns of `fit.studies()`.
    modelled_studies: pd.DataFrame | None = None  # Its theta of each study with several rows.

    @property
    def measure(self) -> Measure:
        return get_measure(self.studies.measure)

    @property
    def effects(self) -> pd.DataFrame:
        """The TE and seTE of every row, missing where it is not estimable."""
        table = self.studies.table
        effects = (table if self.shown is None else self.shown)[["TE", "seTE"]]
        return effects.drop(index=list(self.not_estimable), errors="ignore").reindex(table.index)
