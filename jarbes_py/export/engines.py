"""The samplers that we export to, and how each wants its model and its starts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2

from jarbes_py.bugs import data_files as formats
from jarbes_py.bugs.nodes import data_for, monitors_for, without_comments
from jarbes_py.bugs.rendering import bugs_script, indented, render
from jarbes_py.errors import InputError
from jarbes_py.sampling import Settings, editing, pipeline
from jarbes_py.spec import EDITED, Definition

type Values = dict[str, Any]


class Program(NamedTuple):
    script: str
    style: str
    monitors: list[str]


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
            return Program(edited, EDITED, editing.monitors(definition, edited))
        if style == "fast" and not self.runs_fast_scripts:
            raise InputError(
                f"The fast script uses arithmetic on vectors that only JAGS has. For {self.name}, "
                'use style="textbook".'
            )
        script = bugs_script(definition, style)
        return Program(script, style, monitors_for(script, definition))

    def lengths(self, definition: Definition, settings: Settings) -> tuple[int, int, int | None]:
        return settings.lengths(definition)

    def starts(self, definition: Definition, script: str, seed: int, chains: int) -> list[Values]:
        return pipeline.starts(definition, script, seed, chains)


class Jags(Engine):
    runs_fast_scripts = True

    def starts(self, definition: Definition, script: str, seed: int, chains: int) -> list[Values]:
        starts = super().starts(definition, script, seed, chains)
        return [pipeline.seeded(start, seed, chain) for chain, start in enumerate(starts)]


class Stan(Engine):
    def program(self, definition: Definition, edited: str | None, style: str) -> Program:
        if edited:
            raise InputError("An edited BUGS script cannot be turned into Stan. Export it to JAGS.")
        try:
            script = indented(render(definition, f"stan/{definition.templates}.stan.j2"), "//")
        except jinja2.TemplateNotFound:
            raise InputError(
                f"There is no Stan program for {definition.spec.model}. It exports to jags, nimble "
                "and openbugs."
            ) from None
        wanted = {*definition.monitors, *(p.name for p in definition.spec.parameters)}
        held = re.findall(r"\w+", without_comments(script, "//"))
        return Program(script, "fast", sorted(wanted.intersection(held)))

    def lengths(self, definition: Definition, settings: Settings) -> tuple[int, int, int | None]:
        # Its burn-in is its adaptation.
        return settings.changed({"nr_adapt": 0, "style": "textbook"}).lengths(definition)

    def starts(self, definition: Definition, script: str, seed: int, chains: int) -> list[Values]:
        declared = script.partition("\nparameters {")[2].partition("}")[0]
        return [data_for(declared, x) for x in pipeline.starts(definition, None, seed, chains)]


ENGINES = {
    "jags": Jags("JAGS", "model.bug", "run.jags", "jags run.jags", "R", formats.r_dump),
    "nimble": Engine("NIMBLE", "model.bug", "run.R", "Rscript run.R", "R", formats.r_dump),
    "openbugs": Engine(
        "OpenBUGS", "model.txt", "script.txt", "OpenBUGS < script.txt", "txt", formats.bugs_list
    ),
    "stan": Stan("Stan", "model.stan", "run.py", "python run.py", "json", formats.stan_json),
}
