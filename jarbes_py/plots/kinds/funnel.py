"""Each study's effect against its standard error. A lopsided funnel suggests that small studies
differ from large ones. If the gap lies where results are not significant (the white area), they
may have gone unpublished.
"""

import numpy as np
import pandas as pd

from jarbes_py.plots.kinds.forest import chances_of_bias
from jarbes_py.plots.review import OF_COUNTS, Review
from jarbes_py.probability import counts
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary.tables import estimate


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.POOLED))


def review(spec: Spec, draws: Draws) -> Review:
    notes = ["Each point is one effect; a study may have several."] * bool(spec.nesting)
    shown = None
    if spec.likelihood in OF_COUNTS:
        shown = _scores(spec)
        source = "the differences as modelled" if spec.measure.code == "RD" else "score statistics"
        notes.append(f"Drawn from {source}, whose standard errors do not follow the effect.")
    return Review(
        spec.studies,
        pooled=estimate(spec.pick(draws, Role.POOLED)),
        notes=notes,
        shown=shown,
        modelled=chances_of_bias(spec, draws),
    )


def _scores(spec: Spec) -> pd.DataFrame:
    table, measure = spec.studies.table, str(spec.measure.code)
    table = table[counts.is_estimable(table, measure)]
    y, se = counts.score_effects(table, measure)
    # A proportion has no null to expand about, and its score strays far from its own value.
    y = table["TE"].to_numpy() if measure == "PLO" else y
    return pd.DataFrame(np.column_stack([y, se]), table.index, ["TE", "seTE"])
