"""The forest plot on the page: measured text boxes, widths, pages and file formats."""

import io
import re
import string
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import assert_legible, words

import jarbes_py as jb
from jarbes_py import plots
from jarbes_py.plots import text
from jarbes_py.plots.review import Review
from jarbes_py.studies import load_studies

LONG = "Antithrombotic Trialists' Collaboration, Working Group on WWW and Primary Prevention"
FAVOURS = ("the intensive anticoagulation strategy", "usual care with placebo")


def review_of(n, label=LONG, effect=-0.5):
    """Everything that a forest can hold at once."""
    rng = np.random.default_rng(n)
    sizes = rng.integers(20, 30_000, (2, n))
    table = pd.DataFrame(
        {
            "study": [f"{label[: 8 + i * 37 % len(label)]} {1700 + i}" for i in range(n)],
            "events_treat": rng.binomial(sizes[0], 0.01 * np.exp(effect)),
            "n_treat": sizes[0],
            "events_control": rng.binomial(sizes[1], 0.01) + 1,
            "n_control": sizes[1],
            "country": rng.choice(["Peru", "United Kingdom of Great Britain and Ireland"], n),
        }
    )
    studies = load_studies(table)
    labels, limits = studies.table.index, effect + np.array([0, -0.3, 0.3])
    names = [label * 2, "Children"]
    theta = {"theta": effect, "theta_lower": effect - 1, "theta_upper": effect + 1}
    return Review(
        studies,
        limits,
        limits + [0, -1, 1],
        subtotals=dict.fromkeys(names, limits),
        subgroup_lines=dict.fromkeys(names, "τ² = 0.02; Q = 14.2, df = 12, p = 0.29; I² = 31%"),
        lines=["Heterogeneity: τ² = 0.0213; Q = 114.2, df = 112, p < 0.001; I² = 31% " * 2],
        notes=[label * 2],
        not_estimable=[labels[1]],
        weights=pd.Series(100 / n, labels),
        subgroups={name: names[i % 2] for i, name in enumerate(labels)},
        ratings={name: ["low", "unclear", "high"][i % 3] for i, name in enumerate(labels)},
        modelled=pd.DataFrame(theta, labels),
    )


def assert_clear_of_the_plot(page):
    """Only a text with a white ground, which is on a row of its own, may cross the panel."""
    panel = page.axes[0].bbox
    crossing = [one for one, box in assert_legible(page) if box.fully_overlaps(panel)]
    assert [one.get_text() for one in crossing if not one.get_bbox_patch()] == []


@pytest.mark.parametrize(("width", "millimetres"), [("single", 89), ("double", 183)])
@pytest.mark.parametrize("n", [3, 30, pytest.param(300, marks=pytest.mark.slow)])
def test_nothing_is_clipped_or_overlaps(n, width, millimetres):
    figure = plots.plot_review(review_of(n), width=width, favours=FAVOURS)
    for page in figure.pages:
        assert_clear_of_the_plot(page)
        assert page.get_figwidth() * 25.4 == pytest.approx(millimetres)
        assert page.get_figheight() * 25.4 <= 230
    assert (len(figure.pages) > 1) == (figure.get_figheight() * 25.4 > 230)


@settings(max_examples=8)
@given(
    label=st.text("Wil .,$_é-0", min_size=1, max_size=90).map("A{}".format),
    width=st.none() | st.integers(80, 260),
    effect=st.floats(-4, 4),
    xlim=st.sampled_from([None, (1, 8), (0.001, 0.9), (1e-6, 1e6)]),
    favours=st.sampled_from([None, FAVOURS]),
)
def test_any_labels_fit_any_width(label, width, effect, xlim, favours):
    options = {"width": width, "xlim": xlim, "favours": favours, "arms": favours}
    assert_clear_of_the_plot(plots.plot_review(review_of(4, label, effect), **options))


@given(st.text(string.printable, max_size=120), st.floats(20, 200), st.integers(1, 4))
def test_wrapped_text_fits_and_loses_nothing_unless_cut(sample, room, most):
    lines = text.wrap(sample, room, 8, most=most)
    assert len(lines) <= most and all(text.width(line, 8) <= room + 1e-6 for line in lines)
    assert "…" in lines[-1] or "".join(lines).replace(" ", "") == re.sub(r"[^!-~]", "", sample)


def test_pages_hold_every_study_once_and_repeat_headings_and_notes():
    review = review_of(40, "Trial")
    pages = [words(page) for page in plots.plot_review(review, height=110).pages]
    labels = [word for page in pages for word in page if word in review.studies.table.index]
    assert labels == [*review.studies.table.index[::2], *review.studies.table.index[1::2]]
    assert [page.count("Pooled") for page in pages] == [0] * (len(pages) - 1) + [1]
    assert "TrialTrial (continued)" in pages[1]
    for number, page in enumerate(pages, 1):
        assert "Weight" in page and f"Page {number} of {len(pages)}. TrialTrial" in " ".join(page)
    assert len(plots.plot_review(review, height=np.inf).pages) == 1


def test_a_pdf_gets_the_pages_and_so_does_a_name_that_asks_for_them(tmp_path):
    figure = jb.plot_data(jb.simulate(20, seed=1), height=80)
    figure.savefig(tmp_path / "a.pdf")
    plots.save(figure, tmp_path / "b.pdf")
    figure.savefig(tmp_path / "c{page}.svg")
    plots.save(figure, tmp_path / "d{page}.svg")
    assert len(figure.pages) == 2
    assert all(b"/Count 2" in (tmp_path / f"{name}.pdf").read_bytes() for name in "ab")
    assert sorted(file.stem for file in tmp_path.glob("*.svg")) == ["c1", "c2", "d1", "d2"]


def test_hundreds_of_rows_get_an_overview_in_order_of_effect():
    figure = jb.plot_data(jb.simulate(401, seed=1))
    assert_legible(figure)
    x, y = np.asarray(figure.axes[0].collections[1].get_offsets()).T
    assert len(x) == 401 and figure.get_figheight() < 7 and (np.diff(x[y.argsort()]) >= 0).all()


def test_text_stays_text_through_the_users_own_savefig():
    labels = ["$x^$ and $y$", r"\$5 \alpha", "<b>&", "_under"]
    figure = jb.plot_data(pd.DataFrame({"study": labels, "TE": 0.1, "seTE": 1}), favours=labels[:2])
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg")
    figure.savefig(pdf, format="pdf")
    written = {node.text for node in ElementTree.fromstring(svg.getvalue()).iter()}
    assert {*labels, f"← Favours {labels[0]}"} <= written
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    assert plt.rcParams["svg.fonttype"] == "path" and plt.get_fignums() == []


def test_greyscale_has_no_colour():
    def has_colour(**options):
        image = io.BytesIO()
        plots.plot_review(review_of(3), **options).savefig(image, format="raw", dpi=50)
        return np.ptp(np.frombuffer(image.getvalue(), np.uint8).reshape(-1, 4)[:, :3], axis=1).any()

    assert has_colour() and not has_colour(greyscale=True)


def test_a_narrow_page_drops_default_columns_but_never_those_asked_for():
    review = review_of(3)
    wide, narrow = (plots.review_table(review, width=width) for width in ("double", "single"))
    assert {"theta", "Treatment: Events"} <= set(wide) - set(narrow)
    assert "Country" in plots.review_table(review, width=120, extra="country")
    with pytest.raises(jb.InputError, match="do not fit in 89 mm"):
        plots.plot_review(review, width="single", extra=["country", "TE", "seTE", "n_treat"])
