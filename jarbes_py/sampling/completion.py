"""From a script's nodes to everything that a fit reports, in batches that keep memory small."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jarbes_py.spec import EDITED, Definition, Draws, Role, joined

_VALUES_A_BATCH = 100_000


def complete(definition: Definition, sampled: Draws, style: str, seed: int, cores: int) -> Draws:
    """The draws of every parameter: sampled, redrawn exactly, or derived."""
    types = {
        parameter.name: np.uint8 if parameter.role in (Role.IS_BIASED, Role.CLUSTER) else float
        for parameter in definition.spec.parameters
    }

    def finish(draws: Draws, first: int) -> Draws:
        rng = np.random.default_rng([seed, 3, first])  # So that threads change no draw.
        if definition.has_fast and style not in ("textbook", EDITED):
            draws = draws | definition.redraw(draws, rng)
        draws = draws | definition.derive(draws, rng)
        return {name: np.asarray(draws[name], kind) for name, kind in types.items()}

    return _in_batches(definition, sampled, finish, cores)


def log_likelihood(definition: Definition, sampled: Draws) -> np.ndarray:
    """Each study's log-likelihood with its own effects integrated out: (chain, draw, study)."""
    result = _in_batches(definition, sampled, lambda d, _: {"all": definition.log_likelihood(d)})
    return result["all"]


def _in_batches(
    definition: Definition, draws: Draws, work: Callable[[Draws, int], Draws], cores: int = 1
) -> Draws:
    chains, length = next(iter(draws.values())).shape[:2]
    flat = {name: joined(values) for name, values in draws.items()}
    size = max(_VALUES_A_BATCH // (len(definition.spec.studies.table) * definition.terms), 1)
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
