"""Sample a script that a user has changed, and claim nothing for it that held for ours."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from jarbes_py.bugs.nodes import data_for, nodes, observed_in
from jarbes_py.bugs.program import Program
from jarbes_py.errors import InputError
from jarbes_py.models.biases.anchors import assumed_labels
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import pipeline, stopping
from jarbes_py.sampling.backends import JagsFailure
from jarbes_py.sampling.settings import Settings
from jarbes_py.spec import EDITED, Draws, Parameter, Role, Sampled, Spec
from jarbes_py.support.progress import progress_bar

_NOTICE = "The script was edited, so it alone states the model and its priors."


def without_claims(spec: Spec, script: str) -> Spec:
    """The spec, less all that described our model and may not describe this script."""
    held = nodes(script)
    labelled = spec.name_of(Role.IS_BIASED) in held
    anchors = spec.anchors if labelled else {}
    # Slopes are only read together with a mean that the script may have changed.
    plain = (Role.INTERCEPT, Role.BASELINE_SLOPE)
    return replace(
        spec,
        title="Meta-analysis with an edited script",
        parameters=tuple(
            replace(p, role=Role.OTHER) if p.role in plain else p
            for p in spec.parameters
            if p.name in held
        ),
        priors={},
        unit=1.0,
        direction=None,
        anchors=anchors,
        anchor_rule=spec.anchor_rule if labelled else None,
        biases=spec.biases if labelled else (),
        nesting=spec.nesting if spec.name_of(Role.NEST_EFFECT) in held else {},
        subgroups=spec.subgroups if spec.name_of(Role.GROUP_MEAN) in held else {},
        design=None,
        assumptions=(_NOTICE, *assumed_labels(anchors)),
        citations=(),
        facts={},
        options={},
    )


def edited_program(definition: Definition, script: str, unstarted: Collection[str] = ()) -> Program:
    """It has our data and starts where they fit, and monitors our parameters and its new nodes."""
    reported = {parameter.name for parameter in definition.spec.parameters}
    known = {*nodes(definition.textbook()), *definition.data} - reported
    started = set(nodes(script, "~")) - set(unstarted)

    def start(rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {name: x for name, x in definition.textbook_start(rng).items() if name in started}

    monitors = [name for name in nodes(script) if name not in known]
    return Program(script, EDITED, data_for(script, definition.data), monitors, start)


def described(spec: Spec, script: str, draws: Draws) -> tuple[Spec, Draws]:
    """The spec of exactly these draws. Nodes with undefined elements are left out."""
    spec = without_claims(spec, script)
    draws = {name: values for name, values in draws.items() if np.isfinite(values).all()}
    parameters, coords, n = [], dict(spec.coords), len(spec.studies.table)
    ours = {parameter.name: parameter for parameter in spec.parameters}
    for name in dict.fromkeys([*(name for name in ours if name in draws), *draws]):
        shape = draws[name].shape[2:]
        if name in ours and shape == tuple(len(spec.labels(dim)) for dim in ours[name].dims):
            parameters.append(ours[name])
            continue
        dims = ("study",) if shape == (n,) else tuple(f"{name}_{i + 1}" for i in range(len(shape)))
        if shape != (n,):
            coords |= {
                d: tuple(map(str, range(1, s + 1))) for d, s in zip(dims, shape, strict=True)
            }
        parameters.append(
            Parameter(name, Role.OTHER, "Added to the script", dims, headline=not dims)
        )
    return replace(spec, parameters=tuple(parameters), coords=coords), draws


def sample(definition: Definition, script: str, settings: Settings) -> Sampled:
    spec, seed = definition.spec, settings.chosen_seed()
    program = edited_program(definition, script)
    if not program.monitors:
        raise InputError("The script defines no parameter to report.")
    if not observed_in(script, definition.data):
        raise InputError("The script gives the data no distribution, so it would ignore them.")
    lengths = settings.lengths(program, len(spec.studies.table))
    stopping.check_size(spec, settings, lengths[-1])
    ours = set(definition.textbook().splitlines())
    changed = nodes("\n".join(line for line in script.splitlines() if line not in ours))

    def run(program: Program) -> Sampled:
        with progress_bar("Sampling", settings.progress) as bar:
            sampler = pipeline.Sampler(program, spec, settings, [seed], bar)
            kept = stopping.enough_draws(
                sampler.nodes,
                lambda draws: described(spec, script, draws)[0],
                settings,
                lengths[-1],
                definition.work,
            )
        record = pipeline.record(program, settings, seed, lengths, kept, sampler.chains.samplers())
        return Sampled(*described(spec, script, kept.draws), record)

    try:
        try:
            return run(program)
        except JagsFailure:  # A new prior may rule out our starting value.
            return run(edited_program(definition, script, changed))
    except JagsFailure as failure:
        raise InputError(explained(failure.detail, script)) from None


def explained(detail: str, script: str) -> str:
    """JAGS's complaint, with the line that it is about."""
    detail = " ".join(detail.partition("Model code:")[0].replace("RUNTIME ERROR:", "").split())
    lines = script.splitlines()
    if found := re.search(r"line (\d+)", detail):
        at = min(int(found[1]), len(lines))
    else:
        named = re.findall(
            r"(?:node|variable|for|parameter|setParameter\w*) `?([A-Za-z][\w.]*)", detail
        )
        holds = [i for name in named for i, line in enumerate(lines, 1) if name in nodes(line)]
        at = holds[0] if holds else 0
    shown = range(max(at - 2, 1), min(at + 2, len(lines)) + 1) if at else ()
    context = (f"{'-->' if i == at else '   '} {i:3} {lines[i - 1]}" for i in shown)
    where = f" at line {at}" if at else ""
    return "\n".join([f"The script has a mistake{where}. JAGS says: {detail}", *context])
