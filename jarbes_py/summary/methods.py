"""The methods paragraph of a Bayesian fit: all that someone would need to do it again."""

from jarbes_py.probability.priors import Prior, Uniform
from jarbes_py.spec import EDITED, Role, Run, Spec
from jarbes_py.studies import Studies, get_measure, groupings
from jarbes_py.studies.collection import PETO
from jarbes_py.summary import findings, kinds, sizes, subgroups, trust
from jarbes_py.summary.citations import WORKS, Methods, References
from jarbes_py.summary.coefficients import Terms
from jarbes_py.summary.convergence import Convergence
from jarbes_py.summary.heterogeneity import small_study_test, typical_variance
from jarbes_py.support.wording import count, listed, listing, mid_sentence, plain

# The options that the sentences below describe. Any other is listed as it was given.
_DESCRIBED = {
    *("formula", "subgroups", "design", "cluster", "sampling_correlation", "likelihood", "unit"),
    *("bias", "ratings", "direction", "anchors", "bias_formula", "cuts", "K", "nu", "nu_estimate"),
    *("link", "re", "split_w", "df", "df_estimate", "df_lower", "df_upper", "data_ipd"),
    "unrelated",
    "power",
    "firm",
}
_EXACT = {
    "OR": "the noncentral hypergeometric likelihood, given each study's total of events",
    "IRR": "a binomial likelihood, given each study's total of events and its person-times",
    "PLO": "a binomial likelihood",
    "RR": "binomial likelihoods in both arms, with each study's own risk integrated out",
}
_FAMILIES = {
    "Normal": "normal with mean {mean} and standard deviation {sd}",
    "StudentT": "Student's t with centre {mean}, scale {scale} and {df} degrees of freedom",
    "Uniform": "uniform from {lower} to {upper}",
    "Logistic": "logistic with mean {mean} and scale {scale}",
    "HalfT": "half-t with scale {scale} and {df} degrees of freedom",
    "HalfCauchy": "half-Cauchy with scale {scale}",
    "HalfNormal": "half-normal with scale {scale}",
    "LogNormal": "log-normal, its logarithm having mean {mean} and standard deviation {sd}",
    "DuMouchel": "DuMouchel's log-logistic with median {scale}",
    "Gamma": "gamma with shape {shape} and rate {rate}",
    "GammaPrecision": "such that its inverse square is gamma with shape {shape} and rate {rate}",
    "Beta": "beta with shapes {a} and {b}",
    "Fixed": "fixed at {value}",
}
# What the priors are for that belong to no reported parameter.
_SUBJECTS = {
    "mu_treat": "the mean of the treated",
    "mu_control": "the mean of the controls",
    "row_share": "the share of that variance that lies within studies",
    "gamma_base": "each coefficient's mean in the base distribution",
    "b": "each cluster's mean bias",
    "sigma_bias": "the SD of the biases within a cluster",
    "sigma": "the SD within a cluster",
    "z": "twice Fisher's z of the correlation of baseline and effect",
    "inverse_df": "the inverse of the degrees of freedom",
    "nu": "the shape of the biased studies' quality",
    "p_bias": "the share of biased studies",
    "B": "the mean bias",
    "small_study_slope": "the bias of a typical study, in standard errors",
    "p_hacked": "the share of promising results that are moved",
    "p_published": "the chance of publishing a non-significant result",
    "tau_beta": "the SD of the biases",
    "alpha": "the concentration of the Dirichlet process",
}
_GROWTH = {
    (1,): "the standard error (PET)",
    (2,): "the squared standard error (PEESE)",
    (1, 2): "the standard error (PET) or to its square (PEESE), each equally likely beforehand",
}
_ANCHOR_RULES = {
    "quartile": "by a rule that takes the study a quarter of the way along the direction of bias",
    "extremes": "by a rule that ranks the studies along the direction of bias and takes the ends",
    "ratings": "from the risk-of-bias ratings",
    "given": "by the authors",
}


def methods(spec: Spec, run: Run, convergence: Convergence | None = None) -> Methods:
    works = References()
    data = about_data(spec.all_studies, spec.nesting, spec.not_estimable)
    if run.style == EDITED:
        model = ["The model and its priors are those of a BUGS script that we edited."]
        paragraphs = [data + model]
    else:
        paragraphs = [data + _model(spec, works), _bias(spec, works), _priors(spec)]
    return Methods([*paragraphs, _computation(run, convergence, works)], works)


