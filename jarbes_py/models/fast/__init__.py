"""Fast scripts for some models. The statistics can be read without this folder."""

from jarbes_py.models.biases.two_processes import TwoProcesses
from jarbes_py.models.composition import Composition
from jarbes_py.models.effects.designs import DesignEffects
from jarbes_py.models.effects.dirichlet import DirichletEffects
from jarbes_py.models.families.arm_means import ArmMeans
from jarbes_py.models.families.baseline_risk import BaselineRisk
from jarbes_py.models.fast import biases, effects, families
from jarbes_py.models.fast.accelerator import Accelerator
from jarbes_py.models.structure import Structure

__all__ = ["Accelerator", "accelerator_for"]


def accelerator_for(model: Structure) -> Accelerator | None:
    """None where the textbook script must serve."""
    match model:
        case BaselineRisk():
            return families.for_baseline_risk(model)
        case ArmMeans():
            return families.for_arm_means(model)
        case Composition() if model.marginal.is_closed:
            if isinstance(model.effects, DesignEffects):
                return effects.for_designs(model.effects, model)
            if isinstance(model.effects, DirichletEffects):
                return effects.for_dirichlet(model.effects, model)
            if isinstance(model.bias, TwoProcesses):
                return effects.for_two_processes(model.bias, model)
            return biases.for_bias(model.bias, model)
    return None
