"""Default fits converge on real data."""

import pandas as pd
import pytest

import jarbes_py as jb

pytestmark = pytest.mark.slow
CORE = [jb.metarandom, jb.bcmeta, jb.bcmixmeta]


@pytest.mark.parametrize("model", CORE)
def test_core_models_converge_on_every_table(model, shared):
    paths = [p for p in sorted((shared / "data").glob("*.csv")) if "TE" in pd.read_csv(p)]
    assert len(paths) >= 9
    assert [path.name for path in paths if not model(path, seed=1).converged] == []


@pytest.mark.parametrize("model", CORE)
@pytest.mark.parametrize("data", ["covid_hypertension", "stemcells"])
def test_twenty_seeds_converge(model, data, shared):
    studies = jb.read_studies(shared / "data" / f"{data}.csv")
    assert [seed for seed in range(20) if not model(studies, seed=seed).converged] == []


ACUPUNCTURE = {"columns": {"TE": "hedges_g", "seTE": "std_err"}}


@pytest.mark.parametrize(
    ("model", "data", "options"),
    [
        ("b3lmeta", "ppvipd", {}),
        ("b3lmeta", "macula_rwe", {"design": "therapy"}),
        ("b3lmeta", "longcovid", {"design": "category"}),
        ("bcmeta", "ppvipd", {}),
        ("bcmeta", "macula_rwe", {}),
        ("bcmeta", "longcovid", {}),
        ("metarandom", "longcovid", {"formula": "~ category + log(sample_size)"}),
        ("bcmixmeta", "longcovid", {}),
        ("dpmmeta", "longcovid", {}),
        ("bcmixmeta", "ppvipd", {}),
        ("bcmixmeta", "acupuncture", ACUPUNCTURE),
        ("bcbnp", "acupuncture", ACUPUNCTURE | {"formula": "~ log(sample_size)"}),
        ("bcdpmeta", "ppvipd", {}),
        ("dpmeta", "acupuncture", ACUPUNCTURE),
        ("dpmmeta", "macula_rwe", {}),
        ("dpmetareg", "acupuncture", ACUPUNCTURE | {"formula": "~ log(sample_size)"}),
    ],
)
@pytest.mark.filterwarnings("ignore::jarbes_py.errors.InputWarning")
def test_each_model_converges_on_data_that_suit_it(model, data, options, shared):
    options = options | ({"measure": "RATIO"} if data == "longcovid" else {})  # It mixes ratios.
    assert getattr(jb, model)(
        shared / "data" / "jarbes" / f"{data}.csv", seed=1, **options
    ).converged
