"""From a call to a classical fit: which studies, and which method."""

from typing import Annotated, Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.frequentist.counts import MEASURES, Counts, is_sparse
from jarbes_py.frequentist.result import Classical
from jarbes_py.frequentist.words import METHODS
from jarbes_py.studies import Source, Studies, groupings, load_studies
from jarbes_py.studies.covariates import design, with_covariates
from jarbes_py.support.wording import listed

MOST_SUBGROUPS = 200


def classical(
    data: Source,
    method: Annotated[
        str | None,
        "REML, DL or PM for random effects; EE, MH (Mantel-Haenszel) or Peto for a common effect. "
        "Default: REML, but MH if a third of the studies have a zero cell.",
    ] = None,
    *,
    formula: Annotated[str | None, "Covariates of the mean, such as '~ latitude'."] = None,
    subgroups: Annotated[
        str | bool | None, "The column of subgroups. Default: a Cochrane export's own."
    ] = None,
    knapp_hartung: Annotated[bool, "Use Knapp and Hartung's t intervals."] = False,
    **reading: Any,
) -> Classical:
    """Classical meta-analysis or meta-regression, with no priors and no sampling.

    `method` is "REML", "DL" (DerSimonian-Laird) or "PM" (Paule-Mandel) for random effects, and
    "EE" (inverse variance), "MH" (Mantel-Haenszel) or "Peto" for a common effect. With none named
    it is REML, but MH where a third of the studies have a zero cell. Takes the options of
    `read_studies`.

    Examples
    --------
    >>> classical("magnesium", "MH").measure.name
    'odds ratio'
    """
    known = {name.upper(): name for name in METHODS}
    if method is not None and (method := known.get(str(given := method).upper())) is None:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {given!r}.")
    studies = with_covariates(load_studies(data, **reading), formula)
    found = None if formula is None else design(studies.table, formula)
    found = found if found and found.names else None
    if found and subgroups:
        raise InputError("Give formula= or subgroups=, not both. A formula can hold the subgroups.")
    if method in MEASURES:
        if found or knapp_hartung:
            raise InputError(
                f"{METHODS[method]} takes neither formula= nor knapp_hartung=. Use method='REML'; "
                "or, where events are rare, metarandom, which models the counts themselves."
            )
        studies = _with_counts(studies, method, reading.get("measure"))
    if column := None if found else groupings.subgroups_column(studies, subgroups):
        studies = studies.complete([column])
    column, groups = groupings.subgroups(studies, column or False)
    if column and not 2 <= (size := len(set(groups.values()))) <= MOST_SUBGROUPS:
        raise InputError(
            f"There must be from 2 to {MOST_SUBGROUPS} subgroups, and {column!r} holds {size}. "
            "Name another column with subgroups=."
        )
    chosen = method or ("REML" if found or knapp_hartung else _default(studies))
    result = Classical(studies, found, chosen, knapp_hartung, groups, column, method is None)
    if result.df < knapp_hartung and chosen not in MEASURES:
        raise InputError(
            "There are too few studies: there must be more than there are coefficients."
        )
    counts = Counts.of(studies)
    if counts and not counts.estimable.any():
        raise InputError("No study has both events and people without, so there is no ratio.")
    if np.isnan(result.pooled[0]):
        raise InputError(
            f"{METHODS[chosen]} has no finite answer, as when one arm never has an event. Use "
            "metarandom, which models the counts themselves, or method='Peto'."
        )
    return result


def _default(studies: Studies) -> str:
    counts = Counts.of(studies)
    if not (counts and is_sparse(studies)):
        return "REML"
    if np.isfinite(counts.mantel_haenszel()[0]):
        return "MH"
    return "Peto" if studies.measure in MEASURES["Peto"] else "REML"


def _with_counts(studies: Studies, method: str, asked: str | None) -> Studies:
    """The studies with effects from their counts, in a measure that the method gives."""
    measures = MEASURES[method]
    if asked and studies.measure not in measures:
        raise InputError(
            f"{METHODS[method]} gives {listed(measures, 'or')}, not measure={asked!r}."
        )
    if not (Counts.of(studies) and studies.measure in measures):
        measure = studies.measure if studies.measure in measures else measures[0]
        try:
            studies = load_studies(studies, measure=measure, form="counts")
        except InputError as error:
            raise InputError(
                f"{METHODS[method]} needs the events and the size of both arms. For a common "
                f"effect from other data, use method='EE'. {error}"
            ) from None
    return studies
