"""How a study's data depend on its effect."""

from jarbes_py.errors import InputError
from jarbes_py.models.likelihoods.counts import Counts, came_from_counts, counts_likelihood
from jarbes_py.models.likelihoods.normal import Likelihood, normal_likelihood
from jarbes_py.studies import Studies

__all__ = ["Counts", "Likelihood", "likelihood_of"]


def likelihood_of(studies: Studies, choice: str) -> Likelihood:
    if choice not in ("auto", "exact", "normal"):
        raise InputError(f"likelihood must be 'auto', 'exact' or 'normal', not {choice!r}.")
    if choice == "exact" or choice == "auto" and came_from_counts(studies):
        return counts_likelihood(studies)
    return normal_likelihood(studies)
