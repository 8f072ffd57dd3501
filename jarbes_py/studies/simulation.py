"""Simulated studies, some of them biased, as in section 3 of Verde and Rosner (2025)."""

from collections.abc import Sequence
from numbers import Integral, Real
from statistics import NormalDist
from typing import Annotated

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import load_dataset

MOST_STUDIES = 100_000
# How many interquartile ranges a bias lies beyond the third quartile of unbiased effects.
_LEVELS = {"mild": 1.5, "large": 2.25, "extreme": 3.0}


def simulate(
    n_studies: Annotated[int, "The number of studies."] = 20,
    biased: Annotated[float | Sequence[int], "The share of studies that are biased."] = 0.3,
    *,
    direction: Annotated[str, "Whether the bias is 'positive' or 'negative'."] = "positive",
    mu: Annotated[float, "The true pooled effect."] = 1.0,
    tau: Annotated[float, "The true between-study SD."] = 0.5,
    sigma: Annotated[float, "A study of n people has standard error sigma / sqrt(n)."] = 4.95,
    sample_sizes: Annotated[Sequence[int] | None, "The sizes to draw from."] = None,
    bias_sizes: Annotated[Sequence[float] | None, "The mild, large and extreme bias."] = None,
    seed: Annotated[int | None, "Makes the table repeatable."] = None,
) -> pd.DataFrame:
    """Simulate a meta-analysis in which some studies have a mild, large or extreme bias.

    Parameters
    ----------
    n_studies : int
    biased : float, or three ints
        The share of biased studies, split evenly among the three levels with any remainder going
        to the worst; or the numbers with mild, large and extreme bias.
    direction : {"positive", "negative"}
    mu, tau : float
        The mean and SD of the true effects.
    sigma : float
        A study of n people has standard error sigma / sqrt(n).
    sample_sizes : list of int, optional
        Each study's size is drawn from these. By default, those of the bundled COVID studies.
    bias_sizes : three numbers, optional
        The size of a mild, a large and an extreme bias. By default they lie 1.5, 2.25 and 3
        interquartile ranges beyond the third quartile of the unbiased effects.
    seed : int, optional

    Returns
    -------
    pandas.DataFrame
        study, TE, seTE and n, then the truth: true_effect, true_bias, bias_level and is_biased.
    """
    if not isinstance(n_studies, Integral) or not 1 <= n_studies <= MOST_STUDIES:
        raise InputError(f"n_studies must be from 1 to {MOST_STUDIES:,}, not {n_studies!r}.")
    if direction not in ("positive", "negative"):
        raise InputError(f"direction must be 'positive' or 'negative', not {direction!r}.")
    if not (np.isfinite([mu, tau, sigma]).all() and tau >= 0 and sigma > 0):
        raise InputError("mu must be finite, tau 0 or more, and sigma above 0.")
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")
    sizes = load_dataset("covid_hypertension")["n"] if sample_sizes is None else sample_sizes
    if not (np.size(sizes) and np.all(np.greater(sizes, 0))):
        raise InputError("sample_sizes must hold numbers above 0.")
    if bias_sizes is not None and not (
        np.shape(bias_sizes) == (3,) and np.isfinite(bias_sizes).all()
    ):
        raise InputError("bias_sizes must be three numbers: a mild, a large and an extreme bias.")
    counts = _counts(n_studies, biased)

    rng = np.random.default_rng(seed)
    n = rng.choice(np.ravel(sizes), n_studies)
    se = sigma / np.sqrt(n)
    theta = rng.normal(mu, tau, n_studies)
    quartile = NormalDist().inv_cdf(0.75) * np.sqrt(tau**2 + sigma**2 / n.mean())
    shifts = [0, *(abs(mu) + quartile + ranges * 2 * quartile for ranges in _LEVELS.values())]
    shifts = shifts if bias_sizes is None else [0, *bias_sizes]
    level = rng.permutation(np.repeat(range(4), [n_studies - sum(counts), *counts]))
    bias = np.take(shifts, level) * (1 if direction == "positive" else -1) + 0.0
    return pd.DataFrame(
        {
            "study": [f"Simulated {number + 1}" for number in range(n_studies)],
            "TE": rng.normal(theta + bias, se),
            "seTE": se,
            "n": n,
            "true_effect": theta,
            "true_bias": bias,
            "bias_level": np.take(["none", *_LEVELS], level),
            "is_biased": level > 0,
        }
    )


def _counts(n_studies: int, biased: float | Sequence[int]) -> list[int]:
    if isinstance(biased, Real) and 0 <= float(biased) <= 1:
        total = round(float(biased) * n_studies)
        return [(total + extra) // 3 for extra in range(3)]
    if isinstance(biased, Sequence) and len(biased) == 3:
        whole = all(isinstance(count, Integral) and count >= 0 for count in biased)
        if whole and sum(biased) <= n_studies:
            return list(biased)
    raise InputError(
        "biased must be a share from 0 to 1, or the numbers of studies with mild, large and "
        f"extreme bias, at most {n_studies} in all; not {biased!r}."
    )
