"""The kinds of bias that `meta` offers, each with its default priors."""

from dataclasses import dataclass
from typing import Any

from jarbes_py.models.biases.hacking import hacking_bias
from jarbes_py.models.biases.labels import Labels, bias_labels
from jarbes_py.models.biases.none import Bias
from jarbes_py.models.biases.parametric import parametric_bias
from jarbes_py.models.biases.scattered import rated_bias, scattered_bias
from jarbes_py.models.biases.selection import CUTS, selection_bias
from jarbes_py.models.biases.small_study import small_study_bias
from jarbes_py.models.defaults import Defaults, chosen
from jarbes_py.models.outline import Outline
from jarbes_py.probability.priors import (
    SCALES,
    Beta,
    Gamma,
    HalfCauchy,
    HalfNormal,
    Normal,
    Prior,
    Uniform,
)
from jarbes_py.studies import groupings

_FIRM_SELECTION = {1.96: Beta(3, 12), 0.0: Beta(1, 0.7)}


@dataclass(frozen=True, kw_only=True)
class Kinds:
    """Each kind is a method, which gives its variants for one direction.

    Where "none" is weighed too, it stands for slight bias, so the others can be `firm`: their
    priors then describe a bias large enough for the data to tell it from none.
    """

    outline: Outline
    defaults: Defaults
    firm: bool
    ratings: Any
    cuts: tuple[float, ...] | None
    power: int | None
    prior_p_bias: Any
    prior_b: Prior | None
    prior_tau_beta: Any
    prior_slope: Any
    prior_omega: Any

    def mixture(self, way: str) -> list[Bias]:
        labels, size = self._labels(way)
        default = HalfCauchy(self.defaults.times(0.25))
        return [scattered_bias(labels, size, self._tau_beta(default))]

    def parametric(self, way: str) -> list[Bias]:
        return [parametric_bias(*self._labels(way))]

    def selection(self, way: str) -> list[Bias]:
        cuts, ratios = self.cuts or CUTS, []
        if self.firm and self.cuts is None:
            cuts, ratios = tuple(_FIRM_SELECTION), list(_FIRM_SELECTION.values())
        if self.prior_omega is not None:
            ratios = [chosen("omega", self.prior_omega, Beta(1, 1), (Beta,))] * len(cuts)
        return [selection_bias(self.outline, way, cuts, ratios)]

    def hacking(self, way: str) -> list[Bias]:
        priors = (Beta(3, 2), Beta(2, 2)) if self.firm else (Beta(1, 1), Beta(1, 1))
        return [hacking_bias(self.outline, way, *priors)]

    def small_study(self, way: str) -> list[Bias]:
        default = Gamma(8, 5) if self.firm else HalfNormal(1.5)
        slope = chosen("small_study_slope", self.prior_slope, default, (*SCALES, Gamma))
        if not isinstance(slope, Gamma):
            slope = self.defaults.scale("small_study_slope", slope)
        powers = [self.power] if self.power else [1] if self.firm else [1, 2]
        return [small_study_bias(self.outline, way, power, slope) for power in powers]

    def rated(self, way: str) -> list[Bias]:
        u, rated = self.defaults.times, groupings.ratings(self.outline.studies, self.ratings)
        size = self.prior_b or Normal(u(-0.13 if way == "negative" else 0.13), u(0.2))
        return [rated_bias(self.outline, rated, way, size, self._tau_beta(HalfNormal(u(0.2))))]

    def _tau_beta(self, default: Prior) -> Prior:
        return self.defaults.scale("tau_beta", self.prior_tau_beta, default)

    def _labels(self, way: str) -> tuple[Labels, Prior]:
        """The evidence is that of the data alone, so the anchors say nothing of p_bias."""
        outline, bound = self.outline, self.defaults.times(-5 if way == "negative" else 5)
        size = self.prior_b or Uniform(*sorted([0, bound]))
        rated = groupings.ratings(outline.studies, self.ratings)
        anchoring = bool(rated) and len(set(outline.worst(rated))) == 2 and (self.ratings or True)
        share = self.prior_p_bias or (Beta(2, 8) if self.firm else Beta(0.5, 1))
        labels = bias_labels(outline, way, "quartile", anchoring, share, size, anchors_count=False)
        return labels, size
