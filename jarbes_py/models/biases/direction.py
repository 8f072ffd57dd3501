"""Which way bias moves an effect."""

from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models.outline import Outline
from jarbes_py.probability.estimators import Problem
from jarbes_py.probability.priors import Prior, Uniform
from jarbes_py.studies import get_measure

_WAYS = {"positive": "upwards", "negative": "downwards", "both": "either way"}


def likely_sign(outline: Outline) -> int:
    """Away from no effect; or, for a proportion, the side on which the studies straggle."""
    y, se = outline.y, outline.se
    if get_measure(outline.studies.measure).has_no_effect:
        lean = Problem.of(y / se.min(), se / se.min()).fit("DL").coefficients[0] * se.min()
    else:
        y = outline.rough[0]
        lean = y.mean() - np.median(y)
    return -1 if lean < -1e-12 * abs(y).max() else 1


def stated_direction(direction: Any, prior: Prior | None, two_sided: bool = False) -> str | None:
    """The direction that the user gave, by name or through a one-signed prior."""
    choices = ["auto", "positive", "negative", *["both"] * two_sided]
    if direction not in choices:
        hint = " Only bcmixmeta takes 'both'." if direction == "both" else ""
        raise InputError(f"direction must be one of {', '.join(choices)}, not {direction!r}.{hint}")
    implied = None
    if isinstance(prior, Uniform) and (prior.lower >= 0 or prior.upper <= 0):
        implied = "positive" if prior.lower >= 0 else "negative"
    if implied and direction not in ("auto", implied):
        raise InputError(
            f"direction={direction!r} contradicts prior_B={prior}, which allows only {implied} "
            "bias. Change one of them."
        )
    return implied if direction == "auto" else direction


def choose_direction(
    outline: Outline, direction: Any, prior: Prior | None, two_sided: bool = False
) -> tuple[str, str]:
    """The direction, and a sentence that gives the reason for it."""
    chosen = stated_direction(direction, prior, two_sided)
    reason = "as its prior says" if direction == "auto" else "as given"
    if chosen is None:
        chosen = "positive" if likely_sign(outline) > 0 else "negative"
        reason = "exaggerating the pooled effect"
        if not get_measure(outline.studies.measure).has_no_effect:
            reason = "by a rule: that is the side on which the studies straggle"
    way = _WAYS[chosen]
    return chosen, f"Direction of bias: {chosen}. It is taken to move effects {way}, {reason}."
