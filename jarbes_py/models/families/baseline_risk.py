"""Binomial trials whose effect depends on their baseline risk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import Defaults, inside, vague
from jarbes_py.models.effects.nested import unnested
from jarbes_py.models.families.cohort import Cohort
from jarbes_py.models.families.tails import Tails
from jarbes_py.models.part import Part
from jarbes_py.models.structure import MU_NEW, THETA, Structure, require, require_measure
from jarbes_py.probability.links import LINKS, Link
from jarbes_py.probability.priors import Logistic, Normal, Uniform
from jarbes_py.spec import Draws, Parameter, Role, Spec
from jarbes_py.studies import Studies

_COUNTS = {"yt": "events_treat", "nt": "n_treat", "yc": "events_control", "nc": "n_control"}
_POINTS, _POINT_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trials(Part):
    studies: Studies
    link: str
    defaults: Defaults


@dataclass(frozen=True, kw_only=True, eq=False)
class BaselineRisk(Structure):
    template = "bugs/families/baseline_risk.j2"

    trials: Trials
    tails: Tails
    cohort: Cohort | None = None

    def __post_init__(self) -> None:
        if zero := [name for name, prior in self.declared.priors.items() if prior.is_zero]:
            raise InputError(
                f"This model cannot fix {zero[0]} at 0. Give it a small value instead."
            )

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.trials, self.tails, self.cohort or Part(), unnested(self.studies)

    @property
    def studies(self) -> Studies:
        return self.trials.studies

    @property
    def terms(self) -> int:
        return len(_POINTS) ** 2

    @cached_property
    def _arms(self) -> list[_Arm]:
        """The controls, and the treated."""
        data, link = self.trials.data, LINKS[self.trials.link]
        return [_Arm(data[f"y{arm}"], data[f"n{arm}"], link) for arm in "ct"]

    def spec(self, model: str, options: dict[str, Any]) -> Spec:
        options = options | ({"data_ipd": self.cohort.table} if self.cohort else {})
        observed = tuple(_COUNTS.values())
        return self._spec(
            model, self.studies, options, observed=observed, likelihood="baseline risk"
        )

    def start(self, rng: np.random.Generator) -> Point:
        t1, level = (rng.normal(arm.level, arm.variance**0.5 / 3) for arm in self._arms)
        values: Point = {"t1": t1, "t2": level - t1, "z": rng.normal(0, 0.5)}
        for j, effects in (("1", t1), ("2", level - t1)):
            values[f"mu_{j}"] = rng.normal(effects.mean(), effects.std() / 2)
            values[f"sigma_{j}"] = effects.std() * rng.uniform(0.5, 1.5)
        if self.tails.weights:
            values |= {name: np.ones(len(t1)) for name in self.tails.precisions}
            values["inverse_df"] = rng.uniform(0.1, 0.3)
        if self.cohort:
            values |= self.cohort.start(LINKS[self.trials.link], rng)
            values |= {"lambda_cohort": 1.0} if self.tails.weights else {}
        return {name: inside(self.declared.priors.get(name), x) for name, x in values.items()}

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        control, treated = self._arms
        return _log_likelihood(draws, control, treated, self.tails)

    def derive(self, draws: Draws, rng: np.random.Generator) -> Draws:
        link, (z_1, z_2) = LINKS[self.trials.link], self.tails.new(draws, rng)
        shift = draws["sigma_1"] * z_1
        effect = draws["mu_2"] + draws["slope"] * shift + _residual_sd(draws) * z_2
        return {
            "mu_new": link.log_odds_ratio(draws["mu_1"] + shift, effect),
            "theta": link.log_odds_ratio(draws["t1"], draws["t2"]),
        }


def binomial_trials(model: str, studies: Studies, link: str, bound: float, **given: Any) -> Trials:
    """`given` holds the user's priors of mu_1, mu_2, sigma_1, sigma_2 and z."""
    if link not in LINKS:
        raise InputError(f"link must be one of {', '.join(LINKS)}, not {link!r}.")
    require(model, studies, 3)
    require_measure(model, studies, "OR")
    table = studies.table
    defaults, priors = vague(1, table["seTE"].to_numpy(float)), {}
    for mu, sigma in (("mu_1", "sigma_1"), ("mu_2", "sigma_2")):
        priors[mu] = defaults.location(mu, given[mu], Logistic(0, 1))
        priors[sigma] = defaults.scale(sigma, given[sigma], Uniform(0, bound))
    priors["z"] = defaults.location("z", given["z"], Normal(0, 0.5**0.5))
    spread = Role.HETEROGENEITY if link == "logit" else Role.OTHER
    parameters = (
        Parameter("mu", Role.POOLED, "Log odds ratio at the mean baseline", (), True, True),
        Parameter("mu_1", Role.MEAN_BASELINE, f"Mean {link} of the control risk", headline=True),
        Parameter("mu_2", Role.MEAN_LINK_EFFECT, f"Mean effect on the {link} scale", headline=True),
        Parameter("sigma_1", Role.OTHER, "SD of the baselines", headline=True),
        Parameter("sigma_2", spread, "Between-study SD of the effects", headline=True),
        Parameter("rho", Role.OTHER, "Correlation of baseline and effect"),
        Parameter("intercept", Role.OTHER, f"Effect where the {link} of the control risk is 0"),
        Parameter("slope", Role.BASELINE_SLOPE, "Change in effect with baseline", headline=True),
        MU_NEW,
        THETA,
        Parameter("t1", Role.OTHER, f"A study's {link} of the control risk", ("study",)),
    )
    return Trials(
        studies=studies,
        link=link,
        defaults=defaults,
        priors=priors,
        parameters=parameters,
        data={"N": len(table)} | {node: table[name].to_numpy() for node, name in _COUNTS.items()},
        hidden=("t2",),
        facts={"link": link},
        assumptions=(
            f"No trial is biased. On the {link} scale, the effect is linear in the baseline risk. "
            "The pooled odds ratio is that at the mean baseline.",
            "Events are binomial. Any 0.5 added to zero cells serves only to show a trial's ratio.",
        ),
    )


