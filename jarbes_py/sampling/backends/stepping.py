"""What the backends share: chains that run in short steps, so that they can be stopped."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from weakref import WeakSet

from jarbes_py.errors import SamplerError

_STEP_SECONDS = 0.1  # Between looks at Ctrl-C and updates of the progress bar.
_RUNNING: WeakSet[Stepper] = WeakSet()


class JagsFailure(SamplerError):
    """JAGS refused or gave up. `detail` holds its own words, for those who edit scripts."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail.strip()

    def __str__(self) -> str:
        return (
            "JAGS could not sample this model. This usually means that a prior rules out what "
            'the data show. Check the priors and the unit, or try style="textbook".'
        )


def interrupt_all() -> None:
    """Stop the chains of every thread, which Ctrl-C itself does not reach."""
    for stepper in list(_RUNNING):
        stepper.stop.set()
    time.sleep(3 * _STEP_SECONDS)  # A thread that is still inside JAGS at exit would abort Python.


class Stepper:
    """Works on `cores` chains at once. Each step is taken within `turn`."""

    def __init__(
        self,
        cores: int,
        advance: Callable[[int], None],
        turn: AbstractContextManager[Any] | None = None,
    ) -> None:
        self._cores, self._advance, self._turn = cores, advance, turn or nullcontext()
        self.stop = threading.Event()
        _RUNNING.add(self)

    def each[C, R](self, work: Callable[[C], R], chains: Iterable[C]) -> list[R]:
        """The result of the work on each chain. One failure stops them all."""
        with ThreadPoolExecutor(self._cores) as pool:
            try:
                # One core needs no thread of ours, which an interrupted program would wait for.
                return list((pool.map if self._cores > 1 else map)(work, chains))
            except BaseException:
                self.stop.set()
                raise

    def run(self, update: Callable[[int], object], iterations: int) -> None:
        """Take one chain through so many iterations."""
        done, step = 0, 1
        while done < iterations:
            if self.stop.is_set():
                raise SamplerError("Sampling was interrupted.")
            with self._turn:
                began = time.perf_counter()
                update(step)
            self._advance(step)
            done += step
            affordable = int(step * _STEP_SECONDS / (time.perf_counter() - began + 1e-9))
            step = min(max(affordable, 1), 10 * step, iterations - done)
