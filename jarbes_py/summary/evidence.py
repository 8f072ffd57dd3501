"""How strongly the data point to bias."""

from dataclasses import dataclass

import numpy as np

from jarbes_py.spec import Draws, Role, Spec, joined
from jarbes_py.summary.tables import estimate


@dataclass(frozen=True)
class BiasSize:
    """The evidence about one mean bias, from the draws in which some study has it."""

    name: str
    p_present: float  # That at least one study has this bias.
    p_large: float  # That it then exceeds twice tau. NaN if no draw has it.
    estimate: tuple[float, float, float]  # Its median and 95% interval, given that it is present.
    beyond_rule: bool  # Verde's rule: the whole 95% interval lies beyond 2 E[tau].


@dataclass(frozen=True)
class BiasEvidence:
    p_any: float  # That at least one study is biased: 1 where a study is assumed to be.
    p_any_other: float  # The same among the studies that are not anchors.
    assumed: bool  # Whether some study is assumed to be biased.
    threshold: float  # 2 E[tau].
    sizes: tuple[BiasSize, ...]  # Empty where the model has no mean bias.

    @property
    def grade(self) -> str:
        """ "strong", "moderate", "weak" or "little". None of them means that there is no bias."""
        found = self.p_any_other
        if any(size.beyond_rule for size in self.sizes):
            return "strong"
        if found >= 0.95 and all(not size.p_large < 0.8 for size in self.present_sizes):
            return "moderate"
        return "weak" if found >= 0.5 or self.assumed else "little"

    @property
    def present_sizes(self) -> list[BiasSize]:
        """The sizes that the data inform. The others are mostly their prior."""
        return [size for size in self.sizes if size.p_present >= 0.5]


def bias_evidence(spec: Spec, draws: Draws) -> BiasEvidence:
    biased = spec.pick(draws, Role.IS_BIASED).astype(bool)
    free = [spec.study_of(label) not in spec.anchors for label in spec.labels("study")]
    tau = spec.pick(draws, Role.HETEROGENEITY)
    threshold = 2 * float(tau.mean())
    counts = [joined(draws[p.name]) for p in spec.with_role(Role.BIASED_COUNT)]
    sizes = []
    for index, parameter in enumerate(spec.with_role(Role.BIAS_MEAN)):
        size = joined(draws[parameter.name])
        present = counts[index] > 0 if counts else biased.any(axis=1)
        _, lower, upper = estimate(size)
        large, limits = np.nan, np.full(3, np.nan)
        if present.any():
            large, limits = np.mean((abs(size) > 2 * tau)[present]), estimate(size[present])
        beyond = bool(lower > threshold or upper < -threshold) and present.mean() >= 0.95
        median, lower, upper = map(float, limits)
        sizes.append(
            BiasSize(
                parameter.name,
                float(present.mean()),
                float(large),
                (median, lower, upper),
                bool(beyond),
            )
        )
    return BiasEvidence(
        p_any=float(biased.any(axis=1).mean()),
        p_any_other=float(biased[:, free].any(axis=1).mean()),
        assumed=any(spec.anchors.values()),
        threshold=threshold,
        sizes=tuple(sizes),
    )
