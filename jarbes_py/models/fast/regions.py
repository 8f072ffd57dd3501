"""Where the posterior of a two-class model lies if few, some or most studies are biased.

Those are often separate modes, which one variable at a time cannot cross. Given their rough
places, a script can offer the jump between them. They change how fast it mixes, and nothing else.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, logsumexp

from jarbes_py.models.biases.labels import Mixture
from jarbes_py.models.defaults import inside, spread_of
from jarbes_py.models.landscape import Coordinate, Landscape
from jarbes_py.probability.conditionals import mixture_log_density
from jarbes_py.probability.importance import Proposal, adapted, weighted_points
from jarbes_py.spec import Draws

MOST_SLOPES = 8  # With more, the search costs more than it saves.
_MOST_JUMPING = 100  # With more studies, jumps are so seldom accepted that they can trap a chain.
_EDGES = logit([0, 0.12, 0.65, 1])  # Of the share of biased studies.
_SHARES = (0.03, 0.35, 0.85)  # A first guess between each pair of edges.
_NEGLIGIBLE = np.log(1e-3)


@dataclass(frozen=True, eq=False)
class RoughLandscape(Landscape):
    """Biased studies are taken to be a mixture of normals around one mean, `biased_mean`.

    Those have the `weights`, and variances of `factors` times the unbiased one, plus `extra`.
    """

    bias: Mixture
    biased_mean: str
    weights: ArrayLike
    factors: ArrayLike
    extra: ArrayLike

    @cached_property
    def coordinates(self) -> list[Coordinate]:
        *first, pooled = self.unbiased_coordinates
        priors = self.bias.priors
        # The biased mean is sampled in place of B, which would move with mu.
        biased = Coordinate(self.biased_mean, priors["B"], "identity", "B")
        return [*first, biased, pooled, Coordinate.of("p_bias", priors["p_bias"])]

    @property
    def offers_jumps(self) -> bool:
        small = len(self.bias.labels.known) <= _MOST_JUMPING and len(self.slopes) <= MOST_SLOPES
        return small and len(self.proposal.weight) > 0

    @property
    def least_share(self) -> float:
        """The smallest share of biased studies that is at all plausible."""
        if len(self.slopes) > MOST_SLOPES or not len(self.proposal.weight):
            return 0
        centre, root = self.proposal.centre[:, -1], self.proposal.root[:, -1]
        return float(expit(min(centre - 1.6 * np.linalg.norm(root, axis=1))))

    @property
    def terms(self) -> int:
        return self.model.marginal.terms * (1 + np.size(self.weights))

    def computed(self, draws: Draws) -> Draws:
        return {"B": draws[self.biased_mean] - draws[self.mean.pooled]}

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        model, labels = self.model, self.bias.labels
        unbiased = model.effects.classes(draws, draws[self.mean.pooled])
        is_biased = np.arange(1 + np.size(self.weights)) > 0
        densities = model.marginal.given(draws, self.mean.explained(draws)).log_density(
            unbiased.mean + is_biased * draws["B"][:, None, None],
            unbiased.variance * np.r_[1, self.factors] + np.r_[0, self.extra],
        )
        shares = labels.weights(draws)[..., is_biased * 1] * np.r_[1, self.weights]
        # Unlike a study's own log-likelihood, the posterior counts the anchors' labels.
        counted = np.log(shares.sum(axis=-1)) * (1 - labels.exempt)
        return mixture_log_density(shares, densities) + counted

    @cached_property
    def proposal(self) -> Proposal:
        """A component for each range of p_bias that is plausible."""
        rng = np.random.default_rng(0)
        found = [self._region(k, rng) for k in range(len(_SHARES))]
        masses, centres, roots = map(np.array, zip(*found, strict=True))
        likely = masses > masses.max() + _NEGLIGIBLE
        return Proposal(np.ones(likely.sum()) / likely.sum(), centres[likely], roots[likely])

    def _region(self, k: int, rng: np.random.Generator) -> tuple[float, np.ndarray, np.ndarray]:
        """Its log mass, centre and root, by adaptive importance sampling."""
        y, se = self.model.outline.rough
        spread, prior_b = spread_of(y, se), self.bias.priors["B"]
        # Where hardly any study is biased, B is as loose as its prior.
        loose = np.ptp(prior_b.quantile([0.25, 0.75])) / 2 * (k == 0)
        guess = self.guesses()[0] | {
            self.mean.pooled: (np.median(y), spread),
            self.biased_mean: (np.median(y) + inside(prior_b, 0), max(2 * spread, loose)),
            "p_bias": (_SHARES[k], 1),
        }

        def log_density(points: np.ndarray) -> np.ndarray:
            own = np.digitize(points[:, -1], _EDGES) == k + 1
            values = np.full(len(points), -np.inf)
            if own.any():
                values[own] = self.log_density(points[own])
            return values

        region = adapted(log_density, self.around([guess]), rng, len(self.coordinates) + 1)
        mass = logsumexp(weighted_points(log_density, region, 200, rng)[1])
        # A region is far from normal, so jumps fare better with wider and less slanted axes.
        # The slopes keep theirs, as covariates may be nearly collinear.
        covariance = region.root[0] @ region.root[0].T
        wider = [c.name not in self.slopes for c in self.coordinates] * covariance.diagonal()
        return mass, region.centre[0], np.linalg.cholesky(covariance + np.diag(0.6 * wider))
