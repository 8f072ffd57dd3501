"""Draws from a model before it has seen the data."""

import numpy as np
import pandas as pd

from jarbes_py.bugs.nodes import nodes, observed_in
from jarbes_py.errors import InputError
from jarbes_py.models.definition import Definition
from jarbes_py.sampling import Settings, backends, completion, editing, pipeline
from jarbes_py.summary.convergence import scalars


def prior_predictive(
    definition: Definition, script: str, draws: int, seed: int | None
) -> pd.DataFrame:
    if not isinstance(draws, int) or not 1 <= draws * len(definition.spec.studies.table) <= 10**7:
        raise InputError(
            "draws must be a whole number from 1, and at most 10 million a study in all."
        )
    outcomes = observed_in(script, definition.data)
    if "zero" in outcomes:
        raise InputError(
            "This script reweighs its likelihood through an observed node, so data cannot be "
            "drawn from it. Use a model without selection or hacking."
        )
    program, seeds = editing.edited_program(definition, script), [Settings(seed=seed).chosen_seed()]
    data = {name: value for name, value in program.data.items() if name not in outcomes}
    (start,) = pipeline.starts(program, seeds, 1)
    reported = [p.name for p in definition.spec.parameters if p.name in nodes(script)]
    chains = backends.start_chains("auto", script, data, [pipeline.seeded(start, seeds, 0)])
    chains.adapt(200)  # The anchors' labels are still observed, so a few nodes need a sampler.
    sampled = completion.shaped(definition.spec, chains.sample([*reported, *outcomes], draws, 1))
    spec, sampled = editing.described(definition.spec, script, sampled)
    columns = {name: np.ravel(x) for name, _, x in scalars(spec, sampled, spec.parameters)}
    return pd.DataFrame(columns).rename_axis("draw")
