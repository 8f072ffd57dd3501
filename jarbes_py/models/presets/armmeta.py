"""The arm-level model of a continuous outcome."""

from typing import Annotated

from jarbes_py.models import options
from jarbes_py.models.families.arm_means import ArmMeans, arm_means
from jarbes_py.models.structure import require_measure
from jarbes_py.studies import Studies


def armmeta(
    studies: Annotated[Studies, "arms"],
    *,
    unrelated: Annotated[bool, "Estimate each study alone, with no pooling."] = False,
    unit: options.Unit = None,
    prior_mu_treat: Annotated[
        options.AnyPrior, "Prior for the mean of the treated. Default: Normal(0, 1e6 u)."
    ] = None,
    prior_mu_control: Annotated[
        options.AnyPrior, "Prior for the mean of the controls. Default: Normal(0, 1e6 u)."
    ] = None,
    prior_tau: options.PriorTau = None,
    prior_sigma: Annotated[
        options.AnyPrior, "Prior for the SD of a study's patients. Default: a wide LogNormal."
    ] = None,
) -> ArmMeans:
    """Meta-analysis of each arm's mean and variance, with their exact likelihood.

    The arms' true means vary between studies with SD tau, independently of each other. mu is the
    mean of the treated less that of the controls.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.armmeta("amlodipine", seed=1)
    """
    require_measure("armmeta", studies, "MD")
    return arm_means(
        studies,
        unrelated,
        unit,
        mu_treat=prior_mu_treat,
        mu_control=prior_mu_control,
        tau=prior_tau,
        sigma=prior_sigma,
    )
