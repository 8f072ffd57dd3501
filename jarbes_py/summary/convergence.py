"""Whether the chains can be trusted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from jarbes_py.probability.priors import Fixed
from jarbes_py.spec import Draws, Parameter, Role, Spec

MOST_R_HAT = 1.01
LEAST_ESS_POOLED = 1000
LEAST_ESS_OTHERS = 400
# The Monte Carlo error of an interval's limit, as a share of the interval's width.
MOST_LIMIT_ERROR_POOLED = 0.04
MOST_LIMIT_ERROR_OTHERS = 0.08
# A limit that falls between two modes never settles, but this many draws fix its probability.
AMPLE_TAIL_ESS_POOLED = 10_000
AMPLE_TAIL_ESS_OTHERS = 800
MOST_WEIGHT_ERROR = 0.015
_ROUGH_STEP = 1.5  # R-hat and the error of a limit say only roughly how much longer to run.
_TAILS, _BATCHES = (0.025, 0.975), 32


@dataclass(frozen=True)
class Convergence:
    r_hat: float  # The largest among the headline parameters.
    ess: float  # The smallest bulk effective sample size among them.
    problems: tuple[str, ...]
    shortfall: float  # Roughly how many times longer the chains need to be.

    @property
    def converged(self) -> bool:
        return not self.problems


def scalars(
    spec: Spec, draws: Draws, parameters: Iterable[Parameter]
) -> Iterator[tuple[str, Parameter, np.ndarray]]:
    """Each single number among the parameters, named like `gamma[latitude]`, with its draws."""
    for parameter in parameters:
        values = draws[parameter.name]
        values = values.reshape(*values.shape[:2], -1)
        for index, labels in enumerate(product(*map(spec.labels, parameter.dims))):
            name = f"{parameter.name}[{', '.join(labels)}]" if labels else parameter.name
            yield name, parameter, values[..., index]


def r_hat(values: np.ndarray) -> float:
    from arviz_stats.base import array_stats

    if len(values) == 1:  # A lone chain is compared with itself.
        values = values[0, values.size % 2 :].reshape(2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(array_stats.rhat(values))


def limit_error(values: np.ndarray) -> tuple[float, float]:
    """The larger error of the 95% limits, as a share of their distance, and its effective draws."""
    ordered = np.sort(values, axis=None)

    def at(p: float) -> float:
        return ordered[int(np.clip(p, 0, 1) * (len(ordered) - 1))]

    width, found = at(_TAILS[1]) - at(_TAILS[0]), [(0.0, np.inf)]
    batches = values.ravel()[: values.size // _BATCHES * _BATCHES].reshape(_BATCHES, -1)
    for p in _TAILS if width > 0 and batches.size else ():
        scatter = np.mean(batches <= at(p), axis=1).var(ddof=1) / _BATCHES
        error = np.sqrt(max(scatter, p * (1 - p) / values.size))
        found.append(((at(p + error) - at(p - error)) / 2 / width, p * (1 - p) / error**2))
    return max(found)


def diagnose(spec: Spec, draws: Draws) -> Convergence:
    """Of the headline parameters, and of the prediction interval."""
    from arviz_stats.base import array_stats

    printed = [
        parameter
        for parameter in spec.parameters
        if (parameter.headline or parameter.role == Role.PREDICTION)
        and parameter.name in draws
        and not isinstance(spec.priors.get(parameter.name), Fixed)
    ]
    r_hats, sizes, problems, shortfall = [1.0], [np.inf], [], 1.0
    for name, parameter, values in scalars(spec, draws, printed):
        if np.ptp(values) == 0:  # Set by the script, not sampled.
            continue
        pooled = parameter.role == Role.POOLED
        if parameter.headline:
            least = LEAST_ESS_POOLED if pooled else LEAST_ESS_OTHERS
            r_hats.append(float(np.nan_to_num(r_hat(values), nan=np.inf, posinf=np.inf)))
            sizes.append(float(np.nan_to_num(array_stats.ess(values), nan=1)))
            if r_hats[-1] > MOST_R_HAT:
                problems.append(f"R-hat of {name} is {r_hats[-1]:.3f}, above {MOST_R_HAT}")
                shortfall = max(shortfall, min((r_hats[-1] - 1) / (MOST_R_HAT - 1), _ROUGH_STEP))
            if sizes[-1] < least:
                problems.append(
                    f"{name} has {int(sizes[-1])} effective draws of the {least} needed"
                )
                shortfall = max(shortfall, least / sizes[-1])
        error, tail_size = limit_error(values)
        most = MOST_LIMIT_ERROR_POOLED if pooled else MOST_LIMIT_ERROR_OTHERS
        ample = AMPLE_TAIL_ESS_POOLED if pooled else AMPLE_TAIL_ESS_OTHERS
        lack = min((error / most) ** 2, ample / tail_size)
        if lack > 1:
            problems.append(
                f"a limit of {name}'s interval is uncertain by {error:.0%} of its width"
            )
            shortfall = max(shortfall, min(lack, _ROUGH_STEP))
    for kind, weight in spec.facts.get("mechanisms", {}).items():
        if weight["error"] > MOST_WEIGHT_ERROR:
            problems.append(f"the probability of {kind} is uncertain by {weight['error']:.2f}")
    return Convergence(max(r_hats), min(sizes), tuple(problems), shortfall)
