"""The ways to run JAGS, behind one small protocol."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from jarbes_py.sampling.backends import library
from jarbes_py.sampling.backends.library import JagsFailure, interrupt_all

__all__ = ["Chains", "JagsFailure", "interrupt_all", "start_chains", "versions"]


class Chains(Protocol):
    """The compiled chains of one script."""

    def adapt(self, iterations: int) -> None:
        """Tune the samplers for so long, and then fix them."""

    def update(self, iterations: int) -> None:
        """Run, and keep nothing."""

    def sample(self, names: Sequence[str], draws: int, thin: int) -> dict[str, np.ndarray]:
        """Arrays shaped (chain, draw, ...). A scalar has a last axis of length 1."""

    def samplers(self) -> dict[str, str]:
        """The method that JAGS chose for each node."""


def start_chains(
    backend: str,
    script: str,
    data: dict[str, Any],
    starts: Sequence[dict[str, Any]],
    cores: int = 1,
    advance: Callable[[int], None] = lambda iterations: None,
) -> Chains:
    """One chain for each start. `advance` is told of the iterations as they are done."""
    return library.Chains(script, data, starts, cores, advance)


def versions(backend: str) -> dict[str, str]:
    """Of the software that this backend runs."""
    from importlib.metadata import version

    return {"pyjags": version("pyjags"), "JAGS": library.version()}
