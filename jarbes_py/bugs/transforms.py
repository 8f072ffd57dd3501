"""How a script samples a parameter: through which node, and by which macro."""

from dataclasses import dataclass
from typing import Any, ClassVar

from jarbes_py.probability.priors import Prior

Point = dict[str, Any]  # Values by name, as for a chain's start.


@dataclass(frozen=True)
class Transform:
    """The parameter is itself the random node."""

    name: str
    prior: Any = None
    size: int | None = None  # Of a vector.
    macro: ClassVar[str] = "plain"
    ending: ClassVar[str] = ""

    @property
    def node(self) -> str:
        return self.name + self.ending

    @property
    def data(self) -> dict[str, Any]:
        return {}

    def forward(self, value: Any) -> Any:
        """The node's value, given the parameter's."""
        return value

    def start(self, point: Point) -> Point:
        return {self.node: self.forward(point[self.name])}


class Constant(Transform):
    macro = "constant"

    def start(self, point: Point) -> Point:
        return {}


class Folded(Transform):
    macro, ending = "folded", "_signed"


class Share(Transform):
    macro, ending = "share", "_share"

    def forward(self, value: Any) -> Any:
        return value / (value + self.prior.scale)


class Precision(Transform):
    macro, ending = "precision", "_gamma"

    def forward(self, value: Any) -> Any:
        return value**-2.0


_CARRIERS = {kind.macro: kind for kind in (Transform, Constant, Folded, Share, Precision)}


def carrier(name: str, prior: Prior, size: int | None = None) -> Transform:
    """The way to give a parameter this prior in any dialect of BUGS."""
    return _CARRIERS[prior.carrier](name, prior, size)
