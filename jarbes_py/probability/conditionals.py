"""Exact distributions in normal models, for what a fast script integrates out."""

import numpy as np

from jarbes_py.errors import SamplerError

# Scripts that sum over classes work with plain densities, which underflow near exp(-700).
_LOWEST_LOG_DENSITY = -600


def normal_log_density(gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return -0.5 * (gap * gap / variance + np.log(2 * np.pi * variance))


def draw_effects(
    y: np.ndarray,
    noise: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw theta given y, where theta ~ N(mean, variance) and y ~ N(theta, noise)."""
    trust = variance / np.maximum(variance + noise, 1e-300)
    centre = mean + trust * (y - mean)
    return centre + np.sqrt(trust * noise) * rng.standard_normal(centre.shape)


def _scaled_terms(weight: np.ndarray, log_density: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weight times density, over the last axis, as exp(top) times terms that cannot all vanish."""
    log_density = np.where(weight > 0, log_density, -np.inf)
    top = np.maximum(log_density.max(axis=-1), -1e300)
    return weight * np.exp(log_density - top[..., None]), top


def mixture_log_density(weight: np.ndarray, log_density: np.ndarray) -> np.ndarray:
    """The log density of a mixture over the last axis. The weights need not sum to 1."""
    terms, top = _scaled_terms(weight, log_density)
    with np.errstate(divide="ignore"):
        return top + np.log(terms.sum(axis=-1) / weight.sum(axis=-1))


def draw_classes(
    weight: np.ndarray, log_density: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw each study's class from the last axis, in proportion to weight times density."""
    terms, top = _scaled_terms(weight, log_density)
    if (top.min(axis=-1) - top.max(axis=-1)).min() < _LOWEST_LOG_DENSITY:
        raise SamplerError(
            "Under these priors some study lies too far from every class for the fast script "
            'to weigh it. Allow a larger tau, or use style="textbook".'
        )
    return draw_categories(np.moveaxis(terms, -1, 0), rng)


def draw_categories(weight: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw an index along the first axis, in proportion to the weights, which are overwritten."""
    for k in range(1, len(weight)):  # Several times as fast as cumsum.
        weight[k] += weight[k - 1]
    threshold = weight[-1] * (1 - rng.random(weight.shape[1:]))
    return (weight < threshold).sum(axis=0, dtype=np.int32)
