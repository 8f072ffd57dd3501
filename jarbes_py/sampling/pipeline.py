"""Start the chains, and run them until they have converged."""

import math
import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from jarbes_py.bugs.nodes import data_for, monitors_for, start_for
from jarbes_py.errors import InputError
from jarbes_py.sampling import backends
from jarbes_py.sampling.settings import Settings
from jarbes_py.spec import Definition, Draws, Run, Spec
from jarbes_py.summary.convergence import Convergence, diagnose
from jarbes_py.support.progress import progress_bar

MOST_BYTES = 4e9
_COMFORTABLE_BYTES = 2.5e8  # A run of open length thins itself beyond this,
_COMFORTABLE_DRAWS = 12_000  # or beyond this many draws a chain.
_FIRST_DRAWS = 1000
_STILL_APART = 1.05  # The R-hat above which the first draws count as burn-in.


def sample(
    definition: Definition,
    script: str,
    settings: Settings,
    monitors: Sequence[str] | None = None,
    describe: Callable[[Draws], Spec] | None = None,
) -> tuple[Draws, Run]:
    """The draws of a script's own nodes, and the record of their making.

    `describe` gives the spec by which to judge the draws, where it is not the definition's.
    """
    spec = definition.spec
    monitors = monitors or monitors_for(script, definition)
    seed = settings.chosen_seed()
    adapt, burnin, length = settings.lengths(definition)
    first, chain_count, thin = length or _FIRST_DRAWS, settings.nr_chains, settings.nr_thin
    bytes_a_draw = _bytes_a_draw(spec) * chain_count
    _check_size(first * bytes_a_draw)

    values = starts(definition, script, seed, chain_count)
    values = [seeded(start, seed, chain) for chain, start in enumerate(values)]
    cores = settings.chosen_cores()

    with progress_bar("Sampling", settings.progress) as bar:
        chains = backends.start_chains(
            settings.backend, script, data_for(script, definition.data), values, cores, bar.advance
        )

        def more(draws: int, thin: int) -> Draws:
            bar.expect(chain_count * draws * thin)
            return shaped(spec, chains.sample(monitors, draws, thin))

        bar.expect(chain_count * (adapt + burnin + first * thin))
        chains.adapt(adapt)
        chains.update(burnin)
        draws = more(first, thin)
        if length is None:
            most = np.clip(_COMFORTABLE_BYTES // bytes_a_draw, _FIRST_DRAWS, _COMFORTABLE_DRAWS)
            cap = _iteration_cap(definition)
            judged = describe(draws) if describe else spec
            found = diagnose(judged, draws)
            if settings.nr_burnin is None and found.r_hat > _STILL_APART:
                # A longer run would only dilute a chain's slow way in. Dropping draws more than
                # once would select for runs that miss a mode.
                burnin, draws = burnin + first * thin, more(first, thin)
                found = diagnose(judged, draws)
            draws, thin = _until_converged(judged, draws, found, more, thin, int(most), cap)

    iterations = settings.nr_iterations or burnin + _length(draws) * thin
    return draws, Run(
        script=script,
        style=settings.style,
        seed=seed,
        chains=chain_count,
        iterations=iterations,
        adapt=adapt,
        burnin=burnin,
        thin=thin,
        versions=dict(versions(settings.backend)),
        samplers=chains.samplers(),
    )


def starts(
    definition: Definition, script: str | None, seed: int, chains: int
) -> list[dict[str, Any]]:
    """Different, plausible starting values for each chain: all, or those that a script takes."""
    generators = (np.random.default_rng([seed, 1, chain]) for chain in range(chains))
    values = map(definition.start, generators)
    return [start_for(script, start) if script else start for start in values]


def seeded(start: dict[str, Any], seed: int, chain: int) -> dict[str, Any]:
    own_seed = int(np.random.default_rng([seed, 2, chain]).integers(1, 2**31))
    return {**start, ".RNG.name": "base::Mersenne-Twister", ".RNG.seed": own_seed}


def shaped(spec: Spec, samples: Draws) -> Draws:
    """Drop the axis that JAGS gives to scalars, but keep that of a vector of length 1."""
    vectors = {parameter.name for parameter in spec.parameters if parameter.dims}
    return {
        name: values[..., 0] if values.shape[2:] == (1,) and name not in vectors else values
        for name, values in samples.items()
    }


def _until_converged(
    spec: Spec,
    draws: Draws,
    found: Convergence,
    more: Callable[[int, int], Draws],
    thin: int,
    most: int,
    cap: int,
) -> tuple[Draws, int]:
    while not found.converged and (done := _length(draws) * thin) < cap:
        wanted = min(done * np.clip(1.1 * found.shortfall, 1.15, 3), cap)
        while wanted / thin > most:
            draws = {name: values[:, ::2] for name, values in draws.items()}
            thin *= 2
        extra = more(max(math.ceil(wanted / thin) - _length(draws), 1), thin)
        draws = {name: np.concatenate([draws[name], extra[name]], axis=1) for name in draws}
        found = diagnose(spec, draws)
    return draws, thin


def _length(draws: Draws) -> int:
    return next(iter(draws.values())).shape[1]


def _iteration_cap(definition: Definition) -> int:
    """Iterations a chain after which we give up: fewer for models where each costs more."""
    work = len(definition.spec.studies.table) * definition.terms
    return int(np.clip(2e8 // work, 5_000, 200_000))


def _bytes_a_draw(spec: Spec) -> int:
    sizes = (math.prod(len(spec.labels(dim)) for dim in p.dims) for p in spec.parameters)
    return 8 * sum(sizes)


def _check_size(size: float) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The draws would take {size / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:.0f} "
            "GB. Lower nr_iterations or nr_chains, or raise nr_thin."
        )


@cache
def versions(backend: str) -> dict[str, str]:
    packages = {name: version(name) for name in ("jarbes_py", "numpy", "arviz")}
    return {**packages, **backends.versions(backend), "Python": platform.python_version()}
