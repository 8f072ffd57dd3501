"""What of the user's table may leave their computer in a saved fit or an export."""

from collections.abc import Sequence
from dataclasses import replace

from jarbes_py.errors import InputError
from jarbes_py.spec import Spec
from jarbes_py.studies import Studies, groupings
from jarbes_py.studies.collection import SUMMARY_COLUMNS
from jarbes_py.studies.covariates import formula_columns
from jarbes_py.studies.headers import key
from jarbes_py.support.wording import listed

type KeepColumns = bool | str | Sequence[str] | None


def trimmed(spec: Spec, keep_columns: KeepColumns = False) -> Spec:
    """The spec with only the columns in use, and those that `keep_columns` names; True is all."""
    if keep_columns is True:
        return spec
    table = spec.all_studies.table
    asked = [keep_columns] if isinstance(keep_columns, str) else list(keep_columns or ())
    if unknown := [name for name in asked if name not in table]:
        raise InputError(
            f"keep_columns names {listed(map(repr, unknown))}, but the table's columns are "
            f"{listed(map(repr, table.columns), most=40)}."
        )
    wanted = {*asked, *_in_use(spec)}

    def narrowed(studies: Studies) -> Studies:
        return replace(studies, table=studies.table[[n for n in studies.table if n in wanted]])

    return replace(spec, studies=narrowed(spec.studies), given=spec.given and narrowed(spec.given))


def _in_use(spec: Spec) -> set[str | None]:
    studies, options = spec.all_studies, spec.options
    names: set[str | None] = {"TE", "seTE", *spec.observed}
    # A bare n or p may be anything, unless the effects were computed from it.
    names |= {name for name in SUMMARY_COLUMNS if "_" in name or name in studies.columns}
    names |= {
        groupings.nesting_column(studies, options.get("cluster") or None),  # To warn of repeats.
        groupings.ratings_column(studies, options.get("ratings")),
        groupings.subgroups_column(studies, options.get("subgroups")),
    }
    if spec.model == "b3lmeta":
        designs = ("design", key(options.get("design", "design")))
        names |= {name for name in studies.table if key(name) in designs}
    if "data_ipd" not in options:  # or else the formula is about the cohort
        for formula in (options.get("formula"), options.get("bias_formula")):
            names |= set() if formula is None else set(formula_columns(formula, studies.table))
    return names
