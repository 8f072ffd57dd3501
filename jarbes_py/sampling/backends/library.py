"""Run chains inside this process, through pyjags. Nothing else touches pyjags."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from jarbes_py.bugs.nodes import without_comments
from jarbes_py.errors import SamplerError
from jarbes_py.sampling.backends.stepping import JagsFailure, Stepper

_COMPILING = threading.Lock()

# JAGS's generators for the beta, gamma, t, binomial and Poisson keep their state in globals, so
# two threads that use them get wrong draws. Scripts that may use one take turns.
_ONE_AT_A_TIME = threading.Lock()
_SAFE_SAMPLERS = re.compile(r"Slicer|Finite|ConjugateM?Normal|MNormalMetropolis")
_SAFE_TO_DRAW = {"dnorm", "dmnorm", "dlnorm", "dunif", "dlogis", "dexp", "dbern", "dcat"}


@contextmanager
def _translated_errors() -> Iterator[None]:
    from pyjags.console import JagsError

    try:
        yield
    except JagsError as error:
        raise JagsFailure(str(error)) from None
    except ValueError as error:  # pyjags's own checks, such as that of the locale.
        raise SamplerError(f"JAGS could not be started. {error}") from None


@contextmanager
def _standard_samplers() -> Iterator[None]:
    """Hide samplers that a user has loaded: those of `glm` crash in threads and change draws."""
    import pyjags
    from pyjags.console import SAMPLER_FACTORY, Console

    samplers: Any = SAMPLER_FACTORY  # Its type is wrong in pyjags's stubs.
    with _COMPILING:
        bundled = Path(pyjags.__file__).with_name("jags_modules")
        if bundled.is_dir():
            pyjags.set_modules_dir(str(bundled))
        foreign = [
            name
            for name, active in Console.listFactories(samplers)
            if active and not name.startswith(("base::", "bugs::"))
        ]
        for name in foreign:
            Console.setFactoryActive(name, samplers, False)
        try:
            yield
        finally:
            for name in foreign:
                Console.setFactoryActive(name, samplers, True)


def versions() -> dict[str, str]:
    import pyjags

    return {"pyjags": version("pyjags"), "JAGS": ".".join(map(str, pyjags.version()))}


def _is_thread_safe(script: str, samplers: dict[str, str], unknowns: dict[str, Any]) -> bool:
    # An unknown with no sampler is drawn straight from its distribution.
    sampled = Counter(node.partition("[")[0] for node in samplers)
    code = without_comments(script)
    for name, family in re.findall(r"([\w.]+)\s*(?:\[[^~\n]*\])?\s*~\s*(\w+)\s*\(", code):
        is_drawn = name in unknowns and np.ma.count(unknowns[name]) > sampled[name]
        if is_drawn and family not in _SAFE_TO_DRAW:
            return False
    return all(map(_SAFE_SAMPLERS.search, set(samplers.values())))


class Chains:
    """One JAGS model for each chain, so that draws do not depend on the number of threads."""

    def __init__(
        self,
        script: str,
        data: dict[str, Any],
        starts: Sequence[dict[str, Any]],
        cores: int = 1,
        advance: Callable[[int], None] = lambda iterations: None,
    ) -> None:
        import pyjags

        with _standard_samplers(), _translated_errors():
            models = [
                pyjags.Model(script, data, start, chains=1, adapt=0, progress_bar=False)
                for start in starts
            ]
        self._consoles = [model.console for model in models]
        safe = _is_thread_safe(script, self.samplers(), models[0].parameters[0])
        self._stepper = Stepper(cores, advance) if safe else Stepper(1, advance, _ONE_AT_A_TIME)

    def samplers(self) -> dict[str, str]:
        """The method that JAGS chose for each node."""
        return {node: name for name, *nodes in self._consoles[0].dumpSamplers() for node in nodes}

    def adapt(self, iterations: int) -> None:
        self.update(iterations)
        for console in self._consoles:
            console.adaptOff()

    def update(self, iterations: int) -> None:
        stepper = self._stepper
        with _translated_errors():
            stepper.each(lambda console: stepper.run(console.update, iterations), self._consoles)

    def sample(self, names: Sequence[str], draws: int, thin: int) -> dict[str, np.ndarray]:
        """Arrays shaped (chain, draw, ...). A scalar has a last axis of length 1."""
        with _translated_errors():
            for console in self._consoles:
                console.setMonitors(names, thin, "trace")
            self.update(draws * thin)
            chains = []
            for console in self._consoles:
                chains.append(console.dumpMonitors("trace", False))
                for name in names:
                    console.clearMonitor(name, "trace")
        return {
            name: np.ma.filled(
                np.ma.stack([np.moveaxis(chain.pop(name)[..., 0], -1, 0) for chain in chains]),
                np.nan,
            )
            for name in names
        }