def about_data(studies: Studies, nesting: dict[str, str], not_estimable: list[str]) -> list[str]:
    measure = get_measure(studies.measure)
    scale = f", analysed on the {measure.scale_name} scale" * measure.is_transformed
    what = f"The measure was the {measure.name}{scale}." if measure.code else ""
    found = [f"We pooled {sizes.evidence(studies, nesting)}.", what]
    found += studies.without_zero_cell_note().notes
    if studies.left_out:
        reasons = (f"{label} ({why})" for label, why in studies.left_out.items())
        found.append(f"We excluded {listing(reasons, most=100)}.")
    if not_estimable:
        found.append(
            f"{listing(not_estimable, most=100)} could not inform the {measure.name}, since nobody "
            "or everybody had the event."
        )
    if not nesting and groupings.nesting(studies):
        found.append("Rows from the same study were treated as independent.")
    return list(filter(None, found))


def zero_cells(studies: Studies) -> list[str]:
    """How effects were had from counts, where they are then taken to be normal."""
    if PETO in studies.notes:
        return ["Each study's odds ratio was Peto's."]
    if not (zero := studies.zero_cells):
        return []
    return [f"We added 0.5 to every cell of the studies with a zero cell ({listing(zero)})."]


def _model(spec: Spec, works: References) -> list[str]:
    title, cited = mid_sentence(spec.title), works.cite(*spec.citations)
    found = [f"We ran a Bayesian {title}{cited}, with the function {spec.model}."]
    found += [*_likelihood(spec), *_effects(spec), *_mean(spec)]
    if typical_variance(spec):
        found.append(f"We computed I²{works.cite('I2')} from each draw of the between-study SD.")
    if others := [
        f"{name} = {value}"
        for name, value in spec.options.items()
        if value is not None and name not in _DESCRIBED and not name.startswith("prior_")
    ]:
        found.append(f"Other settings were {listed(others)}.")
    return found


def _likelihood(spec: Spec) -> list[str]:
    if spec.likelihood == "baseline risk":
        return [
            f"Events in each arm were binomial. On the {spec.facts['link']} scale, a trial's "
            "effect depended linearly on its true control risk; the pooled effect is that at the "
            "mean baseline."
        ]
    if spec.likelihood == "arm means":
        return ["Each arm's mean and variance came from normal outcomes, with one SD a study."]
    if spec.likelihood == "exact" and spec.measure.code == "RD":
        return [
            "Each observed risk difference had a normal likelihood, with its variance from risks "
            "shrunk towards those of all studies; nothing was added to zero cells."
        ]
    if spec.likelihood == "exact":
        exact = _EXACT[str(spec.measure.code)]
        return [f"The counts had {exact}; nothing was added to zero cells."]
    normal = "Each reported effect had a normal likelihood, with its standard error taken as known."
    return [normal, *zero_cells(spec.studies)]


def _effects(spec: Spec) -> list[str]:
    if weights := spec.with_role(Role.WEIGHT):
        each = "a weight each for its baseline and effect" if len(weights) > 1 else "one weight"
        return [f"True effects followed a t distribution, as a scale mixture with {each} a trial."]
    if not spec.name_of(Role.POOLED):
        return ["The studies were taken to be unrelated, so nothing was pooled."]
    if findings.is_common(spec):
        return ["All studies were taken to share one true effect."]
    if spec.name_of(Role.CLUSTER) and not spec.biases:
        mixed = " mixture of normal distributions" * ("sigma" in spec.priors)
        return [f"True effects followed a Dirichlet process{mixed}, {_truncation(spec)}."]
    if spec.name_of(Role.HETEROGENEITY) == "tau_between":
        return [
            "True effects varied normally within designs, and the designs' means normally around "
            f"the pooled effect. The designs (column {spec.options.get('design', 'design')}) were "
            f"{listing(subgroups.names(spec), most=30)}."
        ]
    if spec.nesting:
        column = f" (column {c})" if isinstance(c := spec.options.get("cluster"), str) else ""
        return [
            f"In a three-level model, true effects varied normally between studies{column} and "
            "within them. The sampling errors of one study's effects had a correlation of "
            f"{plain(spec.facts.get('sampling_correlation', 0))}."
        ]
    return ["True effects varied normally between studies."]


