"""What a fit says of bias, in sentences. The first is the verdict."""

import numpy as np

from jarbes_py.spec import Draws, Role, Spec
from jarbes_py.summary import findings, kinds
from jarbes_py.summary.evidence import BiasEvidence, bias_evidence
from jarbes_py.summary.mechanisms import mechanisms
from jarbes_py.summary.tables import estimate, reported
from jarbes_py.support.wording import count, listing, number, numbers, percent, plain, with_interval

_LOOKS_THE_SAME = "The model takes that for bias, but a real subgroup would look the same."
VERDICTS = {
    "strong": "There is strong evidence that some studies stand apart, by much more than the "
    f"others differ. {_LOOKS_THE_SAME}",
    "moderate": f"There is moderate evidence that some studies stand apart. {_LOOKS_THE_SAME}",
    "weak": "The evidence for bias is weak: the data do not tell bias apart from ordinary "
    "differences between studies, or from a real subgroup.",
    "little": "No study stands out as biased. This does not rule out bias: one that most "
    "studies share cannot be seen in their results.",
}
_HACKING = (
    "The model takes it that some promising results were pushed just past significance, and that "
    "others went unpublished; it estimates how many, not whether."
)
_NAME_THE_GROUPS = (
    "If the studies fall into known groups, name them with subgroups=, or with cluster= where "
    "rows share a study or a setting, and see whether they still stand apart."
)


def sentences(spec: Spec, draws: Draws, each_kind: bool = True) -> list[str]:
    """Without `each_kind`, an average's explanations are left to a table."""
    if spec.name_of(Role.MECHANISM_EFFECT):
        return _average(spec, draws, each_kind)
    if spec.name_of(Role.IS_BIASED) and spec.name_of(Role.HETEROGENEITY):
        return _mixture(spec, draws)
    if "hacking" in spec.biases:
        return [_HACKING]
    if spec.name_of(Role.PUBLICATION_WEIGHT):
        return _selection(spec, draws)
    if spec.name_of(Role.SMALL_STUDY_SLOPE):
        return _small_study(spec, draws)
    return _rated(spec, draws) if "rated" in spec.biases else []


def _average(spec: Spec, draws: Draws, each_kind: bool) -> list[str]:
    table = mechanisms(spec, draws).sort_values("probability", ascending=False)
    likeliest = f"The likeliest single explanation is {kinds.NAMES[table.index[0]].lower()}."
    found = [likeliest]
    if "none" in table.index:
        prior, chance = 1 - table.loc["none", ["prior", "probability"]]
        found = [
            "The probability that the results are biased, in a way that the model can see, is "
            f"{percent(chance)}, against {percent(prior)} before seeing the data. {likeliest}"
        ]
    plausible = spec.measure.natural(table.loc[table["probability"] >= 0.05, "median"])
    if len(plausible) > 1:
        _, low, high = numbers([plausible.min(), plausible.min(), plausible.max()])
        found[0] += f" The plausible ones put the {spec.measure.name} between {low} and {high}."
    for kind, row in table.iterrows() if each_kind else ():
        limits = spec.measure.natural(row[["median", "lower", "upper"]].to_numpy(float))
        found.append(
            f"{kinds.NAMES[kind]}: probability {percent(row['probability'])}. The "
            f"{spec.measure.name} would then be {with_interval(limits, '')}."
        )
    found.append("The pooled result weighs all the explanations by their probabilities.")
    if spec.direction is None and (upwards := spec.facts.get("p_positive")) is not None:
        way, chance = ("upwards", upwards) if upwards >= 0.5 else ("downwards", 1 - upwards)
        found.append(
            f"If there is bias, the probability that it moves results {way} is {percent(chance)}."
        )
    if table["probability"].reindex(["mixture", "parametric"]).sum() >= 0.25:
        found += _suspects(spec, draws)
        found.append(f"A real subgroup looks the same as outlying bias. {_NAME_THE_GROUPS}")
    return found


