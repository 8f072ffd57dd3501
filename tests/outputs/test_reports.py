"""The report, as HTML and for Word."""

import os
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser

import docx
import matplotlib.pyplot as plt
import numpy as np
import pytest
from cases import CASES, model_of

import jarbes_py as jb
from jarbes_py.cli import main
from jarbes_py.support.wording import with_interval

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.ConvergenceWarning")
LABELS = ["<script>alert(1)</script>", "$x^$", "=1+1", "007", "</w:t><w:fldChar/>&amp;", "Müller"]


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


def word_texts(path):
    file = docx.Document(path)
    cells = [cell.text for table in file.tables for row in table.rows for cell in row.cells]
    return [paragraph.text for paragraph in file.paragraphs] + cells


@pytest.fixture(scope="module")
def fit():
    table = jb.load_dataset("covid_hypertension").head(6).assign(study=LABELS)
    return jb.bcmixmeta(table, anchors="extremes", seed=1)


@pytest.fixture(scope="module")
def html(fit, tmp_path_factory):
    return fit.report(tmp_path_factory.mktemp("report") / "r.html", control_risk=0.2)


@pytest.fixture(scope="module")
def word(fit, tmp_path_factory):
    return fit.report(tmp_path_factory.mktemp("report") / "r.docx", control_risk=0.2)


def test_labels_stay_text_in_html_and_the_report_is_offline(fit, html):
    report = Page(html.read_text("utf-8"))
    assert {*LABELS, "Classical (REML)"} <= set(report.texts)
    assert all(link.startswith("data:") for link in report.links)
    others = [fit, fit.model, jb.compare({LABELS[0]: fit})]
    assert all("script" not in p.tags for p in [report, *(Page(x._repr_html_()) for x in others)])


def test_labels_stay_text_in_word(word):
    assert set(LABELS) <= set(word_texts(word))
    with zipfile.ZipFile(word) as package:
        assert b"<w:fld" not in package.read("word/document.xml")
        assert not any(b"External" in package.read(x) for x in package.namelist() if ".rels" in x)


def test_word_has_all_that_the_page_says(html, word):
    page, text = html.read_text("utf-8"), " ".join(word_texts(word))
    body = page[page.index('<div class="brief">') : page.index("<pre>")]
    assert [line for line in Page(body).texts if line.strip() not in text] == []
    assert len(docx.Document(word).inline_shapes) == page.count("<img")


def test_the_lead_and_the_tables_are_on_the_reported_scale(fit, html):
    page = html.read_text("utf-8")
    lead = " ".join(Page(page[page.index("<body>") : page.index("<h2>")]).texts)
    assert "control risk of 200 per 1,000" in lead
    assert [jargon for jargon in ("log ", "K =", "anchors=", "p_bias") if jargon in lead] == []
    assert f"check: {fit.plot_table('predictive')['outside'].sum()} of 6 results" in page
    for values in (fit.draws["mu"], fit.draws["theta"][..., 0], fit.draws["B"]):
        limits = np.exp(np.quantile(values, [0.5, 0.025, 0.975]))
        assert with_interval(limits, "") in Page(page).texts


def run(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.slow
def test_the_command_line_writes_and_prints_the_parts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fit = jb.metarandom("bcg", subgroups="allocation", seed=1)
    fit.save("f.nc")
    assert run("report f.nc --out r.html --sensitivity --control-risk 0.05 --favours BCG none") == 0
    texts = Page((tmp_path / "r.html").read_text("utf-8")).texts
    assert {"Sensitivity analyses", "As fitted", "Subgroups", "Reference", "50"} <= set(texts)
    capsys.readouterr()
    assert run("report f.nc --print methods") == 0
    assert capsys.readouterr().out.strip() == fit.methods()
    assert run("report f.nc --print subgroups") == 0
    median = float(capsys.readouterr().out.splitlines()[1].split(",")[2])
    assert median == pytest.approx(np.exp(fit.subgroups()["median"].iloc[0]), rel=1e-4)
    assert run("report f.nc --out r.pdf") == 2 and not (tmp_path / "r.pdf").exists()


def test_a_classical_fit_has_a_report(tmp_path):
    assert run(f"classical magnesium --method Peto --report {tmp_path / 'c.docx'}") == 0
    texts = word_texts(tmp_path / "c.docx")
    assert "2216/29011" in texts and any("by the Peto method" in text for text in texts)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_every_model_has_a_report(case, tmp_path):
    fit = model_of(case).fit(seed=1, nr_iterations=200)
    page = fit.report(tmp_path / "report.html").read_text("utf-8")
    assert '<figure id="forest">' in page and plt.get_fignums() == []
    assert ("did not converge" in page) != fit.converged
    assert "nan" not in " ".join([*Page(page).texts, str(fit)]).replace("(", " ").split()


@pytest.mark.slow
def test_the_report_opens_in_chromium_without_error(html, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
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
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", html.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "Allowing for outlying" in done.stdout and "CONSOLE" not in done.stderr
