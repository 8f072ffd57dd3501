"""A model as a Stan program. It has no discrete unknowns, so `read_draws` redraws the labels."""

import re
from typing import Any

import numpy as np

from jarbes_py.bugs.nodes import data_for, without_comments
from jarbes_py.bugs.program import Program
from jarbes_py.bugs.rendering import indented, render
from jarbes_py.errors import InputError
from jarbes_py.models.biases.clustered import Clustered
from jarbes_py.models.biases.labels import Mixture
from jarbes_py.models.composition import Composition
from jarbes_py.models.effects.designs import DesignEffects
from jarbes_py.models.effects.nested import NestedEffects
from jarbes_py.models.effects.normal import Effects
from jarbes_py.models.families.baseline_risk import BaselineRisk
from jarbes_py.models.likelihoods import Counts
from jarbes_py.models.means import Mean
from jarbes_py.models.structure import Structure
from jarbes_py.spec import Spec

_ELSEWHERE = "Export it to jags, nimble or openbugs"


def stan_program(model: Structure, spec: Spec) -> Program:
    declared = model.declared
    if isinstance(model, BaselineRisk):
        template, data = "risk", declared.data
        parts = {"link": model.trials.link, "tails": model.tails, "cohort": model.cohort}
    elif isinstance(model, Composition) and _has_program(model):
        template, data, parts = "composed", declared.data | _data(model), _parts(model)
    else:
        raise InputError(f"There is no Stan program for {spec.model}. {_ELSEWHERE}.")
    text = render(f"stan/{template}.stan.j2", spec=spec, priors=spec.priors, **parts)
    script = indented(text, "//")
    code = without_comments(script, "//")
    free, _, computed = code.partition("\nparameters {")[2].partition("\ntransformed parameters {")
    held = re.findall(r"(?:real|\])(?:<.*>)? (\w+)", free + computed.partition("\nmodel {")[0])
    wanted = {*declared.monitors, *declared.hidden, *(p.name for p in spec.parameters)}
    return Program(
        script,
        "fast",
        data_for(code, data),
        [name for name in held if name in wanted],
        lambda rng: data_for(free, model.start(rng)),
    )


def _has_program(model: Composition) -> bool:
    """Not where clusters of effects, or of biases with their own SDs, make many modes."""
    simple = type(model.effects) in (Effects, NestedEffects, DesignEffects)
    if not simple or "sigma_bias" in model.bias.priors:
        return False
    if not model.marginal.is_closed:
        raise InputError(
            "The study effects of these counts cannot be recovered from a run of Stan. "
            f"{_ELSEWHERE}, or give likelihood='normal'."
        )
    return True


def _parts(model: Composition) -> dict[str, Any]:
    return {
        "mean": model.mean,
        "bias": model.bias,
        "kind": type(model.bias).__name__,
        "exact": isinstance(model.likelihood, Counts),
        "nested": model.is_nested,
        "designs": isinstance(model.effects, DesignEffects),
        "mixture": isinstance(model.bias, Mixture),
        "S": "S" if model.is_nested else "N",
    }


def _data(model: Composition) -> dict[str, Any]:
    """What the textbook script has no need of."""
    mean, effects, bias = model.mean, model.effects, model.bias
    data: dict[str, Any] = {"X_mean": mean.centre}
    if isinstance(mean, Mean):
        data["stretch"] = mean.slope_sizes
    if isinstance(effects, NestedEffects):
        data["by_study"] = effects.order + 1
        data["first"] = np.append(effects.firsts, len(effects.order)) + 1
    if isinstance(bias, Clustered):
        data |= {"allowed": bias.allowed, "C": bias.terms, "W_sd": bias.propensity.sds}
    elif isinstance(bias, Mixture):
        data["allowed"] = bias.labels.allowed
    return data
