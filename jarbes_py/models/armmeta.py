"""The arm-level model of a continuous outcome."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from scipy.special import gammaln

from jarbes_py.errors import InputError
from jarbes_py.models.parts import options
from jarbes_py.models.parts.draft import Draft, Start
from jarbes_py.models.parts.effects import MU, MU_NEW, TAU, THETA, spread_of
from jarbes_py.probability.conditionals import draw_effects, normal_log_density
from jarbes_py.probability.priors import LogNormal
from jarbes_py.spec import Definition, Draws, Parameter, Role
from jarbes_py.studies import Studies
from jarbes_py.support.wording import listing, number

_ARMS = {"treat": "treated", "control": "controls"}


def armmeta(
    studies: Annotated[Studies, "arms"],
    *,
    unrelated: Annotated[bool, "Estimate each study alone, with no pooling."] = False,
    unit: options.Unit = None,
    prior_mu_treat: Annotated[
        options.AnyPrior, "Prior for the mean of the treated. Default: Normal(0, 1e6 u)."
    ] = None,
    prior_mu_control: Annotated[
        options.AnyPrior, "Prior for the mean of the controls. Default: Normal(0, 1e6 u)."
    ] = None,
    prior_tau: options.PriorTau = None,
    prior_sigma: Annotated[
        options.AnyPrior, "Prior for the SD of a study's patients. Default: a wide LogNormal."
    ] = None,
) -> Definition:
    """Meta-analysis of each arm's mean and variance, with their exact likelihood.

    The arms' true means vary between studies with SD tau, independently of each other. mu is the
    mean of the treated less that of the controls.
    """
    draft = Draft.of_effects("armmeta", "Arm-level meta-analysis", studies, unit, least=1)
    draft.require_measure("MD")
    columns = [f"{what}_{arm}" for what in ("mean", "var", "n") for arm in _ARMS]
    mean, variance, n = studies.table[columns].to_numpy(float).T.reshape(3, 2, -1)
    if thin := list(studies.table.index[((n < 2) | (variance <= 0)).any(axis=0)]):
        raise InputError(
            f"armmeta needs n of 2 or more and an SD above 0 in each arm: {listing(thin)}."
        )
    pooled_sd = np.sqrt(((n - 1) * variance).sum(axis=0) / (n - 1).sum(axis=0))
    draft.data |= {name: studies.table[name].to_numpy() for name in columns}
    draft.data["sigma_zero"] = np.zeros(len(pooled_sd))
    draft.context["unrelated"] = unrelated
    draft.has_fast = not unrelated
    draft.location("mu_treat", prior_mu_treat)
    draft.location("mu_control", prior_mu_control)
    draft.scale("sigma", prior_sigma, LogNormal(round(np.log(np.median(pooled_sd)), 2), 2))
    if draft.priors["sigma"].is_zero or unrelated and prior_tau is not None:
        raise InputError("sigma cannot be fixed at 0, and unrelated studies have no tau.")
    if not unrelated:
        draft.scale("tau", prior_tau)
        draft.parameters += [
            MU,
            replace(TAU, description="Between-study SD of an arm's mean"),
            MU_NEW,
        ]
        draft.parameters += [
            Parameter(f"mu_{x}", Role.OTHER, f"Mean of the {_ARMS[x]}") for x in _ARMS
        ]
    draft.parameters += [
        replace(THETA, headline=unrelated),
        *(Parameter(f"theta_{x}", Role.ARM_MEAN, _ARMS[x].capitalize(), ("study",)) for x in _ARMS),
        Parameter("sigma", Role.PATIENT_SD, "SD of a study's patients", ("study",)),
    ]
    naive = -np.diff(np.average(mean, weights=n, axis=1)).item()
    draft.described |= {"observed": tuple(columns), "facts": {"naive_difference": naive}}
    draft.assumptions += [
        "The two arms of a study share one SD, and the studies are "
        + (
            "unrelated."
            if unrelated
            else "not biased. A study's two true means vary independently."
        ),
        f"For contrast, pooling all patients as if from one study gives {number(naive)}.",
    ]

    def start(rng: np.random.Generator) -> Start:
        spread = spread_of(draft, mean[0])
        values: Start = {"tau": spread * rng.uniform(0.3, 1.5)}
        values["sigma"] = pooled_sd * rng.uniform(0.8, 1.25, len(pooled_sd))
        for arm, seen in zip(_ARMS, mean, strict=True):
            level = rng.normal(seen.mean(), spread / 2)
            own = draft.inside(f"mu_{arm}", seen) if unrelated else seen
            values |= {f"mu_{arm}": level, f"new_{arm}": level, f"theta_{arm}": own}
        return values

    def parts(draws: Draws) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arms' expected means, their variance around them, and sigma^2: (draw, arm, study)."""
        sigma2 = draws["sigma"][:, None] ** 2
        if unrelated:
            return np.stack([draws[f"theta_{arm}"] for arm in _ARMS], 1), np.zeros(1), sigma2
        centres = np.stack([draws[f"mu_{arm}"] for arm in _ARMS], 1)[..., None]
        return centres, draws["tau"][:, None, None] ** 2, sigma2

    def redraw(draws: Draws, rng: np.random.Generator) -> Draws:
        centres, tau2, sigma2 = parts(draws)
        treat, control = draw_effects(mean, sigma2 / n, centres, tau2, rng).swapaxes(0, 1)
        new = rng.normal(draws["mu"], np.sqrt(2) * draws["tau"])
        return {
            "theta_treat": treat,
            "theta_control": control,
            "theta": treat - control,
            "mu_new": new,
        }

    def log_likelihood(draws: Draws) -> np.ndarray:
        centres, tau2, sigma2 = parts(draws)
        shape = (n - 1) / 2
        scaled = shape * variance / sigma2
        of_variance = shape * np.log(scaled) - scaled - gammaln(shape) - np.log(variance)
        return (normal_log_density(mean - centres, tau2 + sigma2 / n) + of_variance).sum(axis=1)

    return draft.finish(start, monitors=(), redraw=redraw, log_likelihood=log_likelihood, terms=4)
