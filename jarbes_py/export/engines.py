"""The samplers that we export to, and how each wants its model and its starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jarbes_py.bugs import data_files as formats
from jarbes_py.bugs.program import Program
from jarbes_py.errors import InputError
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import editing, pipeline

type Values = dict[str, Any]


@dataclass(frozen=True)
class Engine:
    """A sampler that reads BUGS."""

    name: str
    model: str  # The name of the file that holds it.
    runner: str
    command: str
    suffix: str  # Of the files of data and starts.
    write: Callable[[Values], str]

    runs_fast_scripts = False

    def program(self, definition: Definition, edited: str | None, style: str) -> Program:
        if edited:
            return editing.edited_program(definition, edited)
        if style == "fast" and not self.runs_fast_scripts:
            raise InputError(
                f"The fast script uses arithmetic on vectors that only JAGS has. For {self.name}, "
                'use style="textbook".'
            )
        return definition.program(style, self.name.lower())

    def starts(self, program: Program, seed: int, chains: int) -> list[Values]:
        return pipeline.starts(program, [seed], chains)


class Jags(Engine):
    runs_fast_scripts = True

    def starts(self, program: Program, seed: int, chains: int) -> list[Values]:
        starts = super().starts(program, seed, chains)
        return [pipeline.seeded(start, [seed], chain) for chain, start in enumerate(starts)]


class Stan(Engine):
    def program(self, definition: Definition, edited: str | None, style: str) -> Program:
        raise InputError(
            f"There is no Stan program for {definition.spec.model}. It exports to jags, nimble "
            "and openbugs."
        )


ENGINES = {
    "jags": Jags("JAGS", "model.bug", "run.jags", "jags run.jags", "R", formats.r_dump),
    "nimble": Engine("NIMBLE", "model.bug", "run.R", "Rscript run.R", "R", formats.r_dump),
    "openbugs": Engine(
        "OpenBUGS", "model.txt", "script.txt", "OpenBUGS < script.txt", "txt", formats.bugs_list
    ),
    "stan": Stan("Stan", "model.stan", "run.py", "python run.py", "json", formats.stan_json),
}