def _selection(spec: Spec, draws: Draws) -> list[str]:
    weights = estimate(spec.pick(draws, Role.PUBLICATION_WEIGHT)).T
    cuts = [plain(cut) for cut in spec.facts["cuts"]]
    bands = [f"between {low} and {high}" for high, low in zip(cuts, cuts[1:], strict=False)]
    chances = [with_interval(limits, form="{:.0%}".format) for limits in weights[1:]]
    return [
        "The model takes it that results are published less often the less significant they are; "
        "it estimates by how much, not whether.",
        f"It counts z in the direction of bias, and compares with results above z = {cuts[0]}.",
        *(
            f"With z {band}, a result is {chance} as likely to be published."
            for band, chance in zip([*bands, f"below {cuts[-1]}"], chances, strict=True)
        ),
    ]


def _small_study(spec: Spec, draws: Draws) -> list[str]:
    slope = abs(spec.pick(draws, Role.SMALL_STUDY_SLOPE))
    return [
        "The model takes it that smaller studies are more biased, and gives the effect that a very "
        "large study would find. Small studies can also differ for real reasons.",
        f"A study of the median size is off by {with_interval(estimate(slope))} standard errors.",
    ]


def _rated(spec: Spec, draws: Draws) -> list[str]:
    doubted = {spec.study_of(row) for row in spec.labels("study") if spec.ratings[row] != "low"}
    everyone = count(len(set(map(spec.study_of, spec.labels("study")))))
    return [
        f"Of {everyone}, {len(doubted):,} are not rated at low risk of bias. The model takes it "
        "that those are biased, and that the others are not.",
        *findings.describe(spec, draws, spec.with_role(Role.BIAS_MEAN)),
    ]


def _mixture(spec: Spec, draws: Draws) -> list[str]:
    evidence = bias_evidence(spec, draws)
    found = [VERDICTS[evidence.grade]]
    if set(map(spec.study_of, spec.labels("study"))) - set(spec.anchors):
        others = ", besides any assumed to be," if evidence.assumed else ""
        found.append(
            f"The probability that at least one study{others} is biased is "
            f"{percent(evidence.p_any_other)}."
        )
    if spec.name_of(Role.BIAS_SHARE):
        share = with_interval(estimate(spec.pick(draws, Role.BIAS_SHARE)), form="{:.0%}".format)
        found.append(f"Share of biased studies (p_bias): {share}.")
    found += [*_suspects(spec, draws), *_sizes(spec, evidence)]
    return found + [_NAME_THE_GROUPS] * (evidence.grade != "little")


def _suspects(spec: Spec, draws: Draws) -> list[str]:
    if not spec.name_of(Role.IS_BIASED):
        return []
    studies = map(spec.study_of, spec.labels("study"))
    chances = dict(zip(studies, spec.pick(draws, Role.IS_BIASED).mean(axis=0), strict=True))
    suspects = [
        f"{study} ({percent(chances[study])})"
        for study in sorted(chances, key=chances.__getitem__, reverse=True)
        if chances[study] > 0.5 and study not in spec.anchors
    ]
    return [f"More likely biased than not: {listing(suspects)}."] if suspects else []


def _sizes(spec: Spec, evidence: BiasEvidence) -> list[str]:
    found = []
    for size, parameter in zip(evidence.sizes, spec.with_role(Role.BIAS_MEAN), strict=True):
        if size not in evidence.present_sizes:
            found.append(
                f"The mean bias ({size.name}) mostly repeats its prior, because probably no "
                "study has it. Do not interpret it."
            )
            continue
        natural, scale = reported(spec.measure, parameter)
        given = "" if size.p_present > 0.999 else ", if any study is biased"
        limit = natural(np.copysign(evidence.threshold, size.estimate[0]))
        found.append(
            f"Mean bias ({size.name}){scale and ', '}{scale}{given}: "
            f"{with_interval(natural(np.array(size.estimate)))}. The probability that it exceeds "
            f"twice the between-study SD is {percent(size.p_large)}. The strict rule of Verde "
            f"(2021), that its whole interval lie beyond {number(limit)}, is "
            f"{'met' if size.beyond_rule else 'not met, which does not show that bias is absent'}."
        )
    return found
