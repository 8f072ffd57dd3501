"""Adjust each study for its judged biases, first internal and then external."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from jarbes_py.elicitation.sheets import SCOPES, read_judgements
from jarbes_py.errors import InputError
from jarbes_py.frequentist import classical
from jarbes_py.studies import Measure, Source, Studies, get_measure, load_studies
from jarbes_py.studies.groupings import RISK_OF_BIAS, SUBGROUP
from jarbes_py.summary import account
from jarbes_py.support.wording import count, with_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STAGES = {
    "unadjusted": "Unadjusted",
    "internal": "Adjusted for internal bias",
    "adjusted": "Adjusted for all bias",
}


def adjust_for_bias(studies: Source, elicitations: Any, **reading: Any) -> BiasAdjustment:
    """Adjust studies for the biases that assessors have judged.

    Parameters
    ----------
    studies : DataFrame or path
        Takes the options of `read_studies`. Give `measure`, such as "COR" or "OR", unless the
        columns show it: it sets the scale of the additive limits.
    elicitations : DataFrame or path
        One row for each 67% interval, laid out as by `elicitation_sheet`. No row means no bias.
    """
    stages = [load_studies(studies, **reading)]
    if stages[0].measure is None:
        raise InputError(
            "Give measure=, such as 'COR', 'OR' or 'MD': it is the scale of the limits."
        )
    judgements = read_judgements(elicitations, stages[0])
    own: dict[tuple[str, Any], Studies] = {}
    for scope in SCOPES:
        rows = judgements[judgements["scope"] == scope]
        each = {name: _adjusted(stages[-1], part, scope) for name, part in rows.groupby("assessor")}
        own |= {(scope, name): one for name, one in each.items()}
        stages.append(_median(list(each.values())) if each else stages[-1])
    return BiasAdjustment(dict(zip(STAGES, stages, strict=True)), own, judgements)


def _adjusted(studies: Studies, rows: pd.DataFrame, scope: str) -> Studies:
    """One assessor's adjustment. A study with no rows has no bias."""
    # Counts and means would no longer agree with the effects.
    table = studies.table.drop(columns=studies.table.filter(regex="_(treat|control)$").columns)

    def totals(form: str) -> np.ndarray:
        chosen = rows[rows["form"] == form].assign(variance=rows["sd"] ** 2)
        sums = chosen.groupby("study")[["mean", "variance"]].sum()
        return sums.reindex(table.index, fill_value=0).to_numpy(float).T

    shift, shift_variance = totals("additive")
    log_mean, log_variance = totals("proportional")
    factor = np.exp(log_mean + log_variance / 2)
    y = (table["TE"] - shift) / factor
    variance = (table["seTE"] ** 2 + shift_variance) / factor**2 + y**2 * np.expm1(log_variance)
    return replace(
        studies,
        table=table.assign(TE=y, seTE=np.sqrt(variance)),
        columns={"TE": "TE", "seTE": "seTE"}
        | {k: v for k, v in studies.columns.items() if k in ("study", SUBGROUP, RISK_OF_BIAS)},
        notes=(*studies.notes, f"Effects are adjusted for judged {scope} biases."),
    )


def _median(each: list[Studies]) -> Studies:
    table = each[0].table.copy()
    table[["TE", "seTE"]] = np.median([one.table[["TE", "seTE"]] for one in each], axis=0)
    return replace(each[0], table=table)


def _pooled(each: dict[Any, Studies], names: list[str]) -> pd.DataFrame:
    rows = []
    for studies in each.values():
        fit = classical(studies, "DL")
        i2 = fit.heterogeneity()["estimate"].get("I2", np.nan)
        rows.append([*fit.pooled, fit.tau2**0.5, i2])
    index = pd.Index(list(each)).set_names(names)
    return pd.DataFrame(rows, index, ["mean", "lower", "upper", "tau", "I2"])


@dataclass(frozen=True, repr=False)
class BiasAdjustment:
    """Three tables of studies, which any model takes: `unadjusted`, `internal` and `adjusted`."""

    stages: dict[str, Studies]
    assessors: dict[tuple[str, Any], Studies]  # By scope and name.
    judgements: pd.DataFrame

    @property
    def unadjusted(self) -> pd.DataFrame:
        return self.stages["unadjusted"].frame()

    @property
    def internal(self) -> pd.DataFrame:
        return self.stages["internal"].frame()

    @property
    def adjusted(self) -> pd.DataFrame:
        return self.stages["adjusted"].frame()

    @property
    def measure(self) -> Measure:
        return get_measure(self.stages["unadjusted"].measure)

    def summary(self) -> pd.DataFrame:
        """The DerSimonian-Laird estimate at each stage, on the analysis scale."""
        return _pooled(self.stages, ["stage"])

    def by_assessor(self) -> pd.DataFrame:
        """The same from each assessor alone. External ones start from the median internal stage."""
        return _pooled(self.assessors, ["scope", "assessor"])

    def __repr__(self) -> str:
        result = [
            f"{STAGES[stage]}: {with_interval(self.measure.natural(row.iloc[:3]))}, "
            f"I2 {row['I2']:.0f}%."
            for stage, row in self.summary().iterrows()
        ]
        scopes = [scope for scope, _ in self.assessors]
        method = [
            f"Each study takes the median of {scopes.count('internal')} internal and "
            f"{scopes.count('external')} external assessors. Pooling is by DerSimonian-Laird."
        ]
        first = self.stages["unadjusted"]
        sections = {f"Pooled {self.measure.name}": result, "Method": method}
        title = f"Adjustment of {count(len(first.table))} for judged biases"
        return account.as_text(title, sections | {"Data": account.about_studies(first)})

    def plot(self, kind: str = "forest", study: str | None = None) -> Figure:
        """Draw the "forest" of all stages, the results by "assessors", or one study's "biases"."""
        from jarbes_py.elicitation import figures

        if kind not in ("forest", "assessors", "biases"):
            raise InputError(f"The plots are 'forest', 'assessors' and 'biases', not {kind!r}.")
        if kind == "biases":
            return figures.biases(self.judgements, self.measure, study)
        if kind == "assessors":
            return figures.assessors(self.by_assessor(), self.summary(), STAGES, self.measure)
        return figures.forest(self.stages, self.summary(), STAGES, self.measure)
