"""The fast scripts for true effects that follow designs or a Dirichlet process."""

import numpy as np

from jarbes_py.bugs.transforms import Transform, carrier
from jarbes_py.models.biases.two_processes import CLASSES, TwoProcesses
from jarbes_py.models.composition import Composition
from jarbes_py.models.effects.designs import DesignEffects
from jarbes_py.models.effects.dirichlet import DirichletEffects
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.fast.biases import bias_frame
from jarbes_py.models.fast.frame import Frame
from jarbes_py.models.fast.transforms import Atoms, Hundredth, Latent, Logit
from jarbes_py.models.process import covering_points


def for_designs(effects: DesignEffects, model: Composition) -> Accelerator | None:
    between, count = effects.priors["tau_between"], len(effects.coords["design"])
    frame = Frame(model, (between.quantile(0.9),))  # Few designs leave mu that loose.
    transforms = frame.mean_transforms()
    transforms += [frame.spread("tau_between"), frame.spread("tau_within", count)]
    if frame.kernels:
        data = {"design": frame.by_point(effects.design) + 1}
        transforms.append(Latent("mu_design"))
        return None if between.is_zero else frame.accelerator("design_counts", transforms, data)
    order, last = effects.design.argsort(kind="stable"), np.bincount(effects.design).cumsum()
    y, se = model.marginal.likelihood.y[order], model.marginal.likelihood.se[order]
    data = {"y_sorted": y, "se_sorted": se, "design_zero": np.zeros(count)}
    data |= {"first": np.r_[0, last[:-1]] + 1, "last": last}
    return frame.accelerator("designs", transforms, data)


def for_dirichlet(effects: DirichletEffects, model: Composition) -> Accelerator | None:
    frame, priors, size = Frame(model), effects.priors, effects.process.size
    direct = _direct_atoms(model, size, "tau_base") if effects.is_sharp else 0
    if direct is None:
        return None
    step = frame.step
    transforms: list[Transform] = [
        Atoms(
            "a", priors["mu_base"], size, base="mu_base", sd="tau_base", step=step, direct=direct
        ),
        frame.spread("tau_base"),
        Hundredth("stick", size=size - 1),
        carrier("alpha", priors["alpha"]),
    ]
    if "sigma" in priors:
        transforms.append(frame.spread("sigma", size))
    for j, name in enumerate(effects.slopes):
        base, prior = f"slope_base_{j + 1}", priors["gamma_base"]
        transforms.append(
            Atoms(name, prior, size, base=base, sd="tau_gamma", sd_index=j, step=step)
        )
    if effects.slopes:
        transforms.append(frame.spread("tau_gamma", len(effects.slopes)))
    return frame.accelerator("dirichlet", transforms, {"X": frame.by_point(effects.x)})


def for_two_processes(bias: TwoProcesses, model: Composition) -> Accelerator | None:
    frame, priors, size = bias_frame(model), model.declared.priors, bias.process.size
    direct = _direct_atoms(model, size, "tau")
    if direct is None:
        return None
    step, direct = frame.step, direct // 4  # The unbiased class holds only some of the clusters.
    transforms = [
        Atoms("a_unbiased", priors["mu"], size, base="mu", sd="tau", step=step, direct=direct),
        Atoms("a_biased", priors["B"], size, base="B", sd="tau", step=step, shift="mu"),
        *(Hundredth(f"stick_{name}", size=size - 1) for name in CLASSES),
        carrier("alpha", priors["alpha"], 2),
        frame.spread("tau"),
        Logit("p_bias", priors["p_bias"]),
    ]
    return frame.accelerator("two_processes", transforms, {"allowed": bias.allowed})


def _direct_atoms(model: Composition, size: int, base_sd: str) -> int | None:
    """How many clusters with no spread of their own to sample directly.

    None where precise studies disagree so much that their densities would underflow when summed.
    """
    y, se = model.likelihood.y, model.likelihood.se
    if model.declared.priors[base_sd].is_zero or len(covering_points(y, 5 * se)) > size // 2:
        return None
    # Which atoms are in use varies, so more are sampled directly than the data need.
    needed = len(covering_points(y, 2 * se))
    return min(2 * needed - 1, size - 1) if needed > 1 else 0
