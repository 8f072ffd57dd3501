"""The studies whose labels are assumed."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.support.wording import listed

_WORDS = {"biased": True, "unbiased": False, "true": True, "false": False, "1": True, "0": False}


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


def assumed_labels(anchors: dict[str, bool]) -> tuple[str, ...]:
    """The anchors, in sentences."""
    groups = {
        word: [label for label in anchors if anchors[label] == is_biased]
        for word, is_biased in (("unbiased", False), ("biased", True))
    }
    return tuple(
        f"Assumed {word}, not found so: {listed(names, most=12)}."
        for word, names in groups.items()
        if names
    )
