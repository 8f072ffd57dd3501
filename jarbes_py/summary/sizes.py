"""How much evidence there is: studies, people and events."""

from collections.abc import Mapping

import numpy as np

from jarbes_py.spec import Spec
from jarbes_py.studies import Studies
from jarbes_py.support.wording import count, listed


def of_studies(spec: Spec) -> str:
    """ "15 studies", or "100 effects from 17 studies"."""
    return of_rows(list(spec.all_studies.table.index), spec.nesting)


def of_rows(labels: list[str], nesting: Mapping[str, str]) -> str:
    studies = len({nesting.get(label, label) for label in labels})
    return f"{len(labels):,} effects from " * (studies < len(labels)) + count(studies)


def both_arms(studies: Studies, quantity: str) -> np.ndarray | None:
    """Each row's "n", "events" or "time" among the treated and the controls, if all have it."""
    arms = studies.table.reindex(columns=[f"{quantity}_treat", f"{quantity}_control"])
    is_whole = all(kind.kind in "iuf" for kind in arms.dtypes) and arms.notna().all(axis=None)
    return arms.to_numpy(float).T if is_whole else None


def total(studies: Studies, quantity: str) -> int | None:
    """The sum of "n" or "events", over both arms or over single groups."""
    if (arms := both_arms(studies, quantity)) is not None:
        return round(arms.sum())
    is_known = quantity in studies.columns and quantity in studies.table
    return round(studies.table[quantity].sum()) if is_known else None


def evidence(studies: Studies, nesting: Mapping[str, str]) -> str:
    """ "15 studies, with 4,301 people and 310 events"."""
    rows, parts = of_rows(list(studies.table.index), nesting), []
    if nesting:  # The rows of one study may count the same people.
        return rows
    for quantity, nouns in {"n": ("person", "people"), "events": ("event", "events")}.items():
        if (found := total(studies, quantity)) is not None:
            parts.append(count(found, *nouns))
    return f"{rows}, with {listed(parts)}" if parts else rows


def basis(studies: Studies, nesting: Mapping[str, str], not_estimable: list[str]) -> str:
    unused = count(len(not_estimable), "of the results is", "of the results are")
    caveat = f"; {unused} not estimable" if not_estimable else ""
    return f"This rests on {evidence(studies, nesting)}{caveat}."