def _truncation(spec: Spec) -> str:
    return f"truncated at {spec.facts['K']} clusters"


def _mean(spec: Spec) -> list[str]:
    found = []
    if terms := findings.covariates(spec):
        found.append(regression(terms))
    if spec.design and spec.subgroups:
        found.append(
            f"Each subgroup (column {spec.facts['subgroup_column']}) had its own mean, with "
            f"one between-study SD for all. They were {listing(subgroups.names(spec), most=30)}; "
            "the first was the reference."
        )
    if spec.name_of(Role.RISK_FACTOR):
        factors = spec.labels(spec.with_role(Role.RISK_FACTOR)[0].dims[0])
        cohort = spec.options["data_ipd"]
        found.append(
            f"An untreated cohort of {count(len(cohort), 'patient', 'patients')} related the "
            f"baseline risk to {listed(factors)}, allowing for a bias in its own baseline."
        )
    return found


def regression(terms: Terms) -> str:
    return (
        f"In a meta-regression, the mean depended on {terms}; the pooled effect is that at the "
        "average of these covariates."
    )


def _bias(spec: Spec, works: References) -> list[str]:
    missed = kinds.not_allowed(spec)
    if not spec.biases:
        found = [f"The model did not allow for {missed}."]
    else:
        but = f", but not for {missed}" if missed else ""
        found = [f"The model allowed for {kinds.allowed(spec)}{but}.", *_mechanisms(spec)]
        found += [*_direction(spec), *_anchors(spec)]
    found += spec.facts.get("approximations", [])
    if test := small_study_test(spec):
        found.append(
            f"We compared small studies with large ones by {test.name}'s test"
            f"{works.cite(test.name)}."
        )
    return found


def _mechanisms(spec: Spec) -> list[str]:
    found, allowed = [], spec.biases
    if members := spec.facts.get("mechanisms"):
        shares = (f"{kinds.NAMES[k].lower()} ({row['prior']:.0%})" for k, row in members.items())
        found.append(
            "We averaged over explanations, weighted by their posterior probabilities, which we "
            f"computed by importance sampling. Their prior probabilities were: {listed(shares)}."
        )
    if "selection" in allowed:
        found.append(
            "Under publication bias, the chance of publication fell in steps as z, counted in the "
            f"direction of bias, passed below {listed(map(plain, spec.facts['cuts']))}."
        )
    if "hacking" in allowed:
        found.append(
            "Under p-hacking, a share of the results with z from 0 to 1.96 was moved just past "
            "1.96, and a share of those still not significant went unpublished."
        )
    if "small_study" in allowed:
        growth = _GROWTH[tuple(spec.facts["powers"])]
        found.append(f"Under small-study effects, the bias was in proportion to {growth}.")
    if "mixture" in allowed:
        law = (
            f"a Dirichlet process {_truncation(spec)}"
            if "K" in spec.facts
            else "a normal distribution"
        )
        found.append(f"Outlying studies formed a latent class, with biases from {law}.")
    if "parametric" in allowed:
        found.append("Biased studies formed one latent class, with a shift and heavy tails.")
    if members and {"mixture", "parametric"} & set(allowed):
        levels = set(spec.ratings.values())
        rule = "ratings" if "low" in levels and len(levels) > 1 else "quartile"
        some = "some studies" if rule == "ratings" else "one study"
        found.append(
            f"To identify it we assumed {some} to be unbiased, chosen {_ANCHOR_RULES[rule]}."
        )
    if "rated" in allowed:
        found.append("Under bias by rating, studies not at low risk had normally scattered biases.")
    if spec.ratings:
        tally = [spec.ratings[row] for row in spec.labels("study")]
        column = f" (column {c})" if isinstance(c := spec.options.get("ratings"), str) else ""
        counted = (f"{level} in {tally.count(level):,}" for level in ("low", "unclear", "high"))
        found.append(f"The risk of bias{column} was rated {listed(counted)}.")
    if formula := spec.options.get("bias_formula"):
        found.append(
            f"The log odds of being biased depended on {Terms.of(spec.studies.table, formula)}; "
            "each slope's prior, per standard deviation of its covariate, was "
            f"{in_words(trust.BIAS_SLOPE)}."
        )
    return found


