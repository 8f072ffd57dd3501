"""The direction of bias, and the studies whose labels are assumed."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.probability.priors import Prior, Uniform

_WORDS = {"biased": True, "unbiased": False, "true": True, "false": False, "1": True, "0": False}


def pooled_sign(y: np.ndarray, se: np.ndarray) -> int:
    """The sign of the DerSimonian-Laird mean, positive at zero."""
    weight = (se.min() / se) ** 2
    q = np.sum(((y - np.average(y, weights=weight)) / se) ** 2)
    information = (weight.sum() - np.sum(weight**2) / weight.sum()) / se.min() ** 2
    tau2 = max(q - len(y) + 1, 0) / information if information > 0 else 0
    return -1 if np.average(y, weights=1 / (se**2 + tau2)) < -1e-12 * abs(y).max() else 1


def choose_direction(
    direction: Any, prior: Prior | None, y: np.ndarray, se: np.ndarray, two_sided: bool
) -> tuple[str, str]:
    """The direction, and the reason for it."""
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
    if direction != "auto":
        return direction, "as given"
    if implied:
        return implied, "as its prior says"
    return "positive" if pooled_sign(y, se) > 0 else "negative", "exaggerating the pooled effect"


def choose_anchors(
    rule: Any, labels: Sequence[str], exaggeration: np.ndarray, se: np.ndarray, two_sided: bool
) -> dict[str, bool]:
    """The assumed labels, True if biased. `exaggeration` grows in the direction of bias."""
    if isinstance(rule, Mapping):
        return _known(rule, labels)
    if not isinstance(rule, str) or rule not in ("quartile", "extremes"):
        raise InputError(
            "anchors must be 'quartile', 'extremes', or known labels such as "
            f"{{{labels[0]!r}: False}} (True is biased), not {rule!r}."
        )
    eligible = np.flatnonzero(se <= 5 * np.median(se)).tolist()
    ranked = sorted(eligible, key=lambda i: (exaggeration[i], se[i], labels[i]))
    position = len(ranked) // 2 if two_sided else len(ranked) // 4 if rule == "quartile" else 0
    anchors = {labels[ranked.pop(position)]: False}
    if rule == "extremes":
        if two_sided:
            anchors[labels[ranked.pop(0)]] = True
        anchors[labels[min(ranked, key=lambda i: (-exaggeration[i], se[i], labels[i]))]] = True
    return anchors


def _known(given: Mapping[Any, Any], labels: Sequence[str]) -> dict[str, bool]:
    anchors = {}
    for key, value in given.items():
        label, word = str(key).strip(), str(value).strip().lower()
        if label not in labels:
            close = get_close_matches(label, labels, n=1, cutoff=0)
            raise InputError(
                f"anchors names {label!r}, which is not among the studies analysed. "
                f"The closest label is {close[0]!r}."
            )
        if word not in _WORDS:
            raise InputError(
                f"anchors gives {label!r} the value {value!r}. Use True or 'biased', "
                "or False or 'unbiased'."
            )
        anchors[label] = _WORDS[word]
    if all(anchors.values()):
        raise InputError(
            "anchors must mark at least one study as unbiased (False): without one, "
            "bias cannot be told from the true effect."
        )
    return dict(sorted(anchors.items()))
