"""Several models of the same studies, each with a prior probability."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from jarbes_py.models.biases.selection import Significance
from jarbes_py.models.composition import Composition
from jarbes_py.models.definition import Definition
from jarbes_py.spec import Draws, Parameter, Role, Spec

# What the average reports of the bias, and its value under the kinds that lack it.
_UNBIASED = {"I": 0, "omega": 1, "small_study_slope": 0}
_PARAMETERS = (
    Parameter("mechanism_index", Role.MECHANISM, "The kind of bias, as a place in its list"),
    Parameter("mu_mechanism", Role.MECHANISM_EFFECT, "Pooled effect", ("mechanism",), True),
)


@dataclass(frozen=True)
class Candidate:
    """A member of an average, before it is defined."""

    name: str
    prior: float
    structure: Composition
    options: dict[str, Any]  # Those that give this member alone.


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    prior: float
    structure: Composition
    definition: Definition

    @property
    def kind(self) -> str:
        return self.structure.bias.kind

    @property
    def private(self) -> dict[str, list[int]]:
        """The shapes of its bias's own nodes that its likelihood needs."""
        bias, labels = self.structure.bias, self.definition.spec.labels
        own = {p.name: p.dims for p in bias.parameters if "study" not in p.dims}
        own |= dict.fromkeys(bias.monitors, ())
        return {name: [len(labels(dim)) for dim in dims] for name, dims in own.items()}


@dataclass(frozen=True, eq=False)
class Average:
    members: tuple[Member, ...]
    options: dict[str, Any]

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(member.kind for member in self.members))

    @property
    def _bands(self) -> Significance | None:
        """The member whose bands of z the average reports."""
        biases = (member.structure.bias for member in self.members)
        return next((bias for bias in biases if isinstance(bias, Significance)), None)

    @cached_property
    def spec(self) -> Spec:
        first = self.members[0]
        unbiased = first.structure.parts[:-1]
        # Each kind is described by its first member.
        biases = {member.kind: member.structure.bias for member in reversed(self.members)}
        biases = {kind: biases[kind] for kind in self.kinds if kind != "none"}
        specs = [member.definition.spec for member in self.members]
        own = {p.name: p for bias in biases.values() for p in bias.parameters}
        powers = sorted({power for spec in specs for power in spec.facts.get("powers", ())})
        directions = {spec.direction for spec in specs} - {None}
        priors = {name: prior for part in unbiased for name, prior in part.priors.items()}
        for kind, bias in biases.items():
            priors |= {f"{name} ({kind})": prior for name, prior in bias.priors.items()}
        return replace(
            first.definition.spec,
            title="Meta-analysis averaged over kinds of bias",
            parameters=(
                *(p for part in unbiased for p in part.parameters),
                *(replace(own[x], headline=False) for x in ("theta_bias", *_UNBIASED) if x in own),
                *_PARAMETERS,
            ),
            priors=priors,
            coords=first.definition.spec.coords
            | (self._bands.coords if self._bands else {})
            | {"mechanism": tuple(self.kinds)},
            assumptions=(
                *(sentence for part in unbiased for sentence in part.assumptions),
                *self._assumptions(directions),
            ),
            citations=tuple(dict.fromkeys(x for spec in specs for x in spec.citations)),
            facts={name: value for spec in specs[::-1] for name, value in spec.facts.items()}
            | ({"powers": powers} if powers else {}),
            options=self.options,
            biases=tuple(biases),
            direction=directions.pop() if len(directions) == 1 else None,
            anchors={},
            anchor_rule=None,
            ratings=next((spec.ratings for spec in specs if spec.ratings), {}),
        )

    def _assumptions(self, directions: set[Any]) -> list[str]:
        shares = (
            f"{kind} {sum(m.prior for m in self.members if m.kind == kind):.0%}"
            for kind in self.kinds
        )
        sentences = [
            f"At most one kind of bias is at work. Their prior chances: {', '.join(shares)}."
        ]
        if len(directions) == 2:
            sentences.append(
                "Bias is as likely to move effects up as down. Its default priors are shown for "
                "up, and mirrored for down."
            )
        elif directions:
            sentences.append(f"Direction of bias: {min(directions)}, as given.")
        rules = {member.structure.bias.anchor_rule for member in self.members}
        if "ratings" in rules:
            sentences.append("In the mixture, the studies rated at low risk are unbiased.")
        elif "quartile" in rules:
            sentences.append(
                "In the mixture, a rule takes one study to be unbiased: that a quarter of the way "
                "along the direction of bias."
            )
        return sentences

    def shared(self, place: int, draws: Draws) -> Draws:
        """A member's completed draws, shaped (chain, draw, ...), as those of the average."""
        spec, theta = self.spec, draws["theta"]
        values = {"theta_bias": theta} | draws
        values["mechanism_index"] = np.full(
            theta.shape[:2], self.kinds.index(self.members[place].kind)
        )
        bias = self.members[place].structure.bias
        if isinstance(bias, Significance) and self._bands:
            lowest = np.r_[self._bands.cuts, -np.inf]
            values["omega"] = draws["omega"][..., (lowest[:, None] < bias.cuts).sum(axis=1)]
        for p in spec.parameters:
            if p.name in _UNBIASED and p.name not in values:
                sizes = [len(spec.labels(dim)) for dim in p.dims]
                values[p.name] = np.full((*theta.shape[:2], *sizes), _UNBIASED[p.name])
        return {p.name: values[p.name] for p in spec.parameters if p.name in values}
