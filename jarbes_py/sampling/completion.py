"""From a script's nodes to everything that a fit reports, in batches that keep memory small."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from jarbes_py.models.definition import Definition
from jarbes_py.spec import Draws, Role, Run, Sampled, Spec, joined

_VALUES_A_BATCH = 100_000


def shaped(spec: Spec, samples: Draws) -> Draws:
    """Drop the axis that JAGS gives to scalars, but keep that of a vector of length 1."""
    vectors = {parameter.name for parameter in spec.parameters if parameter.dims}
    return {
        name: values[..., 0] if values.shape[2:] == (1,) and name not in vectors else values
        for name, values in samples.items()
    }


def complete(
    definition: Definition, sampled: Draws, style: str, seeds: Sequence[int], cores: int = 1
) -> Draws:
    """The draws of every parameter, sampled, redrawn or derived, and of what else is needed."""
    roles = (Role.IS_BIASED, Role.CLUSTER)
    labels = {parameter.name for parameter in definition.spec.parameters if parameter.role in roles}

    def completed(draws: Draws, first: int) -> Draws:
        rng = np.random.default_rng([*seeds, 3, first])  # So that threads change no draw.
        whole = definition.completed(draws, style, rng)
        return {
            name: np.asarray(x, np.uint8 if name in labels else float) for name, x in whole.items()
        }

    return in_batches(definition, sampled, completed, cores)


def log_likelihood(definition: Definition, draws: Draws) -> np.ndarray:
    """Each study's, with its own effects integrated out: (chain, draw, study)."""
    return in_batches(definition, draws, lambda x, _: {"all": definition.log_likelihood(x)})["all"]


def result(definition: Definition, draws: Draws, run: Run) -> Sampled:
    """Of completed draws. The log-likelihood is left until it is asked for."""
    reported = {p.name: draws[p.name] for p in definition.spec.parameters}
    return Sampled(definition.spec, reported, run, partial(log_likelihood, definition, draws))


def in_batches(
    definition: Definition, draws: Draws, work: Callable[[Draws, int], Draws], cores: int = 1
) -> Draws:
    chains, length = next(iter(draws.values())).shape[:2]
    flat = {name: joined(values) for name, values in draws.items()}
    size = max(_VALUES_A_BATCH // definition.work, 1)
    results: Draws = {}

    def fill(first: int) -> None:
        rows = slice(first, first + size)
        for name, values in work({name: x[rows] for name, x in flat.items()}, first).items():
            if first == 0:
                results[name] = np.empty((chains * length, *values.shape[1:]), values.dtype)
            results[name][rows] = values

    fill(0)
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(fill, range(size, chains * length, size)))
    return {name: x.reshape(chains, length, *x.shape[1:]) for name, x in results.items()}
