# Written by docs/generate.py. Change the models' own signatures instead.
from collections.abc import Sequence
from typing import Any, Literal, overload

from jarbes_py.probability.priors import Prior
from jarbes_py.results import Fit, Model
from jarbes_py.studies import Source

@overload
def meta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    bias: str | Sequence[str] | dict[str, float] = "any",
    direction: str = "auto",
    ratings: str | bool | None = None,
    firm: bool | None = None,
    cuts: str | Sequence[float] | None = None,
    power: int | None = None,
    formula: str | Sequence[str] | None = None,
    subgroups: str | bool | None = None,
    likelihood: str = "auto",
    cluster: str | bool | None = None,
    sampling_correlation: float = 0.0,
    unit: float | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_gamma: Prior | str | None = None,
    prior_p_bias: Prior | str | None = None,
    prior_B: Prior | str | None = None,
    prior_tau_beta: Prior | str | None = None,
    prior_small_study_slope: Prior | str | None = None,
    prior_omega: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    scale_sigma_beta: float | None = None,
    df_scale_beta: float | None = None,
    B_lower: float | None = None,
    B_upper: float | None = None,
    a_0: float | None = None,
    a_1: float | None = None,
    x: str | list[str] | None = None,
    bilateral_bias: bool | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-analysis that weighs the kinds of bias, and averages the pooled effect over them.

    The kinds are: none; some studies standing apart; selective publication; p-hacking; a
    small-study effect; and, with ratings, bias in the studies rated at risk. `fit.mechanisms()`
    gives the probability of each, and the pooled effect under it.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.meta("magnesium", seed=1)
    >>> table = fit.mechanisms(back_transform=True)
    """

@overload
def meta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def metarandom(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    formula: str | Sequence[str] | None = None,
    subgroups: str | bool | None = None,
    likelihood: str = "auto",
    cluster: str | bool | None = None,
    sampling_correlation: float = 0.0,
    unit: float | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_gamma: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    x: str | list[str] | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Random-effects meta-analysis, with no correction for bias.

    Each study estimates its own true effect theta, and the true effects are normal with mean mu
    and SD tau. Works from one study.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.metarandom("bcg", formula="~ latitude", seed=1)
    """

