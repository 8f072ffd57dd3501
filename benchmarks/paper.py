"""Our results beside those of Verde and Rosner (2025), section 4: python benchmarks/paper.py"""

import json

import numpy as np
from timing import SHARED, header, row

import jarbes_py as jb

INFORMATIVE = {"covid_hypertension": jb.Beta(8.6, 1.97), "stemcells": jb.Beta(1.51, 1.17)}

printed = json.loads((SHARED / "reference" / "paper.json").read_text())
header("Data", "Model", "Paper", "jarbes_py")
for data, share in INFORMATIVE.items():
    for setting, figures in printed[data].items():
        model, _, informative = setting.partition("_")
        options = {} if model == "metarandom" else {"anchors": "extremes"}
        if informative:
            options |= {"prior_p_bias": share, "prior_B": jb.Uniform(0, 15)}
        options["unit"] = 1
        fit = getattr(jb, model)(
            SHARED / "data" / f"{data}.csv", seed=1, nr_iterations=10_000, **options
        )
        draws = np.exp(fit.draws["mu"]) if "OR" in figures else fit.draws["mu"]
        both = (
            figures.get("OR") or figures["mu"],
            [draws.mean(), *np.quantile(draws, [0.025, 0.975])],
        )
        name = "COVID, odds ratio" if "OR" in figures else "Stem cells, mean difference"
        row(
            name,
            setting.replace("_", ", "),
            *("{:.2f} ({:.2f} to {:.2f})".format(*x) for x in both),
        )
