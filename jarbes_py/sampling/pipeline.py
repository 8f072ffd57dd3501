"""Start the chains of a program, and run them until they have converged."""

import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from itertools import count
from typing import Any

import numpy as np

from jarbes_py.bugs.program import Program
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import backends, completion, stopping
from jarbes_py.sampling.settings import Settings
from jarbes_py.spec import Draws, Run, Sampled, Spec
from jarbes_py.support.progress import Bar, progress_bar


class Sampler:
    """The warmed-up chains of a program. `seeds` set all their randomness."""

    def __init__(
        self, program: Program, spec: Spec, settings: Settings, seeds: Sequence[int], bar: Bar
    ) -> None:
        self._program, self._spec, self._settings, self._bar = program, spec, settings, bar
        adapt, burnin, _ = settings.lengths(program, len(spec.studies.table))
        values = starts(program, seeds, settings.nr_chains)
        values = [seeded(start, seeds, chain) for chain, start in enumerate(values)]
        cores = settings.chosen_cores()
        backends.check(settings.backend, *spec.studies.table[["TE", "seTE"]].to_numpy(float).T)
        self.chains = backends.start_chains(
            settings.backend, program.script, program.data, values, cores, bar.advance
        )
        bar.expect(settings.nr_chains * (adapt + burnin + stopping.FIRST_DRAWS))
        self.chains.adapt(adapt)
        self.chains.update(burnin)

    def nodes(self, draws: int, thin: int) -> Draws:
        """More draws of the script's own nodes."""
        self._bar.expect(self._settings.nr_chains * draws * thin)
        return completion.shaped(
            self._spec, self.chains.sample(self._program.monitors, draws, thin)
        )


def completing(
    definition: Definition, sampler: Sampler, style: str, seeds: Sequence[int], cores: int
) -> Callable[[int, int], Draws]:
    """A source of completed draws, so that the stopping rule sees all that is printed."""
    calls = count()
    return lambda draws, thin: completion.complete(
        definition, sampler.nodes(draws, thin), style, [*seeds, next(calls)], cores
    )


def sample(definition: Definition, settings: Settings) -> Sampled:
    program, spec, seed = (
        definition.program(settings.style),
        definition.spec,
        settings.chosen_seed(),
    )
    lengths = settings.lengths(program, len(spec.studies.table))
    stopping.check_size(spec, settings, lengths[-1])
    with progress_bar("Sampling", settings.progress) as bar:
        sampler = Sampler(program, spec, settings, [seed], bar)
        more = completing(definition, sampler, program.style, [seed], settings.chosen_cores())
        kept = stopping.enough_draws(more, lambda _: spec, settings, lengths[-1], definition.work)
    run = record(program, settings, seed, lengths, kept, sampler.chains.samplers())
    return completion.result(definition, kept.draws, run)._replace(convergence=kept.convergence)


def record(
    program: Program,
    settings: Settings,
    seed: int,
    lengths: tuple[int, int, int | None],
    kept: stopping.Kept,
    samplers: dict[str, str],
) -> Run:
    adapt, burnin, _ = lengths
    return Run(
        script=program.script,
        style=program.style,
        seed=seed,
        chains=settings.nr_chains,
        iterations=settings.nr_iterations or burnin + kept.dropped + kept.length * kept.thin,
        adapt=adapt,
        burnin=burnin + kept.dropped,
        thin=kept.thin,
        versions=dict(versions(settings.backend)),
        samplers=samplers,
    )


def starts(program: Program, seeds: Sequence[int], chains: int) -> list[dict[str, Any]]:
    """Different, plausible starting values for each chain."""
    return [program.start(np.random.default_rng([*seeds, 1, chain])) for chain in range(chains)]


def seeded(start: dict[str, Any], seeds: Sequence[int], chain: int) -> dict[str, Any]:
    own_seed = int(np.random.default_rng([*seeds, 2, chain]).integers(1, 2**31))
    return {**start, ".RNG.name": "base::Mersenne-Twister", ".RNG.seed": own_seed}


@cache
def versions(backend: str) -> dict[str, str]:
    packages = {name: version(name) for name in ("jarbes_py", "numpy", "arviz")}
    return {**packages, **backends.versions(backend), "Python": platform.python_version()}
