"""Plots, and the report that shows them."""

import io
import os
import shutil
import subprocess
from html.parser import HTMLParser
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from cases import CASES, model_of
from matplotlib.backends.backend_agg import FigureCanvasAgg

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
LABELS = ["<script>alert(1)</script>", "$x^$", "=1+1", "007", "A long label, " * 8, "Müller"]


@pytest.fixture(scope="module")
def fit():
    table = jb.load_dataset("covid_hypertension").head(6).assign(study=LABELS)
    return jb.bcmixmeta(table, anchors="extremes", seed=1)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_every_model_has_a_report_and_numbers_for_each_plot(case, tmp_path):
    fit = model_of(case).fit(seed=1, nr_iterations=200)
    page = fit.report(tmp_path / "report.html").read_text()
    for kind in plots.kinds_for(fit.spec):
        assert f'<figure id="{kind}">' in page and len(fit.plot_table(kind))
    assert "did not converge" in page and plt.get_fignums() == []


@pytest.mark.parametrize("n", [6, 300])
def test_text_in_the_forest_is_neither_clipped_nor_overlapping(n, fit):
    figure = fit.plot("forest") if n == 6 else jb.plot_data(jb.simulate(n, seed=1))
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 2 * n
    assert all(figure.bbox.contains(b.x0, b.y0) and figure.bbox.contains(b.x1, b.y1) for b in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_the_forest_draws_the_tables_numbers_as_ratios(fit):
    _, ax = plt.subplots()
    assert fit.plot("forest", ax=ax) is ax.figure and ax.get_xscale() == "log"
    (corrected,) = [dots for dots in ax.collections if dots.get_label() == "Corrected"]
    assert np.array(corrected.get_offsets())[:, 0] == pytest.approx(np.exp(fit.studies()["theta"]))
    plt.close("all")


@pytest.mark.parametrize("kind", ["forest", "coclustering", "predictive"])
def test_labels_stay_text_in_plots(kind, fit):
    image = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        fit.plot(kind).savefig(image, format="svg")
    assert all(text in image.getvalue() for text in ("$x^$", "=1+1", "007", "&lt;script&gt;"))


def test_a_wrong_kind_or_option_lists_the_right_ones(fit):
    with pytest.raises(jb.InputError, match="It has forest, posterior, bias"):
        fit.plot("tau_trace")
    with pytest.raises(jb.InputError, match="It takes ax"):
        fit.plot("forest", colour="red")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_labels_stay_text_in_html_and_the_report_is_offline(fit, tmp_path):
    report = Page(fit.report(tmp_path / "r.html").read_text("utf-8"))
    assert {*LABELS[:4], "Not corrected", "Classical (REML)"} <= set(report.texts)
    assert all(link.startswith("data:") for link in report.links)
    others = [fit, fit.model, jb.compare({LABELS[0]: fit})]
    assert all("script" not in p.tags for p in [report, *(Page(x._repr_html_()) for x in others)])


@pytest.mark.slow
def test_the_report_opens_in_chromium_without_error(fit, tmp_path):
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("JARBES_NO_SKIPS") else pytest.skip)("needs chromium")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ] + ["--no-sandbox"] * (os.geteuid() == 0)
    address = fit.report(tmp_path / "r.html").as_uri()
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "Allowing for bias" in done.stdout and "CONSOLE" not in done.stderr


def status(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


def test_outputs_are_written_even_without_convergence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = "--save a.nc --report a.html --plot funnel=a.pdf --plot bias=a.svg"
    assert status(f"fit bcmeta bcg --nr-iterations 100 {outputs}") == 3
    assert status("plot forest a.nc --out a.png") == 0
    starts = [(tmp_path / f"a.{x}").read_bytes()[:4] for x in ("html", "pdf", "svg", "png")]
    assert starts == [b"<!do", b"%PDF", b"<?xm", b"\x89PNG"]


@pytest.mark.parametrize(
    "outputs",
    ["--save in.csv", "--report no/r.html", "--plot forest=a.jpg", "--plot tau_trace=a.png"]
    + ["--save x --report x"],
)
def test_outputs_are_checked_before_sampling(outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jb.Model, "fit", lambda _: pytest.fail("sampled"))
    jb.simulate(seed=1).to_csv("in.csv")
    assert status(f"fit bcmeta in.csv {outputs}") == 2
