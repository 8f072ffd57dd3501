"""Sample an average of models: weigh each by its evidence, and let JAGS draw from each in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import logsumexp, softmax

from jarbes_py.bugs.rendering import comment
from jarbes_py.errors import SamplerError
from jarbes_py.models.average import Average
from jarbes_py.models.landscape import landscape_of
from jarbes_py.probability.importance import weighted_points
from jarbes_py.sampling import Settings, completion, pipeline, stopping
from jarbes_py.spec import Draws, Run, Sampled, Spec
from jarbes_py.summary.convergence import MOST_WEIGHT_ERROR
from jarbes_py.support.progress import progress_bar

_LEAST_POINTS, _MORE_POINTS = 800, 6000
# The error that is small enough after each round. The aim yields to the limit when it is costly.
_ENOUGH = [MOST_WEIGHT_ERROR / 2] * 5 + [MOST_WEIGHT_ERROR] * 35
Source = Callable[[int, int], Draws]  # Of a member's completed draws, given their number and thin.


@dataclass(frozen=True)
class Weights:
    """The members' posterior probabilities, and the weighted points that gave them."""

    average: Average
    pooled: list[np.ndarray]  # For each member, the pooled effect at its points,
    log_weights: list[np.ndarray]  # and weights that sum to its prior times its evidence.

    @property
    def probability(self) -> np.ndarray:
        return softmax([logsumexp(own) for own in self.log_weights])

    @property
    def of_kind(self) -> np.ndarray:
        """By kind and member: 1 where the member is of that kind."""
        return np.equal.outer(self.average.kinds, [x.kind for x in self.average.members]) * 1.0

    @property
    def errors(self) -> np.ndarray:
        """The Monte Carlo error of each kind's probability."""
        relative = [np.sum(softmax(own) ** 2) - 1 / len(own) for own in self.log_weights]
        slopes = (self.of_kind - (self.of_kind @ self.probability)[:, None]) * self.probability
        return np.sqrt(slopes**2 @ np.nan_to_num(relative))

    def described(self) -> Spec:
        spec, members, probability = self.average.spec, self.average.members, self.probability
        priors = self.of_kind @ [member.prior for member in members]
        columns = zip(priors, self.of_kind @ probability, self.errors, strict=True)
        rows = (
            dict(zip(("prior", "probability", "error"), map(float, x), strict=True))
            for x in columns
        )
        directions = np.array([member.structure.bias.direction for member in members])
        up, down = (probability[directions == way].sum() for way in ("positive", "negative"))
        facts = {
            "mechanisms": dict(zip(self.average.kinds, rows, strict=True)),
            "members": {
                member.name: float(p) for member, p in zip(members, probability, strict=True)
            },
            "p_positive": float(up / (up + down)) if up + down else 0.5,
        }
        return replace(spec, facts=spec.facts | facts)

    def under_each_kind(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """The pooled effect, resampled from the points, since unlikely kinds get no chains."""
        columns = []
        for own in map(np.flatnonzero, self.of_kind):
            values, weights = (
                np.concatenate([x[k] for k in own]) for x in (self.pooled, self.log_weights)
            )
            columns.append(rng.choice(values, shape, p=softmax(weights)))
        return np.stack(columns, axis=-1)


def weigh(average: Average, rng: np.random.Generator) -> Weights:
    """By importance sampling, with most points spent on the members that matter."""
    landscapes = [landscape_of(member.structure) for member in average.members]
    pooled, log_ratios = ([np.empty(0)] * len(landscapes) for _ in range(2))
    wanted = np.full(len(landscapes), _LEAST_POINTS)
    for enough in _ENOUGH:
        for k, landscape in enumerate(landscapes):
            if wanted[k] >= 100:
                points, more = weighted_points(
                    landscape.log_density, landscape.proposal.with_wide_tails(), wanted[k], rng
                )
                pooled[k] = np.r_[pooled[k], landscape.draws_at(points)[landscape.mean.pooled]]
                log_ratios[k] = np.r_[log_ratios[k], np.maximum(more, -1e300)]
        shares = [
            np.log(m.prior / len(x)) for m, x in zip(average.members, log_ratios, strict=True)
        ]
        weights = Weights(
            average, pooled, [x + share for x, share in zip(log_ratios, shares, strict=True)]
        )
        if weights.errors.max() < enough:
            break
        doubt = weights.probability * (1 - weights.probability) + 1e-12
        wanted = (_MORE_POINTS * doubt / doubt.sum()).astype(int)
    if max(map(np.max, log_ratios)) < -1e299:
        raise SamplerError("These priors rule out the data under every kind of bias.")
    return weights


def mixed(
    weights: Weights,
    sources: Callable[[int], Source],
    chains: int,
    rng: np.random.Generator,
    among: Sequence[int] | None = None,
) -> Source:
    """Draws of the average. Each is a fresh draw of one member, so none is counted twice."""
    average = weights.average
    places = np.array(among or range(len(average.members)))
    edges = weights.probability[places].cumsum() / weights.probability[places].sum()

    def more(length: int, thin: int) -> Draws:
        picks = places[np.searchsorted(edges[:-1], (np.arange(length) + rng.random()) / length)]
        picks = rng.permuted(np.tile(picks, (chains, 1)), axis=1)
        draws: Draws = {"member": picks}
        draws["mu_mechanism"] = weights.under_each_kind(picks.shape, rng)
        for k, member in enumerate(average.members):
            slots, own = picks == k, {}
            if slots.any():
                own = sources(k)(int(slots[0].sum()), thin)
                for name, values in average.shared(k, own).items():
                    _fill(draws, name, slots, values)
            # What its likelihood needs is kept apart, since members reuse names.
            for name, size in member.private.items():
                draws[f"{k} {name}"] = np.zeros((*picks.shape, *size))
                if own:
                    _fill(draws, f"{k} {name}", slots, own[name])
        return draws

    return more


def _fill(draws: Draws, name: str, slots: np.ndarray, values: np.ndarray) -> None:
    if name not in draws:
        kind = np.uint8 if name in ("I", "mechanism_index") else float
        draws[name] = np.empty((*slots.shape, *values.shape[2:]), kind)
    draws[name][slots] = values.reshape(-1, *values.shape[2:])


def sample(average: Average, settings: Settings) -> Sampled:
    seed, members, rows = settings.chosen_seed(), average.members, len(average.spec.studies.table)
    # All members keep the same number of draws, however long each takes to warm up.
    first = members[0].definition.program(settings.style)
    lengths = settings.lengths(first, rows)
    stopping.check_size(average.spec, settings, lengths[-1])
    rng = np.random.default_rng([seed, 4])
    weights = weigh(average, rng)
    spec, started, scripts, samplers = weights.described(), {}, {}, {}

    with progress_bar("Sampling", settings.progress) as bar:

        def source(k: int) -> Source:
            if k not in started:
                definition, seeds = members[k].definition, [seed, 5, k]
                program = definition.program(settings.style)
                sampler = pipeline.Sampler(program, definition.spec, settings, seeds, bar)
                cores = settings.chosen_cores()
                started[k] = pipeline.completing(definition, sampler, program.style, seeds, cores)
                scripts[members[k].name] = program.script
                samplers.update(sampler.chains.samplers())
            return started[k]

        more = mixed(weights, source, settings.nr_chains, rng)
        work = max(member.definition.work for member in members)
        kept = stopping.enough_draws(more, lambda _: spec, settings, lengths[-1], work)
    run = pipeline.record(first, settings, seed, lengths, kept, samplers)
    sampled = result(average, spec, kept.draws, replace(run, script=joined_scripts(scripts)))
    return sampled._replace(convergence=kept.convergence)


def result(average: Average, spec: Spec, draws: Draws, run: Run) -> Sampled:
    reported = {parameter.name: draws[parameter.name] for parameter in spec.parameters}
    return Sampled(spec, reported, run, partial(_log_likelihood, average, draws))


def joined_scripts(scripts: dict[str, str]) -> str:
    return "\n".join(
        f"{comment(f'==== Member {name} ====')}\n{text}" for name, text in scripts.items()
    )


def member_draws(average: Average, k: int, draws: Draws) -> tuple[np.ndarray, Draws]:
    """Where the average's draws are those of member k, and those draws as one chain."""
    slots, member = draws["member"] == k, average.members[k]
    shared = [p.name for part in member.structure.parts[:-1] for p in part.parameters]
    own = {name: draws[name] for name in shared}
    own |= {name: draws[f"{k} {name}"] for name in member.private}
    return slots, {name: values[slots][None] for name, values in own.items()}


def _log_likelihood(average: Average, draws: Draws) -> np.ndarray:
    found: Draws = {}
    for k in np.unique(draws["member"]):
        slots, own = member_draws(average, k, draws)
        _fill(found, "all", slots, completion.log_likelihood(average.members[k].definition, own))
    return found["all"]
