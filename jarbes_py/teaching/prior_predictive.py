"""Draws from a model before it has seen the data."""

import numpy as np
import pandas as pd

from jarbes_py.bugs.nodes import data_for, nodes, observed_in
from jarbes_py.errors import InputError
from jarbes_py.sampling import Settings, backends, editing, pipeline
from jarbes_py.spec import Definition
from jarbes_py.summary.convergence import scalars


def prior_predictive(
    definition: Definition, script: str, draws: int, seed: int | None
) -> pd.DataFrame:
    if not isinstance(draws, int) or not 1 <= draws * len(definition.spec.studies.table) <= 10**7:
        raise InputError(
            "draws must be a whole number from 1, and at most 10 million a study in all."
        )
    outcomes = observed_in(script, definition.data)
    data = {k: v for k, v in data_for(script, definition.data).items() if k not in outcomes}
    seed = Settings(seed=seed).chosen_seed()
    (start,) = pipeline.starts(definition, script, seed, 1)
    reported = [p.name for p in definition.spec.parameters if p.name in nodes(script)]
    chains = backends.start_chains("auto", script, data, [pipeline.seeded(start, seed, 0)])
    chains.adapt(200)  # The anchors' labels are still observed, so a few nodes need a sampler.
    sampled = pipeline.shaped(definition.spec, chains.sample([*reported, *outcomes], draws, 1))
    spec, sampled = editing.described(definition.spec, script, sampled)
    columns = {name: np.ravel(x) for name, _, x in scalars(spec, sampled, spec.parameters)}
    return pd.DataFrame(columns).rename_axis("draw")
