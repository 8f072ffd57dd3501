"""A model as the user sees it, with the programs that sample it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from jarbes_py.bugs.program import Program, assemble
from jarbes_py.bugs.rendering import indented, render, render_own
from jarbes_py.bugs.transforms import Point, carrier
from jarbes_py.errors import InputError
from jarbes_py.models.fast import Accelerator, accelerator_for
from jarbes_py.models.likelihoods.counts import check_for_dhyper
from jarbes_py.models.structure import Structure
from jarbes_py.spec import Draws, Spec
from jarbes_py.studies import Studies

STYLES = ("fast", "textbook")


@dataclass(frozen=True, eq=False)
class Definition:
    """The structure may hold the studies in another order than the spec, which has the user's."""

    spec: Spec
    structure: Structure
    own_spec: Spec  # In the structure's order.

    @cached_property
    def accelerator(self) -> Accelerator | None:
        return accelerator_for(self.structure)

    @property
    def context(self) -> dict[str, Any]:
        """What every template sees."""
        return {"spec": self.own_spec, "priors": self.spec.priors, "model": self.structure}

    @property
    def data(self) -> dict[str, Any]:
        """All that the textbook script, or an edit of it, may use."""
        return self.structure.declared.data

    @property
    def work(self) -> int:
        """Densities evaluated for one draw."""
        return len(self.spec.studies.table) * self.structure.terms

    @property
    def wanted(self) -> set[str]:
        """The nodes to monitor in any script that has them."""
        declared = self.structure.declared
        return {*declared.monitors, *declared.hidden, *(p.name for p in declared.parameters)}

    def program(self, style: str, dialect: str = "jags") -> Program:
        """The textbook script serves for both styles where there is no fast one."""
        if style not in STYLES:
            raise InputError(f"style must be 'fast' or 'textbook', not {style!r}.")
        if style == "fast" and self.accelerator:
            return self._fast
        script = self.textbook(dialect)
        if dialect == "jags" and "~ dhyper(" in script:
            check_for_dhyper(self.spec.studies)
        return assemble(script, "textbook", self.data, self.wanted, self.textbook_start)

    def textbook(self, dialect: str = "jags", own_folder: Path | None = None) -> str:
        variables, template = self.context | {"dialect": dialect}, self.structure.template
        if own_folder is None:
            return indented(render(template, **variables))
        templates = [f"bugs/{self.spec.model}/textbook.bug.j2", template]
        return indented(render_own(own_folder, templates, **variables))

    def textbook_start(self, rng: np.random.Generator) -> Point:
        point = self.structure.start(rng)
        values: Point = {}
        for name, value in point.items():
            prior = self.spec.priors.get(name)
            values |= carrier(name, prior).start(point) if prior else {name: value}
        return values

    @cached_property
    def _fast(self) -> Program:
        fast = self.accelerator
        assert fast
        variables = self.context | fast.context | {"transforms": fast.transforms}
        data = self.data | fast.data
        for transform in fast.transforms:
            data |= transform.data
        return assemble(
            indented(render(f"bugs/fast/{fast.template}.j2", **variables)),
            "fast",
            data,
            self.wanted,
            lambda rng: fast.start(self.structure.start(rng), rng),
            fast.warmup,
        )

    def completed(self, sampled: Draws, style: str, rng: np.random.Generator) -> Draws:
        """From a script's nodes to every parameter, and whatever else the likelihood needs."""
        draws = sampled if style == "textbook" else sampled | self.structure.redraw(sampled, rng)
        draws = draws | self.structure.derive(draws, rng)
        kept = {name: draws[name] for name in self.structure.declared.monitors if name in draws}
        kept |= {p.name: draws[p.name] for p in self.spec.parameters}
        return self._reordered(kept, self._to_users)

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        """Of each study, given completed draws."""
        back = {dim: order.argsort() for dim, order in self._to_users.items()}
        values = self.structure.log_likelihood(self._reordered(draws, back))
        return values[:, self._to_users.get(self.spec.observation_dim, slice(None))]

    @cached_property
    def _to_users(self) -> dict[str, np.ndarray]:
        if self.own_spec is self.spec:
            return {}
        orders = {}
        for dim in {"study", self.spec.observation_dim}:
            places = {label: place for place, label in enumerate(self.own_spec.labels(dim))}
            orders[dim] = np.array([places[label] for label in self.spec.labels(dim)])
        return orders

    def _reordered(self, draws: Draws, orders: dict[str, np.ndarray]) -> Draws:
        moved = [p for p in self.spec.parameters if p.name in draws and {*p.dims} & orders.keys()]
        return draws | {p.name: draws[p.name][:, orders[p.dims[0]]] for p in moved}


def definition_of(structure: Structure, model: str, options: Any, given: Studies) -> Definition:
    """`given` has the studies in the user's order."""
    own = structure.spec(model, options)
    return Definition(_in_order(own, given), structure, own)


def _in_order(spec: Spec, given: Studies) -> Spec:
    def ordered(studies: Studies) -> Studies:
        labels = given.table.index[given.table.index.isin(studies.table.index)]
        return replace(studies, table=studies.table.loc[labels])

    studies = ordered(spec.studies)
    labels = studies.table.index
    if labels.equals(spec.studies.table.index):
        return spec if spec.given is None else replace(spec, given=ordered(spec.given))
    rows = spec.studies.table.index.get_indexer(labels)
    nesting, subgroups, ratings = (
        {label: groups[label] for label in labels} if groups else {}
        for groups in (spec.nesting, spec.subgroups, spec.ratings)
    )
    return replace(
        spec,
        studies=studies,
        given=spec.given and ordered(spec.given),
        design=spec.design and replace(spec.design, matrix=spec.design.matrix[rows]),
        coords=spec.coords | ({"nest": tuple(dict.fromkeys(nesting.values()))} if nesting else {}),
        nesting=nesting,
        subgroups=subgroups,
        ratings=ratings,
    )