@overload
def metarandom(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def bcmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    direction: str = "auto",
    anchors: str | dict[str, bool] = "quartile",
    ratings: str | bool | None = None,
    formula: str | Sequence[str] | None = None,
    subgroups: str | bool | None = None,
    likelihood: str = "auto",
    cluster: str | bool | None = None,
    sampling_correlation: float = 0.0,
    unit: float | None = None,
    nu: float | None = None,
    nu_estimate: bool = False,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_p_bias: Prior | str | None = None,
    prior_B: Prior | str | None = None,
    prior_nu: Prior | str | None = None,
    prior_gamma: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    B_lower: float | None = None,
    B_upper: float | None = None,
    a_0: float | None = None,
    a_1: float | None = None,
    b_0: float | None = None,
    b_1: float | None = None,
    x: str | list[str] | None = None,
    bilateral_bias: bool | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Bias-corrected meta-analysis, with one heavy-tailed class of biased studies (Verde 2021).

    A share p_bias of the studies is shifted by a mean bias B, and varies more than the rest.
    mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"` reproduces
    R's jarbes and the paper's figures; the default does not assume that any study is biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcmeta("covid_hypertension", seed=1)
    """

@overload
def bcmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def bcmixmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    direction: str = "auto",
    anchors: str | dict[str, bool] = "quartile",
    ratings: str | bool | None = None,
    formula: str | Sequence[str] | None = None,
    bias_formula: str | Sequence[str] | None = None,
    subgroups: str | bool | None = None,
    likelihood: str = "auto",
    cluster: str | bool | None = None,
    sampling_correlation: float = 0.0,
    unit: float | None = None,
    K: int | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_p_bias: Prior | str | None = None,
    prior_B: Prior | str | None = None,
    prior_tau_beta: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    prior_gamma: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    scale_sigma_beta: float | None = None,
    df_scale_beta: float | None = None,
    B_lower: float | None = None,
    B_upper: float | None = None,
    a_0: float | None = None,
    a_1: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    x: str | list[str] | None = None,
    bilateral_bias: bool | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Bias-corrected meta-analysis, with biases that cluster (Verde and Rosner 2025).

    A share p_bias of the studies is biased, and their biases follow a Dirichlet process around a
    mean bias B. mu is the pooled effect without that bias. Needs 5 studies. `anchors="extremes"`
    reproduces R's jarbes and the paper's figures; the default does not assume that any study is
    biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcmixmeta("covid_hypertension", anchors="extremes", seed=1)
    """

@overload
def bcmixmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def bcbnp(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    direction: str = "auto",
    anchors: str | dict[str, bool] = "quartile",
    ratings: str | bool | None = None,
    formula: str | Sequence[str] | None = None,
    bias_formula: str | Sequence[str] | None = None,
    subgroups: str | bool | None = None,
    likelihood: str = "auto",
    cluster: str | bool | None = None,
    sampling_correlation: float = 0.0,
    unit: float | None = None,
    K: int | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_p_bias: Prior | str | None = None,
    prior_b: Prior | str | None = None,
    prior_sigma_bias: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    prior_gamma: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    a_0: float | None = None,
    a_1: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    mean_mu_k: float | None = None,
    sd_mu_k: float | None = None,
    g_0: float | None = None,
    g_1: float | None = None,
    x: str | list[str] | None = None,
    bilateral_bias: bool | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Bias-corrected meta-regression, with biases that vary within clusters.

    As bcmixmeta, but each cluster of biased studies has its own mean and SD of bias, with no
    common mean B. Needs 5 studies. `anchors="extremes"` assumes the most extreme study biased.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcbnp("covid_hypertension", bias_formula="~ log(n)", seed=1)
    """

@overload
def bcbnp(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def bcdpmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    direction: str = "auto",
    anchors: str | dict[str, bool] = "quartile",
    ratings: str | bool | None = None,
    likelihood: str = "auto",
    unit: float | None = None,
    K: int | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_p_bias: Prior | str | None = None,
    prior_B: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    B_lower: float | None = None,
    B_upper: float | None = None,
    a_0: float | None = None,
    a_1: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    bilateral_bias: bool | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Bias-corrected meta-analysis, in which both unbiased and biased effects cluster.

    Studies in a cluster share one effect. Clusters are N(mu, tau^2) if unbiased, and
    N(mu + B, tau^2) if biased. Needs 5 studies. `anchors="extremes"` reproduces R's jarbes.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.bcdpmeta("covid_hypertension", seed=1)
    """

@overload
def bcdpmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def b3lmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    design: str = "design",
    likelihood: str = "auto",
    unit: float | None = None,
    prior_mu: Prior | str | None = None,
    prior_tau_between: Prior | str | None = None,
    prior_tau_within: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    scale_sigma_within: float | None = None,
    df_scale_within: float | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Three-level meta-analysis of studies of different designs.

    True effects vary around the mean of their design, and those means vary around mu.
    Needs a column `design` with at least two designs.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.b3lmeta("bcg", design="allocation", seed=1)
    """

@overload
def b3lmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def dpmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    likelihood: str = "auto",
    unit: float | None = None,
    K: int | None = None,
    prior_mu_base: Prior | str | None = None,
    prior_tau_base: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-analysis in which studies fall into clusters that share one effect.

    The clusters' effects are N(mu_base, tau_base^2). mu and tau are the mean and SD of the
    resulting distribution of effects. Needs 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.dpmeta("bcg", seed=1)
    """

@overload
def dpmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def dpmmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    likelihood: str = "auto",
    unit: float | None = None,
    K: int | None = None,
    prior_mu_base: Prior | str | None = None,
    prior_tau_base: Prior | str | None = None,
    prior_sigma: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-analysis in which true effects follow a mixture of normals, of any shape.

    As dpmeta, but effects also vary within a cluster, each with its own SD. Needs 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.dpmmeta("bcg", seed=1)
    """

@overload
def dpmmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def dpmetareg(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    formula: str | Sequence[str] | None = None,
    likelihood: str = "auto",
    unit: float | None = None,
    K: int | None = None,
    prior_mu_base: Prior | str | None = None,
    prior_tau_base: Prior | str | None = None,
    prior_sigma: Prior | str | None = None,
    prior_tau_gamma: Prior | str | None = None,
    prior_alpha: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu: float | None = None,
    sd_mu: float | None = None,
    mean_mu_0: float | None = None,
    sd_mu_0: float | None = None,
    mean_mu_theta: float | None = None,
    sd_mu_theta: float | None = None,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    alpha_0: float | None = None,
    alpha_1: float | None = None,
    x: str | list[str] | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-regression in which each cluster of studies has its own intercept and slopes.

    mu and gamma are their averages over the clusters. Needs a formula and 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.dpmetareg("bcg", formula="~ latitude", seed=1)
    """

@overload
def dpmetareg(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def metarisk(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    link: str = "logit",
    re: str = "normal",
    split_w: bool = False,
    df: float | None = None,
    df_estimate: bool = False,
    df_lower: float | None = None,
    df_upper: float | None = None,
    prior_mu_1: Prior | str | None = None,
    prior_mu_2: Prior | str | None = None,
    prior_sigma_1: Prior | str | None = None,
    prior_sigma_2: Prior | str | None = None,
    prior_z: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu_1: float | None = None,
    sd_mu_1: float | None = None,
    mean_mu_2: float | None = None,
    sd_mu_2: float | None = None,
    mean_Fisher_rho: float | None = None,
    sd_Fisher_rho: float | None = None,
    sigma_1_upper: float | None = None,
    sigma_2_upper: float | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    two_by_two: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-analysis of 2x2 counts in which the effect depends on the risk of the controls.

    The effect at baseline x is intercept + slope x, on the scale of the link. mu is the log odds
    ratio at the mean baseline. Needs 3 studies.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.metarisk("bcg", seed=1)
    """

@overload
def metarisk(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def hmr(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    data_ipd: Any = None,
    formula: str | None = None,
    link: str = "logit",
    re: str = "normal",
    split_w: bool = False,
    df: float | None = None,
    df_estimate: bool = False,
    df_lower: float | None = None,
    df_upper: float | None = None,
    prior_mu_1: Prior | str | None = None,
    prior_mu_2: Prior | str | None = None,
    prior_sigma_1: Prior | str | None = None,
    prior_sigma_2: Prior | str | None = None,
    prior_z: Prior | str | None = None,
    prior_mu_phi: Prior | str | None = None,
    prior_sigma_beta: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu_1: float | None = None,
    sd_mu_1: float | None = None,
    mean_mu_2: float | None = None,
    sd_mu_2: float | None = None,
    mean_mu_phi: float | None = None,
    sd_mu_phi: float | None = None,
    mean_Fisher_rho: float | None = None,
    sd_Fisher_rho: float | None = None,
    sigma_1_upper: float | None = None,
    sigma_2_upper: float | None = None,
    sigma_beta_upper: float | None = None,
    dataIPD: object | None = None,
    x: str | list[str] | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    two_by_two: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Trials and an untreated cohort together, to estimate the effect in subgroups of patients.

    The trials link effect to baseline risk, as in metarisk. The cohort links baseline risk to
    risk factors. `fit.effect(subgroup)` joins the two.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> import pandas as pd
    >>> cohort = {"ill": [0, 0, 1, 0, 1, 1] * 20, "male": [0, 0, 0, 1, 1, 1] * 20}
    >>> fit = jb.hmr("bcg", data_ipd=pd.DataFrame(cohort), formula="ill ~ male", seed=1)
    """

@overload
def hmr(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def bchmr(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    data_ipd: Any = None,
    formula: str | None = None,
    prior_mu_1: Prior | str | None = None,
    prior_mu_2: Prior | str | None = None,
    prior_sigma_1: Prior | str | None = None,
    prior_sigma_2: Prior | str | None = None,
    prior_z: Prior | str | None = None,
    prior_mu_phi: Prior | str | None = None,
    prior_sigma_beta: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    mean_mu_1: float | None = None,
    sd_mu_1: float | None = None,
    mean_mu_2: float | None = None,
    sd_mu_2: float | None = None,
    mean_mu_phi: float | None = None,
    sd_mu_phi: float | None = None,
    mean_Fisher_rho: float | None = None,
    sd_Fisher_rho: float | None = None,
    sigma_1_upper: float | None = None,
    sigma_2_upper: float | None = None,
    sigma_beta_upper: float | None = None,
    dataIPD: object | None = None,
    x: str | list[str] | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    re: str | None = None,
    two_by_two: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """hmr with the logit link and normal random effects.

    `fit.effect(subgroup)` gives the effect in a subgroup, corrected for the cohort's bias mu_phi.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> import pandas as pd
    >>> cohort = {"ill": [0, 0, 1, 0, 1, 1] * 20, "male": [0, 0, 0, 1, 1, 1] * 20}
    >>> fit = jb.bchmr("bcg", data_ipd=pd.DataFrame(cohort), formula="ill ~ male", seed=1)
    """

@overload
def bchmr(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...
@overload
def armmeta(
    data: Source,
    *,
    measure: str | None = None,
    columns: dict[str, str] | None = None,
    outcome: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    unrelated: bool = False,
    unit: float | None = None,
    prior_mu_treat: Prior | str | None = None,
    prior_mu_control: Prior | str | None = None,
    prior_tau: Prior | str | None = None,
    prior_sigma: Prior | str | None = None,
    seed: int | None = None,
    style: str = "fast",
    nr_chains: int = 4,
    nr_iterations: int | None = None,
    nr_burnin: int | None = None,
    nr_adapt: int | None = None,
    nr_thin: int = 1,
    cores: int | None = None,
    backend: str = "auto",
    progress: bool = True,
    scale_sigma_between: float | None = None,
    df_scale_between: float | None = None,
    parallel: str | None = None,
    be_quiet: bool | None = None,
    sample: Literal[True] = True,
) -> Fit:
    """Meta-analysis of each arm's mean and variance, with their exact likelihood.

    The arms' true means vary between studies with SD tau, independently of each other. mu is the
    mean of the treated less that of the controls.

    Examples
    --------
    >>> import jarbes_py as jb
    >>> fit = jb.armmeta("amlodipine", seed=1)
    """

@overload
def armmeta(data: Source, *, sample: Literal[False], **options: Any) -> Model: ...

bmeta = metarandom
