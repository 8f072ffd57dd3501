"""The links between a probability and a linear predictor."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special


class Link(NamedTuple):
    forward: Callable[[Any], Any]  # From a probability.
    log_p: Callable[[Any], Any]
    log_q: Callable[[Any], Any]  # Of 1 - p. Logarithms keep extreme risks finite.

    def probability(self, x: Any) -> Any:
        return np.exp(self.log_p(x))

    def log_odds_ratio(self, baseline: Any, effect: Any) -> Any:
        treated = baseline + effect
        return (
            self.log_p(treated) - self.log_q(treated) - self.log_p(baseline) + self.log_q(baseline)
        )


def _cloglog_log_q(x: Any) -> Any:
    return -np.exp(np.clip(x, -600, 300))


LINKS = {
    "logit": Link(special.logit, special.log_expit, lambda x: special.log_expit(-x)),
    "probit": Link(special.ndtri, special.log_ndtr, lambda x: special.log_ndtr(-x)),
    "cloglog": Link(
        lambda p: np.log(-np.log1p(-p)),
        lambda x: np.log(-np.expm1(_cloglog_log_q(x))),
        _cloglog_log_q,
    ),
}
