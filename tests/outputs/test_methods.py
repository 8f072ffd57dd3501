"""The methods paragraph names everything that changes a result."""

import re
from dataclasses import replace
from inspect import signature

import numpy as np
import pytest
from cases import PATIENTS

import jarbes_py as jb
from jarbes_py.calls import build_model
from jarbes_py.models import MODELS, options_of
from jarbes_py.probability import priors
from jarbes_py.spec import Run
from jarbes_py.summary.methods import in_words, methods

RUN = Run("", "fast", 7, 4, 1200, 100, 200, 1, {"jarbes_py": "1.2", "JAGS": "4.3"})
TRIALS = (
    jb.load_dataset("magnesium")[
        ["study", "events_treat", "n_treat", "events_control", "n_control"]
    ]
    .head(12)
    .assign(design=["RCT", "cohort"] * 6, site=list("xyz") * 4, dose=np.arange(12.0))
    .assign(blinding=["low", "high", "high", "unclear"] * 3, centre=np.arange(12) // 2)
)
TRIALS.attrs = {}
# For each option that is not a prior: another value, and the words that must then appear.
CHANGES = {
    "formula": ("~ dose + site", "dose, site[y] and site[z]", "“x” for site"),
    "bias_formula": ("~ dose", "being biased depended on dose"),
    "subgroups": ("site", "subgroup (column site)", "x, y and z"),
    "design": ("site", "column site", "x, y and z"),
    "cluster": ("centre", "12 effects from 6 studies", "column centre"),
    "sampling_correlation": (0.37, "correlation of 0.37"),
    "likelihood": ("normal", "normal likelihood", "added 0.5"),
    "ratings": ("blinding", "column blinding", "low in 3"),
    "bias": ("selection", "not for p-hacking, small-study effects or"),
    "cuts": ([2.5, 1.1], "2.5 and 1.1"),
    "direction": ("positive", "move effects upwards."),
    "anchors": ("extremes", "to be biased", "takes the ends"),
    "power": (2, "the squared standard error"),
    "firm": (False, "half-normal with scale 1.5"),
    "unit": (0.37,),
    "K": (17, "17 clusters"),
    "nu": (0.37, "fixed at 0.37"),
    "nu_estimate": (True, "gamma with shape"),
    "link": ("probit", "probit scale"),
    "re": ("sm", "t distribution"),
    "split_w": (True, "a weight each"),
    "df": (8, "fixed at 0.125"),
    "df_estimate": (True, "degrees of freedom, uniform"),
    "df_lower": (5, "to 0.2"),
    "df_upper": (10, "from 0.1"),
    "data_ipd": (PATIENTS.head(37), "37 patients"),
    "unrelated": (True, "unrelated"),
}
# What an option needs in order to have any effect.
NEEDS = {
    **dict.fromkeys(["prior_gamma", "prior_tau_gamma"], {"formula": "~ dose"}),
    **dict.fromkeys(["split_w", "df", "df_estimate"], {"re": "sm"}),
    **dict.fromkeys(["df_lower", "df_upper"], {"re": "sm", "df_estimate": True}),
    "sampling_correlation": {"cluster": "centre", "likelihood": "normal"},
    "prior_nu": {"nu_estimate": True},
}


def paragraph(spec, run=RUN):
    return str(methods(spec, run))


def spec_of(model, options):
    if "data_ipd" in options_of(model):
        options = {"data_ipd": PATIENTS, "formula": "ill ~ male + age"} | options
    if model == "dpmetareg":
        options = {"formula": "~ dose"} | options
    return build_model(model, "amlodipine" if model == "armmeta" else TRIALS, **options).spec


@pytest.mark.parametrize("model", MODELS)
def test_every_option_of_a_model_appears(model):
    plain = spec_of(model, {})
    for option in sorted(options_of(model)):
        needs = NEEDS.get(option, {})
        before = spec_of(model, needs) if needs else plain
        if option.startswith("prior_"):
            name = option.removeprefix("prior_").replace("omega", "ratio_1")
            prior = next(x for key, x in before.priors.items() if key.split()[0] == name)
            value = replace(prior, **{list(prior.arguments)[-1]: 37.3})
            expected = ["37.3"]
        elif option == "formula" and "data_ipd" in options_of(model):
            value, expected = "ill ~ age", ["risk to age,"]
        else:
            value, *expected = CHANGES[option]
        text = paragraph(spec_of(model, needs | {option: value}))
        assert text != paragraph(before) and "Other settings" not in text, option
        assert not re.search(r"for (\w*_\w*|\w{1,5}), ", text), "a prior's subject is a bare name"
        assert [words for words in expected if words not in text] == [], option


@pytest.mark.parametrize(
    "change",
    [{"chains": 3}, {"iterations": 999}, {"adapt": 9}, {"burnin": 9}, {"thin": 9}, {"seed": 9}]
    + [{"style": "textbook"}, {"engine": "Stan"}],
)
def test_every_setting_of_the_sampler_appears(change):
    spec = spec_of("metarandom", {})
    assert paragraph(spec, replace(RUN, **change)) != paragraph(spec)


def test_exclusions_and_the_regression_appear(shared):
    with pytest.warns(jb.InputWarning):
        model = build_model(
            "metarandom", shared / "data/reviews/linde2005.csv", formula="~ baseline", measure="RR"
        )
    text = paragraph(model.spec)
    assert "the mean depended on baseline" in text and "risk ratio" in text
    assert model.spec.studies.left_out and all(x in text for x in model.spec.studies.left_out)
    assert "credible intervals" in text and "confidence interval" in text
    assert "jarbes_py 1.2 and JAGS 4.3 [" in text and "Plummer M (2003)" in text


def test_priors_are_unambiguous():
    assert in_words(jb.Normal(0, 1e6)) == "normal with mean 0 and standard deviation 1,000,000"
    for family in (*priors.LOCATIONS, *priors.SCALES, priors.Gamma, priors.Beta):
        values = [0.125, 0.375, 0.625][: len(signature(family).parameters)]
        assert all(str(value) in in_words(family(*values)) for value in values)
