"""The options that steer sampling."""

import secrets
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Annotated, Any

from joblib import cpu_count

from jarbes_py.bugs.program import Program
from jarbes_py.errors import InputError

_RANGES = {
    "nr_chains": (1, 64),
    "nr_iterations": (20, 10**9),
    "nr_burnin": (0, 10**9),
    "nr_adapt": (0, 10**9),
    "nr_thin": (1, 10**9),
    "seed": (0, 2**63 - 1),
    "cores": (1, 4096),
}
_FEWEST_DRAWS = 10
_MOST_UNTUNED = 2000  # Studies.


@dataclass(frozen=True)
class Settings:
    seed: Annotated[int | None, "Makes the fit repeatable. Drawn and recorded if not given."] = None
    style: Annotated[
        str, "'fast', or 'textbook': the same posterior with every hidden variable written out."
    ] = "fast"
    nr_chains: Annotated[int, "The number of chains."] = 4
    nr_iterations: Annotated[
        int | None,
        "Iterations a chain, burn-in included. By default, as many as convergence takes.",
    ] = None
    nr_burnin: Annotated[int | None, "Iterations to discard at the start of a chain."] = None
    nr_adapt: Annotated[
        int | None,
        "Iterations that tune the samplers, before burn-in. Fast scripts seldom want any.",
    ] = None
    nr_thin: Annotated[int, "Keep one draw in this many."] = 1
    cores: Annotated[int | None, "Chains to run at once. By default, one for each core."] = None
    backend: Annotated[
        str, "'pyjags', or 'program' for an installed JAGS. 'auto' is pyjags where there is one."
    ] = "auto"
    progress: Annotated[bool, "Show a progress bar in a terminal or notebook."] = True

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is None and getattr(Settings, name) is None:
                continue
            whole = isinstance(value, Integral) or isinstance(value, float) and value.is_integer()
            if isinstance(value, bool) or not whole or not least <= int(value) <= most:
                raise InputError(
                    f"{name} must be a whole number from {least} to {most:,}, not {value!r}."
                )
            object.__setattr__(self, name, int(value))

    def chosen_seed(self) -> int:
        """The seed that was given, or else a new one."""
        return secrets.randbelow(2**31) if self.seed is None else self.seed

    def chosen_cores(self) -> int:
        return min(self.cores or cpu_count(), self.nr_chains)

    def changed(self, settings: dict[str, Any]) -> Settings:
        if unknown := [name for name in settings if name not in vars(self)]:
            raise InputError(
                f"{unknown[0]} is not a sampling option. Those are {', '.join(vars(self))}."
            )
        return replace(self, **settings)

    def lengths(self, program: Program, rows: int) -> tuple[int, int, int | None]:
        """Iterations to adapt and to burn, and the draws a chain to keep if that is fixed."""
        fast, warmup = program.style == "fast", program.warmup
        adapt = self.nr_adapt
        if adapt is None:
            # Tuning shortens a fast script's steps, which pays only where the posterior is narrow.
            adapt = 0 if fast and rows <= _MOST_UNTUNED else warmup
        burnin = self.nr_burnin
        if burnin is None:
            # Adaptation is burn-in too, so little more is needed unless it was cut short.
            burnin = min(max(warmup - adapt, warmup // 5), (self.nr_iterations or 10**9) // 2)
        if self.nr_iterations is None:
            return adapt, burnin, None
        draws = (self.nr_iterations - burnin) // self.nr_thin
        if draws < _FEWEST_DRAWS:
            raise InputError(
                f"nr_iterations={self.nr_iterations} includes the burn-in of {burnin}, and with "
                f"nr_thin={self.nr_thin} leaves fewer than {_FEWEST_DRAWS} draws a chain. "
                "Raise nr_iterations, or leave it out."
            )
        return adapt, burnin, draws
