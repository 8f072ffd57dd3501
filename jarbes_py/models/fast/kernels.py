"""How a script holds the kernels of counts: in one vector, whose pieces it sums by study."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from jarbes_py.models.marginals import CountRows, Marginal, NestedCounts
from jarbes_py.models.marginals.counts import Blocks
from jarbes_py.models.marginals.knots import Knots
from jarbes_py.models.marginals.moving import MovingKernels
from jarbes_py.models.marginals.nested_counts import LoneRows

type Source = Literal["fixed", "lone", "knots", "moving"]


class Piece(NamedTuple):
    """Studies that share kernels, or have several of their own, or one each."""

    kind: Literal["shared", "own", "one"]
    studies: range  # Their places in the script's list.
    kernels: range
    source: Source  # Of their weights.


@dataclass(frozen=True, eq=False)
class Layout:
    pieces: list[Piece]
    owner: np.ndarray  # For each kernel, a study that uses it.
    data: dict[str, Any]
    moving: MovingKernels | None


def layout_of(marginal: Marginal) -> Layout | None:
    """None where the points are the studies themselves."""
    if isinstance(marginal, CountRows):
        blocks = marginal.blocks
        studies = np.arange(len(blocks.first))
        return _layout({"fixed": (studies, blocks)}, {"weight": _weights(blocks)[0]})
    if not isinstance(marginal, NestedCounts):
        return None
    groups: dict[Source, tuple[np.ndarray, Blocks]] = {}
    data, moving = {}, None
    for studies, own in marginal.groups:
        if isinstance(own, LoneRows):
            groups["lone"], data["lone_weight"] = (studies, own.blocks), _weights(own.blocks)[0]
        elif isinstance(own, Knots):
            groups["knots"], data = (studies, own.blocks), data | _knots(own)
        else:
            still = sum(len(blocks.centre) for _, blocks in groups.values())
            groups["moving"], data, moving = (studies, own.blocks), data | _moving(own, still), own
    return _layout(groups, data, moving)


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


def _moving(moving: MovingKernels, still: int) -> dict[str, Any]:
    """`still` kernels come before them."""
    own, basis, count = moving.of_rows, moving.basis(moving.centre), len(moving.firsts)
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
        "moves_with": np.r_[np.full(still, count), moving.blocks.owner] + 1,
    }


def _layout(
    groups: dict[Source, tuple[np.ndarray, Blocks]],
    data: dict[str, Any],
    moving: MovingKernels | None = None,
) -> Layout:
    """Each group is some studies and their kernels."""
    pieces, listing, firsts, sizes = [], [], [], []
    study = kernel = 0
    for source, (studies, blocks) in groups.items():
        order = np.argsort(blocks.is_shared & (blocks.size == 1), kind="stable")
        listing.append(studies[order])
        firsts.append(kernel + blocks.first[order])
        sizes.append(blocks.size[order])
        ones = len(studies) - len(blocks.summed) if blocks.is_shared else 0
        kinds: Any = "shared" if blocks.is_shared else "own", "one"
        counts = (len(studies) - ones, len(blocks.centre) - ones), (ones, ones)
        for kind, (more_studies, more_kernels) in zip(kinds, counts, strict=True):
            spans = range(study, study + more_studies), range(kernel, kernel + more_kernels)
            pieces.append(Piece(kind, *spans, source))
            study, kernel = study + more_studies, kernel + more_kernels
    first, size = np.concatenate(firsts), np.concatenate(sizes)
    every = groups.values()
    sources = np.repeat(list(groups), [len(blocks.centre) for _, blocks in every])
    own = {
        "y": np.concatenate([blocks.centre for _, blocks in every]),
        "se": np.concatenate([blocks.width for _, blocks in every]),
        "is_lone": (sources == "lone") * 1,
        "is_still": (sources != "moving") * 1,
        "listed": np.concatenate(listing).argsort() + 1,
    }
    return Layout(
        [piece for piece in pieces if piece.studies],
        np.concatenate([studies[blocks.owner] for studies, blocks in every]),
        data | own | {"P": kernel, "first": first + 1, "last": first + size, "size": size},
        moving,
    )
