"""The data of new studies like ours, one set for each draw.

A study's own effect is drawn afresh, as the log-likelihood integrates it out; so the two can be
used together, as in LOO-PIT. A fit does not keep its mixtures' clusters, and there a new study
takes after another of ours, picked at random.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from jarbes_py.probability import counts
from jarbes_py.probability.links import LINKS
from jarbes_py.spec import Draws, Role, Spec, joined

_MOST_ROUNDS = 1000  # By then nearly all new studies fall in one band of z, so selection is idle.
_OVERSHOOT = 0.5  # The scale of the half-normal by which a hacked z passes significance.
_RANKED = 9  # Counts drawn, of which the one with the rank of the selected sampling error is kept.


def replicates(spec: Spec, chains: Draws, rng: np.random.Generator) -> np.ndarray:
    """New values of the first observed column, shaped (draw, row)."""
    draws = {name: joined(values) for name, values in chains.items()}
    table, measure = spec.studies.table, str(spec.studies.measure)
    if spec.likelihood == "baseline risk":
        return rng.binomial(table["n_treat"].to_numpy(int), _treated_risks(spec, draws, rng))
    if spec.likelihood == "arm means":
        return _treated_means(table, draws, rng)
    exact = spec.likelihood == "exact"
    se = counts.score_effects(table, measure)[1] if exact else table["seTE"].to_numpy(float)
    effects, errors = _new_studies(spec, draws, rng)
    selective = _select(spec, draws, se, effects, errors, rng)
    if not exact:
        return effects + se * errors
    events = counts.replicate_events(table, measure, effects, rng)
    if len(selective):
        several = np.stack([effects[selective]] * _RANKED)
        ranked = np.sort(counts.replicate_events(table, measure, several, rng), axis=0)
        rank = np.minimum(ndtr(errors[selective]) * _RANKED, _RANKED - 1).astype(int)
        events[selective] = np.take_along_axis(ranked, rank[None], axis=0)[0]
    return events


def study_numbers(spec: Spec) -> np.ndarray:
    """The place of each row's study along the dimension of whole studies."""
    studies = [spec.study_of(label) for label in spec.labels("study")]
    return pd.Index(spec.labels(spec.observation_dim)).get_indexer(studies)


