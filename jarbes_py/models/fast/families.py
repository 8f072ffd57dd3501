"""The fast scripts for baseline risk, and for arm means."""

import numpy as np

from jarbes_py.bugs.transforms import Point, Transform, carrier
from jarbes_py.models.families.arm_means import ARMS, ArmMeans
from jarbes_py.models.families.baseline_risk import BaselineRisk
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.fast.transforms import Latent, Scaled, spread, stride


def for_baseline_risk(model: BaselineRisk) -> Accelerator:
    names, n = ["t1", "treated", *model.tails.precisions], len(model.studies.table)
    if model.cohort:
        names += ["level", "effect", *["lambda_cohort"] * bool(model.tails.weights)]
    transforms = [carrier(name, prior) for name, prior in model.declared.priors.items()]

    def place(point: Point, rng: np.random.Generator) -> Point:
        return point | {"treated": point["t1"] + point["t2"], "level": point.get("t1_cohort")}

    data = {"t1_zero": np.zeros(n), "treated_zero": np.zeros(n)}
    return Accelerator("baseline_risk", [*transforms, *map(Latent, names)], data, place=place)


def for_arm_means(model: ArmMeans) -> Accelerator | None:
    if model.unrelated:
        return None
    priors, table = model.declared.priors, model.studies.table
    y, se = table[["TE", "seTE"]].to_numpy(float).T
    step = stride(y, se, model.unit / 4, [priors["tau"]])
    transforms: list[Transform] = [Scaled(f"mu_{x}", priors[f"mu_{x}"], step=step) for x in ARMS]
    transforms += [
        spread("sigma", priors["sigma"], model.unit, len(table)),
        spread("tau", priors["tau"], model.unit),
    ]
    return Accelerator("arm_means", transforms)
