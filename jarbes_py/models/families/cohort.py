"""An untreated cohort with individual data, beside the trials."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import OUR_FILES, InputError, InputWarning
from jarbes_py.models.defaults import Defaults, tidy
from jarbes_py.models.part import Part
from jarbes_py.probability.priors import Logistic, Uniform
from jarbes_py.spec import Parameter, Role
from jarbes_py.studies import read_table
from jarbes_py.studies.covariates import design, formula_columns
from jarbes_py.support.wording import count, listing

MOST_PATIENTS = 100_000
_NAMES_A_PATIENT = re.compile(r"(^|[\W_])(id|nr|no|mrn|name|patient|subject)$|^unnamed", re.I)
_PARAMETERS = (
    Parameter("mu_phi", Role.COHORT_BIAS, "Bias in the cohort's baseline", headline=True),
    Parameter("beta_ipd", Role.RISK_FACTOR, "Risk factor", ("risk_factor",), headline=True),
    Parameter("sigma_beta", Role.OTHER, "SD of the risk factors' effects"),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Cohort(Part):
    table: pd.DataFrame  # The columns in use.
    names: tuple[str, ...]
    scale: np.ndarray
    incidence: float

    def start(self, link: Any, rng: np.random.Generator) -> Point:
        return {
            "t1_cohort": link.forward(self.incidence) + rng.normal(0, 0.1),
            "effect": rng.normal(0, 0.05, len(self.names)),
            "mu_phi": rng.normal(0, 0.5),
            "sigma_beta": rng.uniform(0.3, 1.5),
        }


def untreated_cohort(
    defaults: Defaults, source: Any, formula: str | None, prior_mu_phi: Any, prior_sigma_beta: Any
) -> Cohort:
    table, outcome, terms = _patients(source, formula)
    found = design(table, terms)
    if not found.names:
        raise InputError("data_ipd needs at least one risk factor beside its outcome.")
    # The prior is shared, so continuous columns are put on the scale of the binary ones.
    binary = np.isin(found.matrix, (0, 1)).all(axis=0)
    centre = np.where(binary, 0, found.matrix.mean(axis=0))
    scale = np.where(binary, 1, [tidy(2 * sd, 5) for sd in found.matrix.std(axis=0, ddof=1)])
    x, events = (found.matrix - centre) / scale, table[outcome].to_numpy(int)
    patterns, group = np.unique(x, axis=0, return_inverse=True)
    data = {"M": len(x), "X": x, "event": events, "G": len(patterns), "x_scale": scale}
    data |= {"Z": patterns - x.mean(axis=0), "x_mean": x.mean(axis=0)}
    lost = table.attrs["left_out"]
    return Cohort(
        table=table,
        names=found.names,
        scale=scale,
        incidence=(events.sum() + 0.5) / (len(events) + 1),
        data=data | {"events": np.bincount(group, events), "patients": np.bincount(group)},
        priors={
            "mu_phi": defaults.location("mu_phi", prior_mu_phi, Logistic(0, 1)),
            "sigma_beta": defaults.scale("sigma_beta", prior_sigma_beta, Uniform(0, 5)),
        },
        coords={"risk_factor": found.names},
        parameters=_PARAMETERS,
        assumptions=(
            f"The cohort of {count(len(table), 'patient', 'patients')} is untreated, and its "
            f"outcome {outcome} is the trials' event."
            + (f" Left out for missing values: {listing(lost, 20)}." if lost else ""),
        ),
        facts={"cohort_formula": found.formula, "cohort_centre": centre.tolist()},
    )


def _patients(source: Any, formula: str | None) -> tuple[pd.DataFrame, str, Any]:
    """The complete rows of the columns in use, the outcome's name, and the formula's right side."""
    if source is None:
        raise InputError(
            "hmr and bchmr need data_ipd, a table of untreated patients. Or use metarisk."
        )
    lost = getattr(source, "attrs", {}).get("left_out", [])
    table = read_table(source)
    if len(table) > MOST_PATIENTS:
        raise InputError(f"data_ipd has {len(table):,} rows, and the limit is {MOST_PATIENTS:,}.")
    table.index = pd.Index([f"patient {row + 1}" for row in range(len(table))])
    left, _, right = (formula or "").rpartition("~")
    outcome = left.strip().strip("`")
    if not (outcome and right.strip()):
        raise InputError(
            "Name the cohort's outcome and risk factors, as in formula='OUTCOME ~ age + sex'; or "
            f"'OUTCOME ~ .' for all other columns. data_ipd has {listing(table, 40)}."
        )
    if outcome not in table:
        raise InputError(f"data_ipd has no column {outcome!r}. It has {listing(table, 40)}.")
    terms = [name for name in table if name != outcome] if right.strip() == "." else right
    if right.strip() == "." and (keys := [name for name in terms if _identifies(table[name])]):
        raise InputError(
            f"{listing(keys)} in data_ipd seems to identify patients, so it is no risk factor. "
            f"Name the risk factors, as in formula='{outcome} ~ age + sex'."
        )
    table = table[list(dict.fromkeys([outcome, *formula_columns(terms, table)]))]
    if incomplete := list(table.index[table.isna().any(axis=1)]):
        message = f"Left out of data_ipd for missing values: {listing(incomplete, 20)}."
        warnings.warn(message, InputWarning, skip_file_prefixes=OUR_FILES)
    table = table.dropna()
    if table.empty or not table[outcome].isin([0, 1]).all():
        wrong = table[outcome][~table[outcome].isin([0, 1])]
        found = listing(f"{row} has {value}" for row, value in wrong.items())
        raise InputError(
            f"The outcome {outcome!r} of data_ipd must be 0 or 1, with 1 for the trials' event: "
            f"{found or 'no row is complete'}. "
            "Recode it, or name the outcome with formula='OUTCOME ~ .'."
        )
    table.attrs = {"left_out": [*lost, *incomplete]}
    return table, outcome, terms


def _identifies(column: pd.Series) -> bool:
    values = column.dropna()
    if values.nunique() < max(0.9 * len(values), 3):
        return False
    if values.dtype.kind not in "iuf" or _NAMES_A_PATIENT.search(str(column.name)):
        return True
    return bool((values % 1 == 0).all() and (values.is_unique or values.is_monotonic_increasing))
