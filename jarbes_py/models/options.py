"""Options that several models take. The text of each appears in `help()` and `--help`."""

from collections.abc import Sequence
from typing import Annotated, Any

from jarbes_py.probability.priors import Prior

AnyPrior = Prior | str | None
AnyFormula = str | Sequence[str] | None

Formula = Annotated[AnyFormula, "Covariates of the mean, such as '~ log(n) * design'."]
BiasFormula = Annotated[AnyFormula, "Covariates of the chance of bias, such as '~ blinding'."]
Subgroups = Annotated[
    str | bool | None,
    "A column whose groups each get a pooled effect; or True, for a Cochrane export's own.",
]
Likelihood = Annotated[
    str, "'exact' for counts, 'normal', or 'auto': exact wherever the effects came from counts."
]
Cluster = Annotated[
    str | bool | None,
    "The column that says which study a row belongs to. By default, rows that repeat a study's "
    "label are one study. False makes all rows independent.",
]
SamplingCorrelation = Annotated[
    float, "The correlation of the sampling errors of one study's rows."
]
Ratings = Annotated[
    str | bool | None,
    "A column of risk-of-bias judgements; or True, for a Cochrane export's own. Studies at low "
    "risk become the anchors.",
]
Unit = Annotated[
    float | None,
    "The scale u of the default priors: 1 for ratios, SMD and correlations, and otherwise in "
    "proportion to the data. unit=1 gives the priors of R's jarbes.",
]
Direction = Annotated[
    str,
    "Which way bias moves an effect: 'positive', 'negative', or 'auto', away from no effect.",
]
Anchors = Annotated[
    str | dict[str, bool],
    "Which labels are assumed. 'quartile' takes the study a quarter of the way along the "
    "direction of bias as unbiased. 'extremes' takes the first as unbiased and the last as "
    "biased, and reproduces R's jarbes and the paper. Known labels go by study, True if biased.",
]
PriorMu = Annotated[
    AnyPrior,
    "Prior for the pooled effect. Default: Normal(0, 1e6 u), or Normal(0, 2.82) for a ratio of "
    "counts.",
]
PriorTau = Annotated[AnyPrior, "Prior for the between-study SD. Default: HalfCauchy(0.5 u)."]
PriorGamma = Annotated[AnyPrior, "Prior for each coefficient. Default: as vague as mu's."]
PriorPBias = Annotated[AnyPrior, "Prior for the share of biased studies. Default: Beta(0.5, 1)."]
PriorB = Annotated[
    AnyPrior, "Prior for the mean bias. Default: Uniform(-15 u, 15 u), wider if the data need it."
]
PriorAlpha = Annotated[
    AnyPrior, "Prior for the concentration. Default: uniform from 0.5 to a bound that grows with N."
]
Truncation = Annotated[int | None, "The most clusters. Default: 1 + 5 times alpha's upper bound."]
PriorMuBase = Annotated[
    AnyPrior, "Prior for the base distribution's mean. Default: Normal(0, 1e6 u)."
]
PriorTauBase = Annotated[
    AnyPrior, "Prior for the base distribution's SD. Default: HalfCauchy(0.5 u)."
]
PriorSigma = Annotated[AnyPrior, "Prior for the SD within a cluster. Default: HalfCauchy(0.5 u)."]

LinkName = Annotated[str, "'logit', 'cloglog' or 'probit'."]
RandomEffects = Annotated[str, "'normal', or 'sm': a scale mixture, which resists outliers."]
SplitWeights = Annotated[bool, "With re='sm', weigh a study's baseline and effect separately."]
Df = Annotated[float | None, "With re='sm', the degrees of freedom. Default: 4."]
DfEstimate = Annotated[bool, "With re='sm', estimate df, with a uniform prior on 1 / df."]
DfLower = Annotated[float | None, "The least value of an estimated df. Default: 3."]
DfUpper = Annotated[float | None, "The greatest value of an estimated df. Default: 20."]
PriorMu1 = Annotated[AnyPrior, "Prior for the mean baseline. Default: Logistic(0, 1)."]
PriorMu2 = Annotated[AnyPrior, "Prior for the mean effect. Default: Logistic(0, 1)."]
PriorSigma1 = Annotated[AnyPrior, "Prior for the baselines' SD. Default: uniform to 3; in hmr, 5."]
PriorSigma2 = Annotated[AnyPrior, "Prior for the effects' SD. Default: uniform to 3; in hmr, 5."]
PriorZ = Annotated[AnyPrior, "Prior for z, where rho = tanh(z / 2). Default: Normal(0, 0.707)."]
DataIpd = Annotated[Any, "The untreated cohort, one row a patient: a DataFrame or a path."]
IpdFormula = Annotated[
    str | None, "The cohort's outcome and risk factors, such as 'healed ~ age + male'."
]
PriorMuPhi = Annotated[AnyPrior, "Prior for the cohort's bias. Default: Logistic(0, 1)."]
PriorSigmaBeta = Annotated[AnyPrior, "Prior for the risk factors' SD. Default: Uniform(0, 5)."]