def _new_studies(
    spec: Spec, draws: Draws, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """What each row estimates, and its sampling error in SEs."""
    study, shape = study_numbers(spec), draws["theta"].shape

    def by_study() -> np.ndarray:
        return rng.standard_normal((shape[0], study.max() + 1))[:, study]

    mean = draws[spec.with_role(Role.POOLED)[0].name][:, None]
    if spec.design:
        mean = mean + draws["gamma"] @ (spec.design.matrix - spec.design.matrix.mean(axis=0)).T
    if "tau_within" in draws:
        design = pd.Index(spec.labels("design")).get_indexer(list(spec.subgroups.values()))
        effects = draws["mu_design"][:, design] + draws["tau_within"][:, design] * by_study()
    elif spec.nesting:
        within = draws["tau_row"][:, None] * rng.standard_normal(shape)
        effects = mean + draws["tau_study"][:, None] * by_study() + within
    else:
        effects = mean + draws["tau"][:, None] * by_study()

    estimated = draws.get("theta_bias", draws["theta"])
    donor = np.arange(shape[0])[:, None], _others(spec, study, shape[0], rng)
    borrowed = (estimated - draws["theta"])[donor]
    if "small_study_slope" in draws:  # That bias belongs to a study's size.
        borrowed = np.where(
            draws["small_study_slope"][:, None], estimated - draws["theta"], borrowed
        )
    effects = effects + borrowed
    if "tau_base" in draws or "parametric" in spec.biases:  # True effects are not normal either.
        unusual = "tau_base" in draws or draws["I"][donor]
        effects = np.where(unusual, mean + (estimated - mean)[donor], effects)

    shared = spec.facts.get("sampling_correlation", 0)
    return effects, shared**0.5 * by_study() + (1 - shared) ** 0.5 * rng.standard_normal(shape)


def _others(spec: Spec, study: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """For each row, a row of another study that is rated alike. An anchor keeps its own."""
    labels, firsts = spec.labels("study"), np.unique(study, return_index=True)[1]
    at_risk = np.bincount(study, [spec.ratings.get(label) != "low" for label in labels]) > 0
    donors = np.tile(firsts, (draws, 1))
    for alike in (np.flatnonzero(at_risk), np.flatnonzero(~at_risk)):
        if len(alike) > 1:
            steps = rng.integers(1, len(alike), (draws, len(alike)))
            donors[:, alike] = firsts[alike][(np.arange(len(alike)) + steps) % len(alike)]
    anchored = [spec.study_of(label) in spec.anchors for label in labels]
    return np.where(anchored, np.arange(len(labels)), donors[:, study])


def _select(
    spec: Spec,
    draws: Draws,
    se: np.ndarray,
    effects: np.ndarray,
    errors: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Replace each study until it is published. Returns the draws in which any may not be."""
    if "omega" not in draws:
        return np.empty(0, int)
    study = study_numbers(spec)
    shares = np.eye(study.max() + 1)[study] / se[:, None] ** 2
    shares /= shares.sum(axis=0)
    typical = np.sqrt(se**2 @ shares)
    upward = {"positive": 1, "negative": 0}.get(
        spec.direction or "", spec.facts.get("p_positive", 0.5)
    )
    signs = np.where(rng.random((len(effects), 1)) < upward, 1, -1)
    selective = active = np.flatnonzero(draws["omega"][:, -1] < 1)
    waiting = np.ones((len(active), shares.shape[1]), bool)
    for _ in range(_MOST_ROUNDS):
        z = signs[active] * ((effects[active] + se * errors[active]) @ shares) / typical
        band = (z[..., None] < spec.facts["cuts"]).sum(axis=-1)
        if "p_hacked" in draws:
            hacked = waiting & (band == 1) & (rng.random(z.shape) < draws["p_hacked"][active, None])
            target = spec.facts["cuts"][0] + _OVERSHOOT * abs(rng.standard_normal(z.shape))
            errors[active] += (hacked * signs[active] * (target - z) * typical)[:, study] / se
            waiting &= ~hacked
        waiting &= rng.random(band.shape) > draws["omega"][active[:, None], band]
        active, waiting = active[waiting.any(axis=1)], waiting[waiting.any(axis=1)]
        if not len(active):
            break
        again = _new_studies(spec, {name: x[active] for name, x in draws.items()}, rng)
        for kept, new in zip((effects, errors), again, strict=True):
            kept[active] = np.where(waiting[:, study], new, kept[active])
    return selective


def _treated_risks(spec: Spec, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    z = rng.standard_normal((2, *draws["theta"].shape))
    if weights := spec.with_role(Role.WEIGHT):
        df = draws["df"][:, None] if "df" in draws else 1 / spec.priors["inverse_df"].quantile(0.5)
        z *= np.sqrt(df / rng.chisquare(df, (len(weights), *z.shape[1:])))
    names = ("mu_1", "mu_2", "sigma_1", "sigma_2", "rho")
    mu_1, mu_2, sigma_1, sigma_2, rho = (draws[name][:, None] for name in names)
    effect = mu_2 + sigma_2 * (rho * z[0] + np.sqrt(1 - rho**2) * z[1])
    return LINKS[spec.facts["link"]].probability(mu_1 + sigma_1 * z[0] + effect)


def _treated_means(table: pd.DataFrame, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    noise = draws["sigma"] ** 2 / table["n_treat"].to_numpy(float)
    if "tau" not in draws:  # The studies are unrelated.
        return rng.normal(draws["theta_treat"], np.sqrt(noise))
    return rng.normal(draws["mu_treat"][:, None], np.sqrt(draws["tau"][:, None] ** 2 + noise))
