"""The average over kinds of bias."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from jarbes_py.errors import InputError
from jarbes_py.models import options
from jarbes_py.models.average import Candidate
from jarbes_py.models.biases.direction import stated_direction
from jarbes_py.models.biases.kinds import Kinds
from jarbes_py.models.biases.labels import LEAST_STUDIES
from jarbes_py.models.biases.selection import checked_cuts
from jarbes_py.models.biases.small_study import SmallStudy
from jarbes_py.models.composition import Composition
from jarbes_py.models.defaults import Defaults, positive_number, unit_of
from jarbes_py.models.likelihoods import Likelihood
from jarbes_py.models.presets._shared import random_effects
from jarbes_py.models.structure import require
from jarbes_py.probability.priors import HalfNormal, HalfT, Normal, StudentT
from jarbes_py.studies import Studies, get_measure, groupings
from jarbes_py.support.wording import listed

CHANCES = {
    "none": 0.25,
    "mixture": 0.30,
    "selection": 0.25,
    "hacking": 0.16,
    "small_study": 0.04,
    "rated": 0.25,
    "parametric": 0.30,
}
_VARIED_SIZES = 0.4  # An SD of the studies' log SEs.
_TITLES = {
    "none": "Random-effects meta-analysis",
    "mixture": "Meta-analysis with some studies biased",
    "parametric": "Meta-analysis with some studies biased and imprecise",
    "selection": "Meta-analysis with selective publication",
    "hacking": "Meta-analysis with p-hacking",
    "small_study": "Meta-analysis with a small-study effect",
    "rated": "Meta-analysis with bias in the studies rated at risk",
}


def meta(
    studies: Studies,
    *,
    bias: Annotated[
        str | Sequence[str] | dict[str, float],
        "'any'; or kinds to average over, of none, mixture, selection, hacking, small_study, "
        "rated and parametric, as a list or with commas between; or their prior chances, by kind.",
    ] = "any",
    direction: Annotated[
        str, "Which way bias moves an effect: 'positive', 'negative', or 'auto' to weigh both."
    ] = "auto",
    ratings: Annotated[
        str | bool | None,
        "A column of risk-of-bias judgements. By default a Cochrane export's own; False for none.",
    ] = None,
    firm: Annotated[
        bool | None,
        "Whether each kind's default priors describe a sizeable bias, or range down to none. By "
        "default they are firm when 'none' is among the kinds.",
    ] = None,
    cuts: Annotated[
        str | Sequence[float] | None,
        "The values of z at which the chance of publication changes, such as 1.96, 1.645 and 0.",
    ] = None,
    power: Annotated[
        int | None, "Small-study bias grows as this power of the SE: 1 (PET) or 2 (PEESE)."
    ] = None,
    formula: options.Formula = None,
    subgroups: options.Subgroups = None,
    likelihood: options.Likelihood = "auto",
    cluster: options.Cluster = None,
    sampling_correlation: options.SamplingCorrelation = 0.0,
    unit: options.Unit = None,
    prior_mu: Annotated[
        options.AnyPrior, "Prior for the pooled effect. Default: StudentT(0, 0.6 u, 3)."
    ] = None,
    prior_tau: Annotated[
        options.AnyPrior, "Prior for the between-study SD. Default: HalfT(0.3 u, 5)."
    ] = None,
    prior_gamma: Annotated[
        options.AnyPrior, "Prior for each coefficient. Default: Normal(0, u) per SD of a covariate."
    ] = None,
    prior_p_bias: Annotated[options.AnyPrior, "Prior for the share of biased studies."] = None,
    prior_B: Annotated[
        options.AnyPrior, "Prior for the mean bias, in the mixtures and for rated studies."
    ] = None,
    prior_tau_beta: Annotated[options.AnyPrior, "Prior for the SD of those biases."] = None,
    prior_small_study_slope: Annotated[
        options.AnyPrior, "Prior for a typical study's bias, in SEs."
    ] = None,
    prior_omega: Annotated[
        options.AnyPrior, "Beta prior for each band's chance of publication over the one before."
    ] = None,
) -> Composition | list[Candidate]:
    """Meta-analysis that weighs the kinds of bias, and averages the pooled effect over them.

    The kinds are: none; some studies standing apart; selective publication; p-hacking; a
    small-study effect; and, with ratings, bias in the studies rated at risk. `fit.mechanisms()`
    gives the probability of each, and the pooled effect under it.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.meta("magnesium", seed=1)
    >>> table = fit.mechanisms(back_transform=True)
    """
    require("meta", studies, 1)
    base = random_effects(
        studies,
        formula=formula,
        subgroups=subgroups,
        likelihood=likelihood,
        cluster=cluster,
        sampling_correlation=sampling_correlation,
        unit=unit,
        prior_mu=prior_mu,
        prior_tau=prior_tau,
        prior_gamma=prior_gamma,
        defaults_of=_proper_defaults,
    )
    rated = groupings.ratings(base.outline.studies, ratings)
    chances = _chances(bias, base, rated)
    if power not in (None, 1, 2):
        raise InputError(f"power must be 1 (PET) or 2 (PEESE), not {power!r}.")
    kinds = Kinds(
        outline=base.outline,
        defaults=base.defaults,
        firm="none" in chances if firm is None else firm,
        ratings=ratings,
        cuts=None if cuts is None else checked_cuts(cuts),
        power=power,
        prior_p_bias=prior_p_bias,
        prior_b=None if prior_B is None else base.defaults.location("B", prior_B),
        prior_tau_beta=prior_tau_beta,
        prior_slope=prior_small_study_slope,
        prior_omega=prior_omega,
    )
    stated = stated_direction(direction, kinds.prior_b)
    ways, candidates = [stated] if stated else ["positive", "negative"], []
    for kind, chance in chances.items():
        if kind == "none":
            candidates.append(Candidate(kind, chance, base, {"bias": kind}))
            continue
        found = [(way, part) for way in ways for part in getattr(kinds, kind)(way)]
        for way, part in found:
            own = {"power": part.power} if isinstance(part, SmallStudy) else {}
            name = "_".join([kind, *map(str, own.values()), way])
            alone = own | {"bias": kind, "direction": way, "firm": kinds.firm}
            structure = base.with_bias(part, _TITLES[kind])
            candidates.append(Candidate(name, chance / len(found), structure, alone))
    return candidates if len(candidates) > 1 else candidates[0].structure


def _proper_defaults(data: Likelihood, unit: Any) -> Defaults:
    """Evidence needs priors that one could believe. Those of a proportion are wider."""
    own = Defaults(
        unit_of(data.studies, data.judged_y, data.judged_se, unit, ses=3),
        data.se,
        Normal(0, 1),
        HalfNormal(1),
        slope=Normal(0, 1),
    )
    mean, spread = (0.6, 0.3) if get_measure(data.studies.measure).has_no_effect else (2.5, 1)
    return replace(own, mu=StudentT(0, own.times(mean), 3), tau=HalfT(own.times(spread), 5))


def _chances(bias: Any, base: Composition, rated: dict[str, str]) -> dict[str, float]:
    """The kinds that were asked for, with prior chances that sum to 1."""
    outline, obstacles = base.outline, {}
    if not get_measure(outline.studies.measure).has_no_effect:
        obstacles["selection"] = obstacles["hacking"] = "a proportion has no significance"
    if len(outline.labels) < LEAST_STUDIES:
        obstacles["mixture"] = obstacles["parametric"] = f"it needs {LEAST_STUDIES} studies"
    if not rated:
        obstacles["rated"] = "it needs a column of risk-of-bias judgements, named with ratings="
    elif not outline.worst(rated).any():
        obstacles["rated"] = "every study is rated at low risk"
    if by_default := isinstance(bias, str) and bias == "any":
        bias = [kind for kind in CHANCES if kind not in (*obstacles, "parametric")]
    kinds = [x.strip() for x in bias.split(",")] if isinstance(bias, str) else bias
    if (
        not isinstance(kinds, Mapping | Sequence)
        or not kinds
        or any(x not in [*CHANCES] for x in kinds)
    ):
        raise InputError(f"bias must be 'any', or some of {listed(CHANCES)}; not {bias!r}.")
    for kind in obstacles.keys() & set(kinds):
        raise InputError(f"bias={kind!r} does not apply here: {obstacles[kind]}.")
    chances = {kind: CHANCES[kind] for kind in CHANCES if kind in kinds}
    if by_default:
        # Among studies of one size a small-study effect cannot be seen: it is only its prior.
        chances["small_study"] *= min(np.log(outline.se).std() / _VARIED_SIZES, 1) ** 2
        chances = {kind: chance for kind, chance in chances.items() if chance > 1e-4}
    if isinstance(kinds, Mapping):
        chances = {x: positive_number(f"The chance of {x}", _number(kinds[x])) for x in chances}
    return {kind: chance / sum(chances.values()) for kind, chance in chances.items()}


def _number(value: Any) -> Any:
    """The command line gives numbers as text."""
    return float(value) if isinstance(value, str) and value.replace(".", "", 1).isdigit() else value