def _residual_sd(draws: Draws) -> np.ndarray:
    return draws["sigma_2"] * np.sqrt(1 - draws["rho"] ** 2)


class _Arm:
    """One arm of every trial, and the normal approximation to its likelihood."""

    def __init__(self, events: np.ndarray, n: np.ndarray, link: Link) -> None:
        self._events, self._n, self._link = events[:, None], n[:, None], link
        p = (events + 0.5) / (n + 1)
        self.level = link.forward(p)
        steepness = (link.probability(self.level + 1e-4) - p) / 1e-4
        self.variance = p * (1 - p) / (n + 1) / steepness**2

    def log_likelihood(self, level: np.ndarray) -> np.ndarray:
        y, n = self._events, self._n
        ways = gammaln(n + 1) - gammaln(y + 1) - gammaln(n - y + 1)
        return ways + y * self._link.log_p(level) + (n - y) * self._link.log_q(level)


def _log_likelihood(draws: Draws, control: _Arm, treated: _Arm, tails: Tails) -> np.ndarray:
    """Both levels are integrated out by Gauss-Hermite, around their approximate posterior."""
    mu_1, sd_1, base, gain, sd_2 = (
        values[:, None, None]
        for values in (
            draws["mu_1"],
            draws["sigma_1"],
            draws["intercept"],
            1 + draws["slope"],
            _residual_sd(draws),
        )
    )
    seen_1, seen_2 = control.level[:, None], treated.level[:, None]
    noise_1, noise_2 = control.variance[:, None], treated.variance[:, None]
    first, second = (grid.ravel() for grid in np.meshgrid(_POINTS, _POINTS))

    precision_1 = 1 / sd_1**2 + 1 / noise_1 + gain**2 / (sd_2**2 + noise_2)
    pull = mu_1 / sd_1**2 + seen_1 / noise_1 + gain * (seen_2 - base) / (sd_2**2 + noise_2)
    t1 = pull / precision_1 + first / np.sqrt(precision_1)
    precision_2 = 1 / sd_2**2 + 1 / noise_2
    expected = base + gain * t1
    level = (expected / sd_2**2 + seen_2 / noise_2) / precision_2 + second / np.sqrt(precision_2)

    log_terms = (
        control.log_likelihood(t1)
        + treated.log_likelihood(level)
        + tails.log_density(draws, (t1 - mu_1) / sd_1, (level - expected) / sd_2)
        - np.log(sd_1 * sd_2 * np.sqrt(precision_1 * precision_2))
        + (first**2 + second**2) / 2
    )
    return logsumexp(log_terms, axis=-1, b=np.outer(_POINT_WEIGHTS, _POINT_WEIGHTS).ravel())
