"""Each reported effect against the range that the model expects of a new, unbiased study of the
same size. About one in twenty falls outside by chance.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, style
from jarbes_py.plots.review import OF_COUNTS
from jarbes_py.probability import counts
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.studies.effects import from_counts, from_proportion, from_rates
from jarbes_py.summary.prediction import new_effects
from jarbes_py.summary.tables import estimate

_LIMITS = ["median", "lower", "upper"]


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.PREDICTION))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    data, rng = spec.studies.table, np.random.default_rng(0)
    draws_counts = spec.likelihood in OF_COUNTS
    if draws_counts and spec.measure.code == "RD":  # Its likelihood is normal, with its own SEs.
        y, se = counts.steady_differences(data)
        data, draws_counts = data.assign(TE=y, seTE=se), False
    parts = []
    for batch in np.array_split(np.arange(len(data)), -(-len(data) // 200)):
        effects = new_effects(spec, draws, spec.design.matrix[batch] if spec.design else None)
        effects = style.some(effects, 4000 if len(data) < 1000 else 1000)
        effects = np.broadcast_to(effects, (len(effects), len(batch)))
        if draws_counts:
            parts.append(_of_counts(data.iloc[batch], str(spec.measure.code), effects, rng))
        else:
            found = data.iloc[batch][["TE", "seTE"]]
            found[_LIMITS] = estimate(rng.normal(effects, found["seTE"].to_numpy())).T
            parts.append(found)
    found = pd.concat(parts)
    return found.assign(outside=~found["TE"].between(found["lower"], found["upper"]))


def _of_counts(
    data: pd.DataFrame, measure: str, effects: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """Counts drawn from the exact likelihood, and shown as the reported ones are."""
    events = counts.replicate_events(data, measure, effects, rng)
    limits = np.quantile(events, [0.5, 0.025, 0.975], axis=0, method="inverted_cdf")
    seen, size, *control = counts.cells(data, measure)
    events = np.vstack([seen, limits])
    if measure == "PLO":
        shown = from_proportion(events, size)[0]
    else:
        others = np.clip(seen + control[0] - events, 0, np.inf if measure == "IRR" else control[1])
        convert = from_rates if measure == "IRR" else partial(from_counts, measure)
        shown = convert(events, size, others, control[1])[0]
    found = data[["TE", "seTE"]].copy()
    found[["TE", *_LIMITS]] = shown.T
    found[["events", "events_median", "events_lower", "events_upper"]] = events.T
    return found


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found = table(spec, draws)
    points = np.repeat(found[["TE"]].to_numpy(), 3, axis=1)
    outside = found[["outside"]].to_numpy()
    series = [
        rows.Series("Expected", found[_LIMITS].to_numpy(), style.SKY, "|"),
        rows.Series("Reported", np.where(outside, np.nan, points), style.INK),
        rows.Series("Outside", np.where(outside, points, np.nan), style.ORANGE, "D"),
    ]
    return rows.forest(list(found.index), series, spec.measure, ax=ax, stacked=False)
