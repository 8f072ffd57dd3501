"""The fast script for normal effects with each kind of bias."""

from functools import singledispatch
from typing import Any

import numpy as np

from jarbes_py.bugs.transforms import Point, Transform, carrier
from jarbes_py.models.biases.clustered import Clustered
from jarbes_py.models.biases.labels import Mixture
from jarbes_py.models.biases.none import Bias
from jarbes_py.models.biases.parametric import LOG_QUALITY_RANGE, Parametric
from jarbes_py.models.biases.scattered import Rated, Scattered
from jarbes_py.models.biases.selection import Significance
from jarbes_py.models.biases.small_study import SmallStudy
from jarbes_py.models.composition import Composition
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.fast.frame import Frame
from jarbes_py.models.fast.regions import MOST_SLOPES, RoughLandscape
from jarbes_py.models.fast.transforms import Atoms, Hundredth, Logit, Regions, Scaled
from jarbes_py.models.landscape import Landscape, landscape_of
from jarbes_py.models.part import Part
from jarbes_py.probability.importance import weighted_points
from jarbes_py.probability.priors import Fixed

_CROWD, _DIRECT = 25, 4  # So many biased studies pin down about so many clusters.
_FEW, _MANY = 5, 100  # Rows, and studies.
_WARM_START = 20  # Iterations, for a chain that starts from a draw of roughly the posterior.


@singledispatch
def for_bias(bias: Bias, model: Composition) -> Accelerator | None:
    """A kind of bias that is not registered here runs its textbook script."""
    if bias.kind != "none":
        return None
    frame = Frame(model)
    # Under flat priors, a few rows leave tails so long that no axes suit them.
    enough = len(model.likelihood.y) >= _FEW + len(frame.axes)
    pays = frame.kernels or (model.is_nested and enough) or frame.studies > _MANY
    if pays and len(frame.axes) <= MOST_SLOPES:
        return _whitened("one_class", frame, {})
    return frame.accelerator("one_class", frame.mean_transforms() + frame.effects_transforms())


def bias_frame(model: Composition, prior: str = "B") -> Frame:
    """Where no study is biased, a bias ranges over its whole prior."""
    priors = model.bias.priors
    own = [priors[name] for name in (prior, "B_left", "B_right") if name in priors]
    return Frame(model, (np.ptp([p.quantile([0.05, 0.95]) for p in own]) / 4,))


def _common(bias: Mixture, frame: Frame, jumps: RoughLandscape | None) -> list[Transform]:
    """Of the mean, the effects and p_bias."""
    if jumps:
        # On kernels the likelihood costs so much that fewer tries of a jump pay.
        return _in_regions(jumps, frame.model.effects, jumps.lots if frame.kernels else None)
    share = Logit("p_bias", bias.priors["p_bias"])
    return [*frame.mean_transforms(), *frame.effects_transforms(), share]


def _in_regions(
    landscape: Landscape, part: Part, lots: np.ndarray | None = None
) -> list[Transform]:
    """Of the landscape's coordinates, and of what the part fixes."""
    coordinates, priors = tuple(landscape.coordinates), part.priors
    fixed = [carrier(name, prior) for name, prior in priors.items() if isinstance(prior, Fixed)]
    return [
        Regions("prior", coordinates=coordinates, proposal=landscape.proposal, lots=lots),
        *fixed,
    ]


@for_bias.register
def _parametric(bias: Parametric, model: Composition) -> Accelerator:
    frame, pooled = bias_frame(model), model.mean.pooled
    # Five qualities stand for all: the regions need only be rough.
    roots, weights = np.polynomial.legendre.leggauss(5)
    roots = (roots + 1) / 2
    widening = 2 * roots ** (-2 / bias.priors["nu"].quantile(0.5))
    rough = RoughLandscape(model, bias, "mu_biased", roots * weights, widening, [0] * 5)
    jumps = rough if rough.offers_jumps else None
    transforms = [carrier("nu", bias.priors["nu"]), *_common(bias, frame, jumps)]
    if not jumps:
        transforms.append(Scaled("mu_biased", bias.priors["B"], step=frame.step, shift=pooled))
    (quality, span), nu_is_half = bias.grid, bias.priors["nu"] == Fixed(0.5)
    template, data = "quality_integrated", {"allowed": bias.labels.allowed}
    data |= {"quality": quality, "span": span, "is_lowest": (quality == quality[0]) * 1}
    # Outliers pin their sampled qualities down, and then no jump is accepted.
    if not (frame.kernels or (nu_is_half and jumps and jumps.has_outliers)):
        template, data["one"] = "quality", np.ones(frame.studies)
        transforms.append(Hundredth("v", size=frame.studies))
    elif (
        frame.kernels
        and not nu_is_half
        and [piece.kind for piece in frame.kernels.pieces] == ["own"]
    ):
        # With kernels of its own, a quality for each study costs less than the grid.
        template, data["study_zero"] = "quality_counts", np.zeros(frame.studies)
        transforms.append(Hundredth("rank", size=frame.studies))
    return frame.accelerator(
        template,
        transforms,
        data,
        lambda point, rng: point | {"mu_biased": point[pooled] + point["B"], "rank": point["v"]},
        nu_is_half=nu_is_half,
        log_range=LOG_QUALITY_RANGE,
    )


