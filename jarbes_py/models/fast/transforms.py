"""Scales on which JAGS's slice sampler, whose untuned step is 1, moves quickly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit, ndtr

from jarbes_py.bugs.transforms import Constant, Point, Transform
from jarbes_py.models.landscape import Coordinate
from jarbes_py.probability.importance import Proposal
from jarbes_py.probability.priors import Fixed, Prior


@dataclass(frozen=True, kw_only=True)
class Scaled(Transform):
    """A location, in multiples of a long step. The prior is that of name - `shift`, if any."""

    macro, ending = "scaled", "_scaled"

    step: float
    shift: str | None = None

    def forward(self, value: Any) -> Any:
        return value / self.step


class Latent(Transform):
    """A node that the script itself declares."""

    macro = "latent"


class Hundredth(Transform):
    """Uniform(0, 1), on an interval so short that one step spans it."""

    macro, ending = "hundredth", "_hundredth"

    def forward(self, value: Any) -> Any:
        return value / 100


class WithPotential(Transform):
    """The node is flat, and an observed Poisson zero adds the prior's log density."""

    @property
    def data(self) -> dict[str, Any]:
        return {f"{self.name}_zero": np.zeros(self.size) if self.size else 0}


@dataclass(frozen=True, kw_only=True)
class Fraction(WithPotential):
    """An SD, as the fraction SD / (SD + unit)."""

    macro, ending = "fraction", "_fraction_hundredth"

    unit: float

    def forward(self, value: Any) -> Any:
        return value / (value + self.unit) / 100


class Logit(WithPotential):
    macro, ending = "logit", "_third"

    def forward(self, value: Any) -> Any:
        return logit(value) / 3


@dataclass(frozen=True, kw_only=True)
class Atoms(Transform):
    """`size` values from N(shift + base, sd^2), where `base` has the prior.

    The first `direct` are sampled as they are. If none is, all hang from the first, which has a
    node here unless a jump between regions moves it.
    """

    macro = "atoms"

    base: str
    sd: str
    step: float
    sd_index: int | None = None
    shift: str | None = None
    direct: int = 0
    jumps: bool = False

    @property
    def ranks(self) -> Hundredth:
        return Hundredth(f"{self.name}_rank", size=self.size)

    @property
    def anchor(self) -> Scaled:
        if self.direct:
            return Scaled(f"{self.name}_centre", self.prior, step=self.step, shift=self.shift)
        return Scaled(f"{self.name}_first", self.prior, step=self.step, shift=f"{self.name}_lead")

    def placed(self, point: Point) -> Point:
        """The point, with the quantities that stand for the atoms."""
        atoms, centre = (
            point[self.name],
            point[self.base] + (point[self.shift] if self.shift else 0),
        )
        sd = point[self.sd] if self.sd_index is None else point[self.sd][self.sd_index]
        z = np.clip((atoms - centre) / sd, -5, 5) if sd > 0 else np.zeros(len(atoms))
        own = {"centre": centre, "first": centre + sd * z[0], "rank": ndtr(z)}
        return point | {f"{self.name}_{what}": value for what, value in own.items()}

    def start(self, point: Point) -> Point:
        point = self.placed(point)
        values = self.ranks.start(point) | ({} if self.jumps else self.anchor.start(point))
        if self.direct:
            values[f"{self.name}_scaled"] = point[self.name][: self.direct] / self.step
        return values


@dataclass(frozen=True, kw_only=True)
class Regions(WithPotential):
    """Several parameters at once, in units of the region of the posterior that they are in.

    With `lots`, the region has no node. Each takes that share of the first parameter's range, so
    it is tried only so often, and not in every iteration.
    """

    macro = "regions"

    coordinates: tuple[Coordinate, ...]
    proposal: Proposal
    lots: np.ndarray | None = None

    @property
    def data(self) -> dict[str, Any]:
        found, log_volume = self.proposal, self.proposal.log_volume
        volume = np.exp(log_volume - log_volume.max())
        own = {"centre": found.centre, "volume": volume, "height_of": found.weight / volume}
        if self.lots is not None:
            own |= {"lot": self.lots, "lot_start": self.lots.cumsum() - self.lots}
        return super().data | own | {"root": found.root, "inverse_root": found.inverse}

    def start(self, point: Point) -> Point:
        place = np.array([[c.forward(point[c.name]) for c in self.coordinates]])
        nearest = self.proposal.log_terms(place)[:, 0].argmax()
        standard = self.proposal.standardised(place)[nearest, 0]
        ranks = (1 + standard / np.hypot(2, standard)) / 2
        values = {"region": nearest + 1} if len(self.proposal.weight) > 1 else {}
        if self.lots is not None:
            ranks[0], values = self.lots[:nearest].sum() + self.lots[nearest] * ranks[0], {}
        return values | Hundredth("place").start({"place": ranks})


def spread(name: str, prior: Prior, unit: float, size: int | None = None) -> Transform:
    if isinstance(prior, Fixed):
        return Constant(name, prior, size)
    return Fraction(name, prior, size, unit=unit)


def round_step(distance: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten, by which any number divides neatly."""
    power = int(np.floor(np.log10(distance)))
    steps = [float(f"{digit}e{power}") for digit in (1, 2, 5, 10)]
    return min(steps, key=lambda step: abs(np.log(step / distance)))


def stride(y: np.ndarray, se: np.ndarray, unit: float, sds: list[Prior], *more: float) -> float:
    """How far a location moves in a step. Too long a step costs far less than too short."""
    forced = (prior.quantile(0.001) for prior in sds)  # A prior may force more spread.
    distance = max(np.hypot(np.ptp(y) / 2, 2 * np.median(se)), *forced, *more, unit / 2)
    return round_step(min(distance, 1e6 * unit))
