"""One small case for each model and each option that changes its script."""

import numpy as np
import pandas as pd

import jarbes_py as jb
from jarbes_py.calls import build_model

STUDIES = jb.simulate(10, 0.2, seed=1).assign(
    design=["RCT", "cohort", "case series"] * 3 + ["RCT"], dose=np.linspace(10, 55, 10)
)
GRAMS = STUDIES.assign(TE=-100 * STUDIES["TE"], seTE=100 * STUDIES["seTE"])
CROWDED = jb.simulate(110, 0.35, seed=1)
_rng = np.random.default_rng(1)
PATIENTS = pd.DataFrame(
    {
        "ill": _rng.binomial(1, 0.3, 40),
        "male": _rng.binomial(1, 0.5, 40),
        "age": _rng.normal(50, 9, 40),
    }
)
TRIALS = jb.load_dataset("magnesium").drop(columns=["TE", "seTE"]).iloc[[0, 1, 2, 3, 5, 7, 9, 11]]
TRIALS = TRIALS.assign(dose=[1, 1, 2, 2, 3, 3, 3, 5], centre=list("aabbccde"), arm=list("xy") * 4)
TRIALS.loc[TRIALS.index[3], ["events_treat", "events_control"]] = 0
TRIALS.attrs = {}
RATES = TRIALS.rename(columns={"n_treat": "time_treat", "n_control": "time_control"})
SHARES = TRIALS[["study", "events_treat", "n_treat"]].set_axis(["study", "events", "n"], axis=1)
COUNTS = ["events_treat", "n_treat", "events_control", "n_control"]
LARGE = TRIALS.assign(**{x: TRIALS[x] * np.array([1, 200, 1, 1, 1, 1, 1, 200]) for x in COUNTS})
HUGE = TRIALS.assign(**{x: (TRIALS[x] + 1) * 10**5 for x in COUNTS})
NESTED = STUDIES.assign(
    lab=list("aaabbcdeef"), rob=["low"] * 3 + ["high", "some concerns"] * 3 + ["low"]
)
UP = {"direction": "positive"}

# By id: the model, its data and its options.
CASES = {
    "metarandom": ("metarandom", STUDIES, {}),
    "metarandom-covariates": ("metarandom", GRAMS, {"formula": "~ dose + design"}),
    "metarandom-common": ("metarandom", STUDIES, {"prior_tau": jb.Fixed(0)}),
    "bcmeta": ("bcmeta", STUDIES, {}),
    "bcmeta-extremes": (
        "bcmeta",
        GRAMS,
        {"anchors": "extremes", "nu_estimate": True, "formula": "~ dose"},
    ),
    "bcmixmeta": ("bcmixmeta", STUDIES, {}),
    "bcmixmeta-extremes": ("bcmixmeta", GRAMS, {"anchors": "extremes"}),
    "bcmixmeta-both": (
        "bcmixmeta",
        STUDIES,
        {"anchors": "extremes", "direction": "both", "formula": "~ dose", "bias_formula": "~ dose"},
    ),
    "bcmixmeta-crowded": ("bcmixmeta", CROWDED, {}),
    "bcbnp": ("bcbnp", GRAMS, {"anchors": "extremes", "formula": "~ dose"}),
    "bcdpmeta": ("bcdpmeta", STUDIES, {"anchors": "extremes"}),
    "b3lmeta": ("b3lmeta", STUDIES, {}),
    "dpmeta": ("dpmeta", STUDIES, {}),
    "dpmmeta": ("dpmmeta", GRAMS, {}),
    "dpmetareg": ("dpmetareg", STUDIES, {"formula": "~ dose"}),
    "metarisk": ("metarisk", "bcg", {}),
    "metarisk-heavy": (
        "metarisk",
        "bcg",
        {"re": "sm", "link": "probit", "split_w": True, "df_estimate": True},
    ),
    "hmr": (
        "hmr",
        "bcg",
        {"data_ipd": PATIENTS, "formula": "ill ~ .", "re": "sm", "link": "cloglog"},
    ),
    "bchmr": ("bchmr", "bcg", {"data_ipd": PATIENTS, "formula": "ill ~ ."}),
    "armmeta": ("armmeta", "amlodipine", {}),
    "armmeta-unrelated": ("armmeta", "amlodipine", {"unrelated": True}),
    "odds": ("metarandom", TRIALS, {}),
    "risks": ("bcmixmeta", TRIALS, {"measure": "RR", "anchors": "extremes"}),
    "differences": ("metarandom", TRIALS, {"measure": "RD", "subgroups": "arm"}),
    "rates": ("bcmeta", RATES, {"formula": "~ dose", "nu": 1}),
    "large-trials": ("bcmeta", LARGE, {}),
    "huge-trials": (
        "metarandom",
        HUGE,
        {"measure": "RR", "cluster": "centre", "formula": "~ dose"},
    ),
    "odds-bcmeta": ("bcmeta", pd.concat([TRIALS] * 3), {"nu_estimate": True, "cluster": False}),
    "proportions": ("dpmmeta", SHARES, {"measure": "PLO"}),
    "designs-counts": ("b3lmeta", TRIALS, {"design": "arm"}),
    "nested": (
        "metarandom",
        NESTED,
        {"cluster": "lab", "sampling_correlation": 0.5, "formula": "~ dose"},
    ),
    "nested-bcmeta": ("bcmeta", NESTED, {"cluster": "lab", "ratings": "rob"}),
    "nested-counts": ("bcmixmeta", TRIALS, {"cluster": "centre"}),
    "nested-counts-subgroups": ("bcmeta", TRIALS, {"cluster": "centre", "subgroups": "arm"}),
    "selection": ("meta", STUDIES, UP | {"bias": "selection"}),
    "selection-counts": (
        "meta",
        TRIALS,
        {"bias": "selection", "direction": "negative", "cluster": "centre", "formula": "~ dose"},
    ),
    "hacking": ("meta", STUDIES, UP | {"bias": "hacking"}),
    "hacking-counts": ("meta", TRIALS, {"bias": "hacking", "direction": "negative"}),
    "small-study": ("meta", TRIALS, {"bias": "small_study", "direction": "negative", "power": 2}),
    "rated": ("meta", NESTED, UP | {"bias": "rated", "ratings": "rob", "cluster": "lab"}),
    "scattered": ("meta", STUDIES, UP | {"bias": "mixture"}),
}


def model_of(case, **more):
    name, data, options = CASES[case]
    return build_model(name, data, **options | more)
