"""The same studies under other assumptions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models import define, options_of
from jarbes_py.probability.priors import Beta, HalfCauchy, HalfNormal, Normal, Uniform
from jarbes_py.sampling import Settings
from jarbes_py.spec import EDITED, Role, Spec
from jarbes_py.workflows.refits import (
    LIMITS,
    Fitted,
    Refits,
    Variant,
    headline,
    refit,
    sample_variant,
)


def _without_correction(spec: Spec) -> Variant:
    kept = {name: x for name, x in spec.options.items() if name in options_of("metarandom")}
    if spec.model == "bcdpmeta":  # It treats all rows as independent.
        kept["cluster"] = False
    return "metarandom", spec.all_studies, kept


def sensitivity(fit: Fitted, variants: Any, settings: Settings) -> Refits:
    spec = fit.spec
    chosen, own = {}, variants is not None
    if variants is None:
        if spec.biases:
            chosen["No correction"] = _without_correction(spec)
        of_bias = _average_variants if "bias" in options_of(spec.model) else _bias_variants
        variants = of_bias(spec) | _data_variants(spec) | _spread_variants(spec)
    elif isinstance(variants, list | tuple) and all(isinstance(x, Mapping) for x in variants):
        variants = {", ".join(f"{k}={v}" for k, v in x.items()): x for x in variants}
    elif variants == "prior_mu":
        variants = _prior_sweep(fit)
    if not isinstance(variants, Mapping) or not all(
        isinstance(x, Mapping) for x in variants.values()
    ):
        raise InputError("variants must be 'prior_mu', or options by name: {'A': {'unit': 10}}.")
    for name, options in variants.items():
        chosen[str(name)] = spec.model, spec.all_studies, spec.options | dict(options)
        if own:  # A mistake in one is reported before any is sampled.
            define(*chosen[str(name)])
    return refit(fit, chosen, "As fitted", "variant", settings)


def _bias_variants(spec: Spec) -> dict[str, dict[str, Any]]:
    if not spec.name_of(Role.IS_BIASED):
        return {}
    variants: dict[str, dict[str, Any]] = {}
    bias = spec.priors.get("B")
    if other := {"positive": "negative", "negative": "positive"}.get(spec.direction or ""):
        mirrored = (
            {"prior_B": Uniform(-bias.upper, -bias.lower)} if isinstance(bias, Uniform) else {}
        )
        variants[f"Direction: {other}"] = {"direction": other, **mirrored}
    for rule in ("quartile", "extremes"):
        if rule != spec.anchor_rule:
            variants[f"Anchors: {rule}"] = {"anchors": rule, "ratings": None}
    priors: list[tuple[str, Any]] = [("p_bias", Beta(a, b)) for a, b in ((0.5, 1), (1, 9), (3, 2))]
    if isinstance(bias, Uniform):
        reach = max(-bias.lower, bias.upper)
        one_sign = Uniform(0, reach) if spec.direction == "positive" else Uniform(-reach, 0)
        priors += [
            ("B", Uniform(-reach, reach)),
            ("B", one_sign),
            ("B", Uniform(-3 * reach, 3 * reach)),
        ]
    for name, prior in priors:
        if prior != spec.priors[name]:
            variants[f"{name} ~ {prior}"] = {f"prior_{name}": prior, "direction": spec.direction}
    return variants


def _average_variants(spec: Spec) -> dict[str, dict[str, Any]]:
    variants: dict[str, dict[str, Any]] = {}
    if spec.biases and spec.options.get("prior_B") is None:
        ways = [way for way in ("positive", "negative") if way != spec.direction]
        variants |= {f"Direction: {way}": {"direction": way} for way in ways}
    chances = {kind: row["prior"] for kind, row in spec.facts.get("mechanisms", {}).items()}
    if "none" in chances:
        for word, factor in (("more", 0.25), ("less", 4)):
            bias = chances | {"none": factor * chances["none"]}
            variants[f"Prior odds of bias 4 times {word}"] = {"bias": bias}
        variants["Wide priors for the bias"] = {"firm": False}
    if spec.design is None:
        wide = Normal(0, 10 * spec.unit)
        variants[f"mu ~ {wide}"] = {"prior_mu": wide}
    return variants


def _data_variants(spec: Spec) -> dict[str, dict[str, Any]]:
    variants: dict[str, dict[str, Any]] = {}
    if spec.likelihood == "exact":
        variants["Normal likelihood"] = {"likelihood": "normal"}
    if spec.nesting:
        variants["Rows independent"] = {"cluster": False, "sampling_correlation": 0}
        if spec.likelihood == "normal" and not spec.facts["sampling_correlation"]:
            variants["Sampling errors correlate by 0.5"] = {"sampling_correlation": 0.5}
    return variants


def _spread_variants(spec: Spec) -> dict[str, dict[str, Any]]:
    name = next((x for x in ("tau", "tau_between", "tau_base", "sigma_2") if x in spec.priors), "")
    priors = (HalfNormal(0.5 * spec.unit), HalfCauchy(0.5 * spec.unit), HalfCauchy(2.5 * spec.unit))
    return {
        f"{name} ~ {p}": {f"prior_{name}": p} for p in priors if name and p != spec.priors[name]
    }


def _prior_sweep(fit: Fitted) -> dict[str, dict[str, Any]]:
    """Priors as firm as the fit's own, centred at no effect, against the finding, and beyond it."""
    own = fit.spec.priors.get("mu")
    if not isinstance(own, Normal) or fit.spec.options.get("prior_mu") is None or fit.spec.design:
        raise InputError("The sweep needs a fit with its own Normal prior_mu, and no covariates.")
    size = own.mean or headline(fit)["median"]
    centres = {"Neutral": 0, "Pessimistic": -size, "Optimistic": 2 * size}
    priors = {name: Normal(centre, own.sd) for name, centre in centres.items()}
    return {f"{name}: {prior}": {"prior_mu": prior} for name, prior in priors.items()}


def uncorrected_estimates(fit: Fitted) -> dict[str, np.ndarray]:
    """What other methods make of the same studies, for the report to show beside the fit."""
    spec, found = fit.spec, {}
    if not spec.name_of(Role.POOLED):
        return {}
    if spec.biases and fit.run.style != EDITED:
        row = headline(sample_variant(_without_correction(spec), Settings(seed=fit.run.seed or 0)))
        name = "Not allowing for bias" + ("" if row["converged"] else " (not converged)")
        found[name] = np.array([row[limit] for limit in LIMITS])
    return found
