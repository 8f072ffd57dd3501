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


def diagnose(spec: Spec, draws: Draws) -> Convergence:
    from arviz_stats.base import array_stats

    headline = [
        parameter
        for parameter in spec.parameters
        if parameter.headline
        and parameter.name in draws
        and not isinstance(spec.priors.get(parameter.name), Fixed)
    ]
    r_hats, sizes, problems, shortfall = [1.0], [np.inf], [], 1.0
    for name, parameter, values in scalars(spec, draws, headline):
        if np.ptp(values) == 0:  # Set by the script, not sampled.
            continue
        least = LEAST_ESS_POOLED if parameter.role == Role.POOLED else LEAST_ESS_OTHERS
        r_hats.append(float(np.nan_to_num(r_hat(values), nan=np.inf, posinf=np.inf)))
        sizes.append(float(np.nan_to_num(array_stats.ess(values), nan=1)))
        if r_hats[-1] > MOST_R_HAT:
            problems.append(f"R-hat of {name} is {r_hats[-1]:.3f}, above {MOST_R_HAT}")
            shortfall = max(shortfall, min((r_hats[-1] - 1) / (MOST_R_HAT - 1), 1.5))
        if sizes[-1] < least:
            problems.append(f"{name} has {int(sizes[-1])} effective draws of the {least} needed")
            shortfall = max(shortfall, least / sizes[-1])
    return Convergence(max(r_hats), min(sizes), tuple(problems), shortfall)
