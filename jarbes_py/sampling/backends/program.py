"""Run each chain in a JAGS program of its own, by typing commands to it."""

import re
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from jarbes_py.bugs.data_files import r_dump
from jarbes_py.errors import InputError, SamplerError
from jarbes_py.sampling.backends.locating import find_jags
from jarbes_py.sampling.backends.stepping import JagsFailure, Stepper

# JAGS reads a pipe 8,192 bytes at a time, and acts on nothing until it has them all.
_PADDING = b" " * 8192
_STARTING = "model in model.bug; data in data.R; compile; parameters in start.R; initialize"
_HARMLESS = re.compile(r"^(WARNING: Unused .*\s+.*|(WARNING|NOTE|Adaptation).*)", re.M)
_MONITOR = re.compile(r'"([\w.]+)" = structure\(c?\(?([^()]*?)\)?, \.Dim = structure\(c\(([^)]*)\)')


class _Terminal:
    """A running JAGS, in a folder of its own. Both go when this object does."""

    def __init__(self) -> None:
        program, environment = find_jags()
        self.folder = Path(tempfile.mkdtemp(prefix="jarbes-"))
        with (self.folder / "errors.txt").open("wb") as errors:
            try:
                self._process = subprocess.Popen(
                    [program],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=self.folder,  # So that JAGS is never told a path, which it may misread.
                    env=environment,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise SamplerError(f"{program} could not be started: {error.strerror}.") from None
        weakref.finalize(self, _end, self._process, self.folder)
        self._errors_read = 0

    def ask(self, *commands: str) -> str:
        """What JAGS prints while it carries out these commands."""
        process, reply = self._process, b""
        assert process.stdin and process.stdout
        with suppress(OSError):  # If JAGS has ended, its last words say more.
            process.stdin.write("\n".join([*commands, "pwd", ""]).encode() + _PADDING)
            process.stdin.flush()
        finished = self.folder.name.encode()
        while (line := process.stdout.readline()) and finished not in line:
            reply += line
        errors = (self.folder / "errors.txt").read_text("utf-8", "replace")
        complaint = _HARMLESS.sub("", errors[self._errors_read :]).strip()
        self._errors_read = len(errors)
        if not line:
            raise SamplerError(f"JAGS stopped with status {process.wait()}. {complaint}".strip())
        if complaint:
            raise JagsFailure(complaint)
        return reply.decode(errors="replace")

    def written(self, command: str) -> str:
        """What a command such as `samplers` writes to a file."""
        self.ask(f"{command} to answer.txt")
        return (self.folder / "answer.txt").read_text("utf-8")

    def adapt(self, iterations: int) -> None:
        if "Adapting" not in self.ask(f"adapt {iterations}, by(0)"):  # It has nothing to tune.
            self.update(iterations)

    def update(self, iterations: int) -> None:
        self.ask(f"update {iterations}, by(0)")


def _end(process: subprocess.Popen[bytes], folder: Path) -> None:
    with suppress(OSError), process:
        process.kill()
    shutil.rmtree(folder, ignore_errors=True)


def versions() -> dict[str, str]:
    greeting = re.search(r"JAGS (\d[\d.]*)", _Terminal().ask())
    return {"JAGS": greeting[1] if greeting else "unknown"}


class Chains:
    """The same chains as through pyjags: a seed gives the same draws, to the digits written."""

    def __init__(
        self,
        script: str,
        data: dict[str, Any],
        starts: Sequence[dict[str, Any]],
        cores: int = 1,
        advance: Callable[[int], None] = lambda iterations: None,
    ) -> None:
        data = data or {"unused": 0}  # JAGS cannot read an empty file.
        shared = {"model.bug": script, "data.R": r_dump(data)}

        def compiled(start: dict[str, Any]) -> _Terminal:
            terminal = _Terminal()
            for name, text in (shared | {"start.R": r_dump(start)}).items():
                (terminal.folder / name).write_bytes(text.encode())
            # One at a time, since a failure makes every later command complain too.
            for command in _STARTING.split("; "):
                terminal.ask(command)
            return terminal

        self._stepper = Stepper(cores, advance)
        self._terminals = self._stepper.each(compiled, starts)

    def samplers(self) -> dict[str, str]:
        rows = (line.split("\t") for line in self._terminals[0].written("samplers").splitlines())
        return {node: name for _, name, node in rows}

    def adapt(self, iterations: int) -> None:
        def tune(terminal: _Terminal) -> None:
            self._stepper.run(terminal.adapt, iterations)
            terminal.update(0)  # Which ends adaptation.

        self._stepper.each(tune, self._terminals)

    def update(self, iterations: int) -> None:
        self._stepper.each(lambda t: self._stepper.run(t.update, iterations), self._terminals)

    def sample(self, names: Sequence[str], draws: int, thin: int) -> dict[str, np.ndarray]:
        def monitored(terminal: _Terminal) -> dict[str, np.ndarray]:
            terminal.ask(*(f"monitor {name}, thin({thin})" for name in names))
            self._stepper.run(terminal.update, draws * thin)
            text = terminal.written("monitors")
            terminal.ask(*(f"monitor clear {name}" for name in names))
            return {found[1]: _array(found[2], found[3]) for found in _MONITOR.finditer(text)}

        chains = self._stepper.each(monitored, self._terminals)
        return {name: np.stack([chain.pop(name) for chain in chains]) for name in names}


def _array(numbers: str, sizes: str) -> np.ndarray:
    """R's text for an array shaped (..., draw, 1 chain), as one shaped (draw, ...)."""
    values = np.fromstring(numbers.replace("NA", "nan").replace("L", ""), sep=",")
    shape = [int(size) for size in re.findall(r"\d+", sizes)]
    return np.moveaxis(values.reshape(shape[:-1], order="F"), -1, 0)


def check_digits(effects: np.ndarray, errors: np.ndarray) -> None:
    """Refuse effects whose draws the program would round into a few values."""
    if np.abs(effects).min() > 1000 * max(np.ptp(effects), errors.min()) > 0:
        raise InputError(
            "The effects agree in their first 3 digits, and the JAGS program reports only 6. "
            f"Subtract {np.median(effects):.8g} from every effect, and add it to the results."
        )
