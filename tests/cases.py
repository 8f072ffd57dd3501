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
    "hmr": ("hmr", "bcg", {"data_ipd": PATIENTS, "re": "sm", "link": "cloglog"}),
    "bchmr": ("bchmr", "bcg", {"data_ipd": PATIENTS}),
    "armmeta": ("armmeta", "amlodipine", {}),
}


def model_of(case, **more):
    name, data, options = CASES[case]
    return build_model(name, data, **options | more)