def _direction(spec: Spec) -> list[str]:
    if spec.direction is None:
        return [
            "Bias upwards and bias downwards were equally likely beforehand; its priors are given "
            "for upwards."
        ]
    way = {"positive": "upwards", "negative": "downwards", "both": "either way"}[spec.direction]
    bias = spec.options.get("prior_B") and spec.priors.get("B")
    is_implied = isinstance(bias, Uniform) and bias.lower * bias.upper >= 0
    is_auto = spec.options.get("direction", "auto") == "auto" and spec.model != "meta"
    from_data = is_auto and not is_implied
    return [f"Bias was taken to move effects {way}{', a choice made from the data' * from_data}."]


def _anchors(spec: Spec) -> list[str]:
    if not spec.anchors:
        return []
    chosen = _ANCHOR_RULES[spec.anchor_rule or "given"]
    return [f"To identify the model we assumed {trust.assumed(spec, most=100)}, chosen {chosen}."]


def in_words(prior: Prior) -> str:
    values = {name: plain(value) for name, value in prior.arguments.items()}
    return _FAMILIES[prior.family].format(**values)


def _priors(spec: Spec) -> list[str]:
    by_kind: dict[str, list[str]] = {}
    for key, prior in spec.priors.items():
        name, _, kind = key.removesuffix(")").partition(" (")  # An average has "B (mixture)".
        by_kind.setdefault(kind, []).append(f"for {_subject(spec, name)}, {in_words(prior)}")
    scale = f", with effects on the {spec.measure.scale_name} scale," * spec.measure.is_transformed
    found = []
    for kind, each in by_kind.items():
        opening = f"Under {kinds.NAMES[kind].lower()} they" if kind else f"The priors{scale}"
        found.append(f"{opening} were: {'; '.join(each)}.")
    if spec.unit != 1 and spec.options.get("unit") is None:
        found.append(f"Default priors were scaled to the data, in units of {plain(spec.unit)}.")
    return found


def _subject(spec: Spec, name: str) -> str:
    """What a prior is for."""
    if name == "mu" and not (findings.covariates(spec) and spec.options.get("prior_mu")):
        return "the pooled effect"
    if name == "gamma":
        is_scaled = spec.options.get("prior_gamma") is None
        return "each coefficient" + " per standard deviation of its covariate" * is_scaled
    if (step := name.removeprefix("ratio_")).isdigit():
        return f"the factor by which step {step} lowers the chance of publication"
    described = {p.name: f"the {mid_sentence(p.description)}" for p in spec.parameters}
    return (_SUBJECTS | described).get(name, name)


def _computation(run: Run, convergence: Convergence | None, works: References) -> list[str]:
    engine = " ".join(filter(None, [run.engine, run.versions.get(run.engine)]))
    adapted = f", after {run.adapt:,} of adaptation" if run.adapt else ""
    thinned = f", and one in {run.thin} of the rest kept" if run.thin > 1 else ""
    seed = "" if run.seed is None else f", seed {run.seed}"
    found = [
        f"We used jarbes_py {run.versions['jarbes_py']} and {engine}"
        f"{works.cite(*{run.engine} & set(WORKS))}, with {count(run.chains, 'chain', 'chains')} of "
        f"{run.iterations:,} iterations{adapted} ({run.style} script{seed}). The first "
        f"{run.burnin:,} were discarded{thinned}."
    ]
    if convergence and convergence.ess < float("inf"):
        found.append(
            f"The chains {'converged' if convergence.converged else 'did not converge'}: for the "
            f"main parameters, the rank-normalised R-hat{works.cite('R-hat')} was at most "
            f"{convergence.r_hat:.3f}, and the effective sample size at least "
            f"{int(convergence.ess):,}."
        )
    return found + [
        "We report posterior medians with equal-tailed 95% credible intervals, and each study's "
        "own result with its 95% confidence interval."
    ]
