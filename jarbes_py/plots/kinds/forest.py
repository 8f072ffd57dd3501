"""Each study's reported effect beside the model's estimate of it, with 95% intervals. The diamond
is the pooled effect, and the bar below it the range expected in a new study.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jarbes_py.plots import rows, studies, style
from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary import tables
from jarbes_py.summary.tables import estimate


def applies(spec: Spec) -> bool:
    return bool(spec.name_of(Role.STUDY_EFFECT))


def table(spec: Spec, draws: Draws) -> pd.DataFrame:
    return tables.studies(spec, draws)


def draw(spec: Spec, draws: Draws, ax: Axes | None = None) -> Figure:
    found, measure = table(spec, draws), spec.measure

    def limits(role: Role) -> np.ndarray:
        name = spec.name_of(role)
        return found[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()

    series = [studies.observed(found, colour=style.GREY)]
    if corrects := bool(spec.name_of(Role.BIASED_EFFECT)):
        series.append(rows.Series("With bias", limits(Role.BIASED_EFFECT), style.ORANGE, "^", 12))
    name = "Corrected" if corrects else "Estimated"
    series.append(rows.Series(name, limits(Role.STUDY_EFFECT)))
    average = " (average covariates)" if spec.name_of(Role.INTERCEPT) else ""
    totals = [
        rows.Total(title + average, estimate(spec.pick(draws, role)), style.BLUE, is_new)
        for role, title, is_new in [
            (Role.POOLED, "Pooled", False),
            (Role.PREDICTION, "New study", True),
        ]
        if spec.name_of(role)
    ]
    estimates = np.vstack([series[-1].limits, *(total.limits for total in totals)])
    texts = rows.as_text(measure, np.vstack([series[0].limits, estimates]))
    columns = {"Reported": texts[: len(found)], name: texts[len(found) :]}
    if "p_biased" in found:
        columns["P(bias)"] = [
            f"{p:.0f} assumed" if anchor else f"{p:.2f}"
            for p, anchor in zip(found["p_biased"], found["anchor"], strict=True)
        ]
    reference = totals[0].limits[0] if spec.name_of(Role.POOLED) else None
    return rows.forest(list(found.index), series, measure, totals, columns, "Study", reference, ax)
