"""The kinds of bias, in plain words."""

from jarbes_py.spec import Spec
from jarbes_py.support.wording import listed

NAMES = {
    "none": "No bias",
    "mixture": "Outlying biased studies",
    "parametric": "One class of biased studies",
    "selection": "Publication bias",
    "hacking": "P-hacking",
    "small_study": "Small-study effects",
    "rated": "Bias that follows the ratings",
}
_PHRASES = {
    "selection": "publication bias",
    "hacking": "p-hacking",
    "small_study": "small-study effects",
    "mixture": "outlying biased studies",
    "parametric": "outlying biased studies",
    "rated": "bias in studies not rated at low risk",
}


def allowed(spec: Spec) -> str:
    """What the model allows for, such as "publication bias and small-study effects"."""
    return listed(dict.fromkeys(phrase for kind, phrase in _PHRASES.items() if kind in spec.biases))


def not_allowed(spec: Spec) -> str:
    covered = {_PHRASES[kind] for kind in spec.biases}
    if "hacking" in spec.biases:  # It also lets results that stay non-significant go unpublished.
        covered.add(_PHRASES["selection"])
    others = (p for kind, p in _PHRASES.items() if kind != "rated" or spec.ratings)
    return listed(dict.fromkeys(phrase for phrase in others if phrase not in covered), "or")


def sees_funnel(spec: Spec) -> bool:
    """Whether the model can explain a difference between small and large studies."""
    return bool({"selection", "hacking", "small_study"} & set(spec.biases))
