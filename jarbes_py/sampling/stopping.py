"""How long to sample."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.sampling.settings import Settings
from jarbes_py.spec import Draws, Spec
from jarbes_py.summary.convergence import Convergence, diagnose

MOST_BYTES = 4e9
FIRST_DRAWS = 1000
_COMFORTABLE_BYTES = 2.5e8  # A run of open length thins itself beyond this,
_COMFORTABLE_DRAWS = 12_000  # or beyond this many draws a chain.
_STILL_APART = 1.05  # The R-hat above which the first draws count as burn-in.


class Kept(NamedTuple):
    draws: Draws
    thin: int
    dropped: int = 0  # Iterations that turned out to be burn-in.
    convergence: Convergence | None = None

    @property
    def length(self) -> int:
        return next(iter(self.draws.values())).shape[1]


def check_size(spec: Spec, settings: Settings, length: int | None) -> None:
    size = (length or FIRST_DRAWS) * _bytes_a_draw(spec, settings)
    if size > MOST_BYTES:
        raise InputError(
            f"The draws would take {size / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:.0f} "
            "GB. Lower nr_iterations or nr_chains, or raise nr_thin."
        )


def enough_draws(
    more: Callable[[int, int], Draws],
    describe: Callable[[Draws], Spec],
    settings: Settings,
    length: int | None,
    work: int,
    first: int = FIRST_DRAWS,
) -> Kept:
    """`length` draws a chain, or as many as convergence takes. `more` takes a number and a thin.

    `work` is the cost of an iteration, which sets when to give up.
    """
    kept = Kept(more(length or first, settings.nr_thin), settings.nr_thin)
    if length:
        return kept
    spec = describe(kept.draws)
    found = diagnose(spec, kept.draws)
    if settings.nr_burnin is None and found.r_hat > _STILL_APART:
        # A longer run would only dilute a chain's slow way in. Dropping draws more than once
        # would select for runs that miss a mode.
        kept = Kept(more(first, kept.thin), kept.thin, first * kept.thin)
        found = diagnose(spec, kept.draws)
    room = _COMFORTABLE_BYTES // _bytes_a_draw(spec, settings)
    most = np.clip(room, FIRST_DRAWS, _COMFORTABLE_DRAWS)
    cap = np.clip(2e8 // work, 5_000, 200_000)
    while found.shortfall > 1 and (done := kept.length * kept.thin) < cap:
        wanted = min(done * np.clip(1.1 * found.shortfall, 1.15, 3), cap)
        while wanted / kept.thin > most:
            halved = {name: values[:, ::2] for name, values in kept.draws.items()}
            kept = kept._replace(draws=halved, thin=2 * kept.thin)
        extra = more(max(math.ceil(wanted / kept.thin) - kept.length, 1), kept.thin)
        longer = {name: np.concatenate([x, extra[name]], axis=1) for name, x in kept.draws.items()}
        kept = kept._replace(draws=longer)
        found = diagnose(spec, kept.draws)
    return kept._replace(convergence=found)


def _bytes_a_draw(spec: Spec, settings: Settings) -> int:
    sizes = (math.prod(len(spec.labels(dim)) for dim in p.dims) for p in spec.parameters)
    return 8 * sum(sizes) * settings.nr_chains
