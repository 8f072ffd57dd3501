"""The samplers that we export to, and how each wants its model and its starts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jarbes_py.bugs import data_files as formats
from jarbes_py.bugs.nodes import without_comments
from jarbes_py.bugs.program import Program
from jarbes_py.errors import InputError
from jarbes_py.export.stan import stan_program
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import Settings, editing, pipeline

type Values = dict[str, Any]
type Lengths = tuple[int, int, int | None]

_OPENBUGS_TUNING = 4000  # It records nothing until its Metropolis samplers have had so many steps.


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
        if edited and "dhyper" in without_comments(edited) and self.name != "JAGS":
            raise InputError(
                f"The edited script uses JAGS's dhyper, which differs in {self.name}. Export the "
                "model unedited, and edit it in the folder."
            )
        if edited:
            return editing.edited_program(definition, edited)
        if style == "fast" and not self.runs_fast_scripts:
            raise InputError(
                f"The fast script uses arithmetic on vectors that only JAGS has. For {self.name}, "
                'use style="textbook".'
            )
        return definition.program(style, self.name.lower())

    def lengths(self, program: Program, settings: Settings, rows: int) -> Lengths:
        return settings.lengths(program, rows)

    def starts(self, program: Program, seed: int, chains: int) -> list[Values]:
        return pipeline.starts(program, [seed], chains)


class Jags(Engine):
    runs_fast_scripts = True

    def starts(self, program: Program, seed: int, chains: int) -> list[Values]:
        starts = super().starts(program, seed, chains)
        return [pipeline.seeded(start, [seed], chain) for chain, start in enumerate(starts)]


class OpenBugs(Engine):
    def program(self, definition: Definition, edited: str | None, style: str) -> Program:
        program = super().program(definition, edited, style)
        if re.search(r"\dE[+-]\d{3}", program.script + self.write(program.data)):
            raise InputError(
                "OpenBUGS reads no number below 1e-99 or above 1e99. Change the unit of the "
                "effects or the priors, or export to jags."
            )
        for name, prior in definition.spec.priors.items():
            if prior.arguments.get("df", 1) < 1:
                raise InputError(
                    f"OpenBUGS needs a t with at least 1 degree of freedom, and {name} has the "
                    f"prior {prior}. Change that, or export to jags."
                )
        return program

    def lengths(self, program: Program, settings: Settings, rows: int) -> Lengths:
        adapt, burnin, length = super().lengths(program, settings, rows)
        return max(adapt, _OPENBUGS_TUNING - burnin), burnin, length


class Stan(Engine):
    def program(self, definition: Definition, edited: str | None, style: str) -> Program:
        if edited:
            raise InputError("An edited BUGS script cannot be turned into Stan. Export it to JAGS.")
        return stan_program(definition.structure, definition.own_spec)

    def lengths(self, program: Program, settings: Settings, rows: int) -> Lengths:
        return settings.changed({"nr_adapt": 0}).lengths(program, rows)  # Its burn-in tunes it.


ENGINES = {
    "jags": Jags("JAGS", "model.bug", "run.jags", "jags run.jags", "R", formats.r_dump),
    "nimble": Engine("NIMBLE", "model.bug", "run.R", "Rscript run.R", "R", formats.r_dump),
    "openbugs": OpenBugs(
        "OpenBUGS", "model.txt", "script.txt", "OpenBUGS < script.txt", "txt", formats.bugs_list
    ),
    "stan": Stan("Stan", "model.stan", "run.py", "python run.py", "json", formats.stan_json),
}