@for_bias.register
def _clustered(bias: Clustered, model: Composition) -> Accelerator:
    priors, size, pooled = bias.priors, bias.process.size, model.mean.pooled
    frame, jumps, atoms = bias_frame(model, "b" if "b" in priors else "B"), None, []
    if "b" in priors:
        own: list[Transform] = [
            Scaled("m", priors["b"], size, step=frame.step, shift=pooled),
            frame.spread("sigma_bias", size),
        ]
    else:
        # About half the biased studies are in the first cluster, and the rest scatter around it.
        scatter = np.r_[0, 2 * priors["tau_beta"].quantile([0.3, 0.8]) ** 2]
        crowded = False
        if "B" in priors and not bias.propensity.names:
            rough = RoughLandscape(model, bias, "m_first", [0.5, 0.3, 0.2], [1] * 3, scatter)
            jumps = rough if rough.offers_jumps else None
            crowded = not jumps and frame.studies * rough.least_share > _CROWD
        direct = min(_DIRECT, size - 1) if crowded and not priors["tau_beta"].is_zero else 0
        shared: dict[str, Any] = {"sd": "tau_beta", "step": frame.step, "shift": pooled}
        shared |= {"direct": direct, "jumps": bool(jumps)}
        atoms = [Atoms(f"m{s}", priors[f"B{s}"], size, base=f"B{s}", **shared) for s in bias.sides]
        own = [*atoms, frame.spread("tau_beta")]
    own += [Hundredth(f"stick{side}", size=size - 1) for side in bias.sides]
    own += [carrier(name, priors[name]) for name in ("alpha", "rho") if name in priors]
    if bias.propensity.names:
        own.append(Transform("odds_slope", bias.propensity.prior, len(bias.propensity.names)))

    def place(point: Point, rng: np.random.Generator) -> Point:
        point = point | {f"m{side}": point[pooled] + point[f"b{side}"] for side in bias.sides}
        return atoms[0].placed(point) if atoms else point

    data = {"allowed": bias.allowed[:, [0, -1]]}
    for j, side in enumerate(bias.sides):
        data[f"pinned{side}"] = bias.allowed[:, 1 + j * size] - bias.allowed[:, -1]
    return frame.accelerator("clustered", own + _common(bias, frame, jumps), data, place)


@for_bias.register
def _scattered(bias: Scattered, model: Composition) -> Accelerator:
    return _whitened("scattered", Frame(model), {"allowed": bias.labels.allowed})


@for_bias.register
def _rated(bias: Rated, model: Composition) -> Accelerator:
    frame = Frame(model)
    return _whitened("rated", frame, {"at_risk": frame.by_point(bias.at_risk)})


@for_bias.register
def _small_study(bias: SmallStudy, model: Composition) -> Accelerator:
    frame = Frame(model)
    return _whitened("small_study", frame, {"smallness": frame.by_point(bias.smallness)})


@for_bias.register
def _significance(bias: Significance, model: Composition) -> Accelerator:
    in_band = np.bincount(bias.band, minlength=len(bias.cuts) + 1)
    return _whitened(bias.kind, Frame(model), {"in_band": in_band})


def _whitened(template: str, frame: Frame, data: dict[str, Any]) -> Accelerator:
    """All parameters are sampled along axes on which the posterior is nearly uncorrelated."""
    landscape = landscape_of(frame.model)

    def place(point: Point, rng: np.random.Generator) -> Point:
        points, log_weights = weighted_points(landscape.log_density, landscape.proposal, 30, rng)
        best = points[[np.argmax(log_weights + rng.gumbel(size=len(points)))]]
        return {name: values[0] for name, values in landscape.draws_at(best).items()}

    return frame.accelerator(
        template, _in_regions(landscape, frame.model.declared), data, place, _WARM_START
    )
