"""A call copied from R's help pages, with every default spelled out, defines a model."""

import pytest
from cases import PATIENTS, STUDIES

import jarbes_py as jb

RUN = "nr.chains=2, nr.iterations=10000, nr.adapt=1000, nr.burnin=1000, nr.thin=1, parallel=None"
TAU = "scale.sigma.between=0.5, df.scale.between=1"
MU_0 = f"mean.mu.0=0, sd.mu.0=10, {TAU}"
BIAS = "B.lower=0, B.upper=10, a.0=1, a.1=1"
DP = f"{MU_0}, alpha.0=0.03, alpha.1=10, K=30"
RISK = (
    "two.by.two=True, re='normal', mean.mu.1=0, mean.mu.2=0, sd.mu.1=1, sd.mu.2=1, "
    "sigma.1.upper=5, sigma.2.upper=5, mean.Fisher.rho=0, sd.Fisher.rho=0.7071"
)
TAILS = "link='logit', df=4, df.estimate=False, df.lower=3, df.upper=20, split.w=False"
COHORT = (
    "dataIPD=PATIENTS, formula='ill ~ male + age', mean.mu.phi=0, sd.mu.phi=1, sigma.beta.upper=5"
)
CALLS = {
    "bmeta": f"mean.mu=0, sd.mu=10, {TAU}, be.quiet=False",
    "b3lmeta": f"{MU_0}, scale.sigma.within=0.5, df.scale.within=1",
    "bcmeta": f"mean.mu=0, sd.mu=10, {TAU}, {BIAS}, nu=0.5, nu.estimate=False, b.0=1, b.1=2",
    "bcmixmeta": f"x=None, {DP}, {BIAS}, scale.sigma.beta=0.5, df.scale.beta=1, "
    "bilateral.bias=False",
    "bcbnp": f"formula='~1', mean.mu.theta=0, sd.mu.theta=10, {TAU}, mean.mu.k=0, sd.mu.k=10, "
    "g.0=0.5, g.1=0.5, a.0=0.5, a.1=1, alpha.0=0.5, alpha.1=2, K=10",
    "bcdpmeta": f"{DP}, {BIAS}",
    "dpmeta": DP,
    "dpmmeta": DP,
    "dpmetareg": f"x='dose', {DP}",
    "metarisk": f"{RISK}, {TAILS}",
    "hmr": f"{RISK}, {TAILS}, {COHORT}",
    "bchmr": f"{RISK}, {COHORT}",
}


def called(name, **changes):
    pairs = (pair.split("=") for pair in f"{CALLS[name]}, {RUN}".split(", "))
    given = {key: eval(value, {"PATIENTS": PATIENTS}) for key, value in pairs} | changes
    return getattr(jb, name)("bcg" if "re" in given else STUDIES, sample=False, **given)


@pytest.mark.parametrize("name", CALLS)
def test_rs_defaults_can_be_spelled_out(name):
    model = called(name, parallel="jags.parallel")
    assert model.settings.nr_chains == 2 and (model.spec.design is None or name == "dpmetareg")
    assert {jb.Normal(0, 10), jb.Uniform(0, 5)} & set(model.priors.values())


def test_idle_defaults_do_not_stand_in_the_way_of_a_change():
    assert called("bcmeta", **{"nu.estimate": True, "b.1": 3}).priors["nu"] == jb.Gamma(1, 3)
    estimated = called("metarisk", **{"re": "sm", "df.estimate": True})
    assert "df" in [parameter.name for parameter in estimated.spec.parameters]


def test_values_that_would_be_ignored_are_refused():
    with pytest.raises(jb.InputError, match="Use hmr"):
        called("bchmr", re="sm")
    with pytest.raises(jb.InputError, match="re='sm'"):
        called("metarisk", df=7)
