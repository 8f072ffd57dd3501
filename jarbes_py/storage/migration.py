"""Bring a spec that was written in format 1 up to date."""

from dataclasses import replace

from jarbes_py.spec import Role, Spec

_LIKELIHOODS = dict.fromkeys(("metarisk", "hmr", "bchmr"), "baseline risk") | {
    "armmeta": "arm means"
}


def upgraded(spec: Spec) -> Spec:
    """Its options then make the same model again, although the defaults have changed."""
    likelihood = _LIKELIHOODS.get(spec.model, "normal")
    options, facts = dict(spec.options), dict(spec.facts)
    if spec.priors and likelihood != "baseline risk":  # An edited script has no priors or options.
        options["unit"] = spec.unit
    if spec.priors and likelihood == "normal":
        options["likelihood"] = "normal"
    if "data_ipd" in options:
        options["formula"] = f"`{options['data_ipd'].columns[0]}` {facts['cohort_formula']}"
    spec = replace(spec, likelihood=likelihood, options=options, facts=facts)
    if spec.name_of(Role.IS_BIASED):
        rule = options.get("anchors", "quartile")
        kind = "parametric" if spec.model == "bcmeta" else "mixture"
        spec = replace(spec, biases=(kind,), anchor_rule=rule if isinstance(rule, str) else "given")
    if spec.name_of(Role.GROUP_MEAN):
        facts["subgroup_column"] = options.get("design", "design")
        spec = replace(spec, subgroups=spec.studies.table["design"].to_dict())
    return spec
