"""Each arm's mean and variance, with their exact likelihood."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammaln

from jarbes_py.bugs.transforms import Point
from jarbes_py.errors import InputError
from jarbes_py.models.defaults import inside, spread_of, unit_of, vague
from jarbes_py.models.effects.nested import unnested
from jarbes_py.models.part import Part
from jarbes_py.models.structure import MU, MU_NEW, TAU, THETA, Structure
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.probability.priors import LogNormal
from jarbes_py.spec import Draws, Parameter, Role, Spec
from jarbes_py.studies import Studies
from jarbes_py.support.wording import listing, number

ARMS = {"treat": "treated", "control": "controls"}
_COLUMNS = tuple(f"{what}_{arm}" for what in ("mean", "var", "n") for arm in ARMS)


@dataclass(frozen=True, kw_only=True, eq=False)
class ArmMeans(Structure):
    template = "bugs/families/arm_means.j2"

    studies: Studies
    unit: float
    unrelated: bool
    own: Part
    mean: np.ndarray  # This and the next two are by arm and study.
    variance: np.ndarray
    n: np.ndarray

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.own, unnested(self.studies)

    @property
    def terms(self) -> int:
        return 4

    def spec(self, model: str, options: dict[str, Any]) -> Spec:
        described = {"unit": self.unit, "observed": _COLUMNS, "likelihood": "arm means"}
        return self._spec(model, self.studies, options, **described)

    def start(self, rng: np.random.Generator) -> Point:
        priors, pooled_sd = self.own.priors, _pooled_sd(self.variance, self.n)
        spread = spread_of(self.mean[0], self.studies.table["seTE"].to_numpy())
        values: Point = {"sigma": pooled_sd * rng.uniform(0.8, 1.25, len(pooled_sd))}
        for arm, seen in zip(ARMS, self.mean, strict=True):
            if self.unrelated:
                values[f"theta_{arm}"] = inside(priors[f"mu_{arm}"], seen)
                continue
            level = rng.normal(seen.mean(), spread / 2)
            values |= {f"mu_{arm}": level, f"new_{arm}": level, f"theta_{arm}": seen}
            values["tau"] = spread * rng.uniform(0.3, 1.5)
        return {name: inside(priors.get(name), value) for name, value in values.items()}

    def log_likelihood(self, draws: Draws) -> np.ndarray:
        centres, tau2, sigma2 = self._moments(draws)
        shape = (self.n - 1) / 2
        scaled = shape * self.variance / sigma2
        of_variance = shape * np.log(scaled) - scaled - gammaln(shape) - np.log(self.variance)
        of_mean = normal_log_density(self.mean - centres, tau2 + sigma2 / self.n)
        return (of_mean + of_variance).sum(axis=1)

    def redraw(self, draws: Draws, rng: np.random.Generator) -> Draws:
        centres, tau2, sigma2 = self._moments(draws)
        treat, control = draw_effects(self.mean, sigma2 / self.n, centres, tau2, rng).swapaxes(0, 1)
        return {
            "theta_treat": treat,
            "theta_control": control,
            "theta": treat - control,
            "mu_new": rng.normal(draws["mu"], np.sqrt(2) * draws["tau"]),
        }

    def _moments(self, draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arms' expected means, their variance around them, and sigma^2: (draw, arm, study)."""
        sigma2 = draws["sigma"][:, None] ** 2
        if self.unrelated:
            return np.stack([draws[f"theta_{arm}"] for arm in ARMS], 1), np.zeros(1), sigma2
        centres = np.stack([draws[f"mu_{arm}"] for arm in ARMS], 1)[..., None]
        return centres, draws["tau"][:, None, None] ** 2, sigma2


def arm_means(studies: Studies, unrelated: bool, unit: Any, **given: Any) -> ArmMeans:
    """`given` holds the user's priors of mu_treat, mu_control, tau and sigma."""
    table = studies.table
    mean, variance, n = table[list(_COLUMNS)].to_numpy(float).T.reshape(3, 2, -1)
    if thin := list(table.index[((n < 2) | (variance <= 0)).any(axis=0)]):
        raise InputError(
            f"armmeta needs n of 2 or more and an SD above 0 in each arm: {listing(thin)}."
        )
    y, se = table[["TE", "seTE"]].to_numpy(float).T
    defaults = vague(unit_of(studies, y, se, unit), se)
    typical = LogNormal(round(np.log(np.median(_pooled_sd(variance, n))), 2), 2)
    priors = {name: defaults.location(name, given[name]) for name in ("mu_treat", "mu_control")}
    priors["sigma"] = defaults.scale("sigma", given["sigma"], typical)
    if priors["sigma"].is_zero or unrelated and given["tau"] is not None:
        raise InputError("sigma cannot be fixed at 0, and unrelated studies have no tau.")
    parameters = []
    if not unrelated:
        priors["tau"] = defaults.scale("tau", given["tau"])
        parameters += [MU, replace(TAU, description="Between-study SD of an arm's mean"), MU_NEW]
        parameters += [Parameter(f"mu_{x}", Role.OTHER, f"Mean of the {ARMS[x]}") for x in ARMS]
    parameters += [
        replace(THETA, headline=unrelated),
        *(Parameter(f"theta_{x}", Role.ARM_MEAN, ARMS[x].capitalize(), ("study",)) for x in ARMS),
        Parameter("sigma", Role.PATIENT_SD, "SD of a study's patients", ("study",)),
    ]
    naive = -np.diff(np.average(mean, weights=n, axis=1)).item()
    kin = "unrelated." if unrelated else "not biased. A study's two true means vary independently."
    own = Part(
        priors=priors,
        parameters=tuple(parameters),
        data={"N": len(y), "y": y, "se": se} | {name: table[name].to_numpy() for name in _COLUMNS},
        facts={"naive_difference": naive},
        assumptions=(
            f"The two arms of a study share one SD, and the studies are {kin}",
            f"For contrast, pooling all patients as if from one study gives {number(naive)}.",
        ),
    )
    return ArmMeans(
        title="Arm-level meta-analysis",
        studies=studies,
        unit=defaults.unit,
        unrelated=unrelated,
        own=own,
        mean=mean,
        variance=variance,
        n=n,
    )


def _pooled_sd(variance: np.ndarray, n: np.ndarray) -> np.ndarray:
    return np.sqrt(((n - 1) * variance).sum(axis=0) / (n - 1).sum(axis=0))
