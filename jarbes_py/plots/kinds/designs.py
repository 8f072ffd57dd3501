"""The mean effect of each design, and the pooled effect over the designs."""

from jarbes_py.plots.kinds.subgroups import draw, grouped_by, table
from jarbes_py.spec import Spec

__all__ = ["applies", "draw", "table"]


def applies(spec: Spec) -> bool:
    return grouped_by(spec) == "design"
