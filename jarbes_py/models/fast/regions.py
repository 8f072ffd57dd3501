"""Where the posterior of a two-class model lies if few, some or most studies are biased.

Those are often separate modes, which one variable at a time cannot cross. Given their rough
places, a script can offer the jump between them. They change how fast it mixes, and nothing else.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, logsumexp, softmax

from jarbes_py.models.biases.labels import Mixture
from jarbes_py.models.defaults import inside, spread_of
from jarbes_py.models.landscape import Coordinate, Landscape
from jarbes_py.probability.conditionals import mixture_log_density
from jarbes_py.probability.importance import Proposal, adapted, weighted_points
from jarbes_py.spec import Draws

MOST_SLOPES = 8  # With more, the search costs more than it saves.
_MOST_JUMPING = 100  # With more studies, jumps are so seldom accepted that they can trap a chain.
# Ranges of the share of biased studies, each with a first guess in the middle.
_FEW, _SOME, _MOST = (0, 0.03, 0.12), (0.12, 0.35, 0.65), (0.65, 0.85, 1)
_HARDLY_ANY, _MANY = 0.6, 20  # Studies.
_NEGLIGIBLE = np.log(1e-3)
type Shares = tuple[float, float, float]
type Region = tuple[float, np.ndarray, np.ndarray]  # Its log mass, centre and root.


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
        masses, centres, roots = self._regions
        return Proposal(np.ones(len(masses)) / len(masses), centres, roots)

    @property
    def lots(self) -> np.ndarray | None:
        """How often to try each region: a minor one more often than its mass, to find it at all.

        None where there is no choice, or where outliers make every jump worth trying.
        """
        if len(self._regions[0]) == 1 or self.has_outliers:
            return None
        lots = softmax(self._regions[0] / 2) + 0.05
        return lots / lots.sum()

    @cached_property
    def _few_some_most(self) -> list[Region]:
        return self._search(_FEW, _SOME, _MOST)

    @property
    def has_outliers(self) -> bool:
        """Whether a few studies among many pin B down."""
        width = np.linalg.norm(self._few_some_most[0][2][-3])  # Of the biased mean.
        return len(self.bias.labels.known) > _MANY and width < self._looseness / 4

    @cached_property
    def _regions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._few_some_most
        if self.has_outliers:  # Then having none is a mode of its own, which sets B's limits.
            edge = _HARDLY_ANY / len(self.bias.labels.known)
            found = self._search((0, edge / 3, edge), (edge, 2 * _FEW[1], _FEW[2])) + found[1:]
        masses, centres, roots = map(np.array, zip(*found, strict=True))
        likely = masses > masses.max() + _NEGLIGIBLE
        return masses[likely], centres[likely], roots[likely]

    @property
    def _looseness(self) -> float:
        """Of B, where hardly any study is biased: that of its prior."""
        return np.ptp(self.bias.priors["B"].quantile([0.25, 0.75])) / 2

    def _search(self, *ranges: Shares) -> list[Region]:
        rng = np.random.default_rng(0)
        return [self._region(shares, rng) for shares in ranges]

    def _region(self, shares: Shares, rng: np.random.Generator) -> Region:
        """By adaptive importance sampling."""
        y, se = self.model.outline.rough
        spread, prior_b = spread_of(y, se), self.bias.priors["B"]
        least, share, most = shares
        loose = self._looseness * (least == 0)
        guess = self.guesses()[0] | {
            self.mean.pooled: (np.median(y), spread),
            self.biased_mean: (np.median(y) + inside(prior_b, 0), max(2 * spread, loose)),
            "p_bias": (share, 1),
        }

        def log_density(points: np.ndarray) -> np.ndarray:
            own = (points[:, -1] >= logit(least)) & (points[:, -1] < logit(most))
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
