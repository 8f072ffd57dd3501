"""How a script holds the kernels of counts: in one vector, whose pieces it sums by study."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from jarbes_py.models.marginals import CountRows, Marginal, NestedCounts
from jarbes_py.models.marginals.counts import Blocks
from jarbes_py.models.marginals.knots import Knots
from jarbes_py.models.marginals.moving import MovingKernels


class Piece(NamedTuple):
    """Studies that share kernels, or have several of their own, or one each."""

    kind: Literal["shared", "own", "one"]
    studies: range  # Their places in the script's list.
    kernels: range
    is_lone: bool  # Whether they have one row each, among studies that have several.


@dataclass(frozen=True, eq=False)
class Layout:
    pieces: list[Piece]
    owner: np.ndarray  # For each kernel, a study that uses it.
    data: dict[str, Any]


def layout_of(marginal: Marginal) -> Layout | None:
    """None where the points are the studies themselves."""
    if isinstance(marginal, CountRows):
        blocks = marginal.blocks
        return _layout([(np.arange(len(blocks.first)), blocks)], {"weight": _weights(blocks)[0]})
    if not isinstance(marginal, NestedCounts):
        return None
    own = marginal.kernels
    groups = [(marginal.several, own.blocks)]
    data = _knots(own) if isinstance(own, Knots) else _moving(own, marginal.lone_blocks)
    if marginal.lone_blocks:
        groups.insert(0, (marginal.lone, marginal.lone_blocks))
        data["lone_weight"] = _weights(marginal.lone_blocks)[0]
    return _layout(groups, data)


def _weights(blocks: Blocks) -> np.ndarray:
    return blocks.weight[:, blocks.summed] if blocks.is_shared else blocks.weight


def _knots(knots: Knots) -> dict[str, Any]:
    fine = np.linspace(0, knots.log_peak.x[-1], 12 * len(knots.log_peak.x))
    log_peak = knots.log_peak(fine).sum(axis=1)
    return {
        "weight_at": np.moveaxis(knots.blocks.weight, 0, -1),
        "knots": len(knots.positions),
        "knot_position": knots.positions,
        "least_variance": knots.floor,
        "fine_knot": fine,
        "log_peak": log_peak - log_peak.max(),
    }


def _moving(moving: MovingKernels, lone_blocks: Blocks | None) -> dict[str, Any]:
    own, basis, count = moving.of_rows, moving.basis(moving.centre), len(moving.firsts)
    still = np.full(len(lone_blocks.centre) if lone_blocks else 0, count)
    return {
        "M": count,
        "G": len(basis),
        "y_row": moving.y,
        "se_row": moving.se,
        "first_row": moving.firsts + 1,
        "last_row": np.r_[moving.firsts[1:], len(moving.y)],
        "row_centre": own.centre,
        "row_width": own.width,
        "row_area": own.weight * own.width,
        "row_of": own.row + 1,
        "study_of": moving.study[own.row] + 1,
        "row_first": own.firsts + 1,
        "row_last": np.r_[own.firsts[1:], len(own.row)],
        "lattice": moving.centre,
        "basis": basis,
        "moves_with": np.r_[still, moving.blocks.owner] + 1,
    }


def _layout(groups: list[tuple[np.ndarray, Blocks]], data: dict[str, Any]) -> Layout:
    """Each group is some studies and their kernels. The lone studies, if any, come first."""
    pieces, listing, firsts, sizes = [], [], [], []
    study = kernel = 0
    for studies, blocks in groups:
        order = np.argsort(blocks.is_shared & (blocks.size == 1), kind="stable")
        listing.append(studies[order])
        firsts.append(kernel + blocks.first[order])
        sizes.append(blocks.size[order])
        ones = len(studies) - len(blocks.summed) if blocks.is_shared else 0
        kinds: Any = "shared" if blocks.is_shared else "own", "one"
        counts = (len(studies) - ones, len(blocks.centre) - ones), (ones, ones)
        for kind, (more_studies, more_kernels) in zip(kinds, counts, strict=True):
            spans = range(study, study + more_studies), range(kernel, kernel + more_kernels)
            pieces.append(Piece(kind, *spans, is_lone=blocks is not groups[-1][1]))
            study, kernel = study + more_studies, kernel + more_kernels
    first, size = np.concatenate(firsts), np.concatenate(sizes)
    own = {
        "y": np.concatenate([blocks.centre for _, blocks in groups]),
        "se": np.concatenate([blocks.width for _, blocks in groups]),
        "is_lone": (np.arange(kernel) < kernel - len(groups[-1][1].centre)) * 1,
        "listed": np.concatenate(listing).argsort() + 1,
    }
    return Layout(
        [piece for piece in pieces if piece.studies],
        np.concatenate([studies[blocks.owner] for studies, blocks in groups]),
        data | own | {"P": kernel, "first": first + 1, "last": first + size, "size": size},
    )
