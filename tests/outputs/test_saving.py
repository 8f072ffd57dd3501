import io
import pickle
import subprocess
import sys
from pathlib import Path

import arviz as az
import pandas as pd
import pytest
import xarray as xr
from cases import CASES, PATIENTS, model_of
from hypothesis import given
from hypothesis import strategies as st

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.models import define
from jarbes_py.storage.privacy import trimmed
from jarbes_py.storage.records import from_json, to_json

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")


@pytest.fixture(scope="module")
def fit():
    return jb.bcmixmeta("bcg", formula="~ allocation", B_lower=-5, seed=1, nr_iterations=300)


def pixels(figure):
    image = io.BytesIO()
    figure.savefig(image, format="raw", dpi=40)
    return image.getvalue()


def test_a_loaded_fit_has_equal_tables_plots_and_script(fit, tmp_path):
    again = jb.load(fit.save(tmp_path / "fit.nc"))
    assert again.script == fit.script and again.idata.identical(fit.idata)
    for table in ("summary", "studies", "coclustering", "samplers"):
        pd.testing.assert_frame_equal(getattr(again, table)(), getattr(fit, table)())
    for kind in plots.kinds_for(fit.spec):
        assert pixels(again.plot(kind)) == pixels(fit.plot(kind))
    assert again.model.fit(nr_iterations=300).idata.identical(fit.idata)


def test_a_new_process_opens_it_with_us_or_with_arviz_alone(fit, tmp_path):
    path = fit.save(tmp_path / "fit.nc")
    code = (
        "import sys, arviz; print(float(arviz.from_netcdf(sys.argv[1]).posterior['mu'].mean()));"
        "import jarbes_py; print(jarbes_py.load(sys.argv[1]).summary().loc['mu', 'mean'])"
    )
    means = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert list(map(float, means)) == pytest.approx([fit.draws["mu"].mean()] * 2)


def test_a_fit_can_be_sent_to_another_process(fit):
    assert pickle.loads(pickle.dumps(fit)).idata.identical(fit.idata)


def test_format_1_opens():
    old = jb.load(Path(__file__).with_name("format-1.nc"))
    assert old.spec.anchors == {"Huang et al. 2020": False, "Xiang et al. 2020": True}
    assert old.spec.priors["B"] == jb.Uniform(0, 15) and old.spec.design.names == ("log(n)",)
    assert old.studies().shape == (18, 10) and "log_likelihood" in old.idata.children
    assert old.model.priors == old.spec.priors and old.plot("forest").axes


def test_a_cohort_is_saved_with_its_fit(tmp_path):
    PATIENTS.to_csv(tmp_path / "ipd.csv", index=False)
    fit = jb.bchmr(
        "bcg", data_ipd=tmp_path / "ipd.csv", formula="ill ~ .", seed=1, nr_iterations=100
    )
    (tmp_path / "ipd.csv").unlink()
    pd.testing.assert_frame_equal(jb.load(fit.save(tmp_path / "fit.nc")).effect(), fit.effect())


def test_truncated_foreign_and_newer_files_get_a_clear_error(fit, tmp_path):
    path = fit.save(tmp_path / "fit.nc")
    whole = path.read_bytes()
    for content in (whole[: len(whole) // 2], b"study,TE\n", b""):
        path.write_bytes(content)
        with pytest.raises(jb.InputError, match="not a saved fit"):
            jb.load(path)
    for attributes, message in (({}, "not a saved fit"), ({"jarbes_format": 3}, "Upgrade")):
        xr.Dataset(attrs=attributes).to_netcdf(path, engine="h5netcdf")
        with pytest.raises(jb.InputError, match=message):
            jb.load(path)


def test_an_interrupted_save_leaves_the_earlier_file(fit, tmp_path, monkeypatch):
    before = fit.save(tmp_path / "fit.nc").read_bytes()

    def interrupted(self, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(xr.DataTree, "to_netcdf", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit.save(tmp_path / "fit.nc")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.filterwarnings("ignore")
def test_arviz_takes_the_tree_as_it_is(fit):
    assert "gamma[allocation[random]]" in az.summary(fit.idata).index
    assert az.loo(fit.idata).n_data_points == 13
    assert az.plot_trace(fit.idata, var_names=["mu", "tau"], backend="matplotlib").viz


@given(
    st.recursive(
        st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_records_come_back_as_they_were(value):
    assert from_json(to_json({"prior": value})) == {"prior": value}


def test_a_change_to_any_byte_is_noticed(fit, tmp_path):
    whole = fit.save(tmp_path / "fit.nc").read_bytes()
    for position in [*range(0, len(whole), len(whole) // 40), -40, -1]:
        changed = bytearray(whole)
        changed[position] ^= 1
        (tmp_path / "changed.nc").write_bytes(changed)
        with pytest.raises(jb.InputError, match="damaged"):
            jb.load(tmp_path / "changed.nc")


def test_a_full_disk_gives_one_error_and_no_stray_file(fit, tmp_path):
    before = fit.save(tmp_path / "fit.nc").read_bytes()
    code = (
        "import resource, sys, jarbes_py as jb\nfit = jb.load(sys.argv[1])\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n"
        "try: fit.save(sys.argv[1])\nexcept jb.InputError as error: sys.exit(str(error))"
    )
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "fit.nc"], capture_output=True)
    assert run.returncode == 1 and run.stderr.count(b"\n") == 1 and b"too large" in run.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_replaced_file_keeps_its_permissions(fit, tmp_path):
    path = fit.save(tmp_path / "fit.nc")
    path.chmod(0o640)
    assert jb.load(path).save(path).stat().st_mode & 0o777 == 0o640


def test_no_writer_replaces_an_input(fit, tmp_path):
    table, link = tmp_path / "trials.csv", tmp_path / "link.html"
    table.write_text("TE,seTE\n1,1\n")
    link.symlink_to(table)
    jb.read_studies(table)
    loaded = jb.load(saved := fit.save(tmp_path / "fit.nc"))
    for write, path in ((fit.save, table), (fit.report, link), (loaded.report, saved)):
        with pytest.raises(jb.InputError, match="is the input file"):
            write(path)
    assert table.read_text() == "TE,seTE\n1,1\n" and jb.load(saved).script == fit.script


def test_only_the_columns_in_use_are_saved(tmp_path):
    table = jb.load_dataset("bcg").assign(contact="ann@hospital.example", n=987654321)
    fit = jb.metarandom(table, formula="~ latitude", seed=1, nr_iterations=100)
    content = fit.save(tmp_path / "fit.nc").read_bytes()
    assert not any(secret in content for secret in (b"hospital", b"987654321", b"alternate"))
    assert jb.load(tmp_path / "fit.nc").model.spec.design.names == ("latitude",)
    assert "year" in trimmed(fit.spec, ["year"]).studies.table
    assert "contact" in trimmed(fit.spec, True).studies.table
    with pytest.raises(jb.InputError, match="keep_columns names 'age'"):
        trimmed(fit.spec, "age")


@pytest.mark.parametrize("case", CASES)
def test_the_columns_in_use_define_the_same_model(case):
    model = model_of(case)
    kept = from_json(to_json(trimmed(model.spec)))
    again = define(kept.model, kept.all_studies, kept.options).spec
    for field in ("priors", "nesting", "ratings", "subgroups", "coords", "likelihood"):
        assert getattr(again, field) == getattr(model.spec, field)
