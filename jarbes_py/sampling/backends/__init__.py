"""The ways to run JAGS, behind one small protocol."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.sampling.backends import library, program
from jarbes_py.sampling.backends.stepping import JagsFailure, interrupt_all

__all__ = ["Chains", "JagsFailure", "check", "chosen", "interrupt_all", "start_chains", "versions"]

_BACKENDS = {"pyjags": library, "program": program}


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


def chosen(backend: str) -> str:
    """The backend that a user's choice means on this computer."""
    if backend not in ("auto", *_BACKENDS):
        raise InputError(f"backend must be 'auto', 'pyjags' or 'program', not {backend!r}.")
    if backend == "program" or find_spec("pyjags") is None:
        if backend == "pyjags":
            raise InputError("pyjags is not installed. Leave backend out, to run the JAGS program.")
        return "program"
    return "pyjags"


def check(backend: str, effects: np.ndarray, errors: np.ndarray) -> None:
    """Refuse studies that this backend would get wrong."""
    if chosen(backend) == "program":
        program.check_digits(effects, errors)


def start_chains(
    backend: str,
    script: str,
    data: dict[str, Any],
    starts: Sequence[dict[str, Any]],
    cores: int = 1,
    advance: Callable[[int], None] = lambda iterations: None,
) -> Chains:
    """One chain for each start. `advance` is told of the iterations as they are done."""
    return _BACKENDS[chosen(backend)].Chains(script, data, starts, cores, advance)


def versions(backend: str) -> dict[str, str]:
    """Of the software that this backend runs."""
    return _BACKENDS[chosen(backend)].versions()
