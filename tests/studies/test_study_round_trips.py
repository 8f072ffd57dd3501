"""Any table, in any form and file type, reads back as the same studies."""

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies, to_csv

Z = 1.959963984540054
LABELS = st.one_of(
    st.sampled_from(["007", "NA", "1.10", "Müller", "nan", "-", "#1", "TE", "1,5", "李 2020"]),
    st.text("ab0 ,;|'\"=+-$<é", min_size=1, max_size=8).map(lambda s: " ".join(s.split())),
).filter(bool)
ROWS = st.lists(
    st.tuples(LABELS, *[st.integers(4, 3000)] * 4), min_size=1, max_size=6, unique_by=lambda r: r[0]
)


def in_form(form, a, b, c, d):
    """Columns of this form made from four whole numbers, with the TE and seTE they stand for."""
    te, se = np.log(a * d / (b * c)), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    z, se_z = (a - b) / 1000, 1 / np.sqrt(c - 3)
    arms = {"n.e": c, "mean.e": a / 7, "sd.e": b / 7, "n.c": d, "mean.c": -b / 7, "sd.c": a / 7}
    return {
        "error": ({"TE": te, "seTE": se}, te, se),
        "variance": ({"yi": te, "vi": se**2}, te, se),
        "ratio": (
            {"OR": np.exp(te), "lcl": np.exp(te - Z * se), "ucl": np.exp(te + Z * se)},
            te,
            se,
        ),
        "interval": ({"MD": te, "ci.lb": te - Z * se, "ci.ub": te + Z * se}, te, se),
        "counts": ({"event.e": a, "n.e": a + b, "event.c": c, "n.c": c + d}, te, se),
        "cells": ({"ai": a, "bi": b, "ci": c, "di": d}, te, se),
        "arms": (arms, (a + b) / 7, np.sqrt(b**2 / c + a**2 / d) / 7),
        "correlation": ({"r": np.tanh(z), "n": c}, z, se_z),
    }[form]


def write_workbook(table, path):
    with pd.ExcelWriter(path) as writer:
        table.to_excel(writer, index=False)
        for (cell,) in writer.book.active.iter_rows(max_col=1):
            cell.data_type = "s"


WRITERS = {
    "ours.csv": lambda table, path: path.write_text(to_csv(table, index=False), encoding="utf-8"),
    "european.csv": lambda table, path: path.write_text(
        "Title\n\n" + table.to_csv(index=False, sep=";", decimal=","),
        encoding="utf-8-sig",
    ),
    "a.tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "a.xlsx": write_workbook,
    "a.dta": lambda table, path: table.rename(columns=lambda n: n.replace(".", "_")).to_stata(
        path, write_index=False, version=118
    ),
    "a.rds": lambda table, path: rdata.write_rds(path, table),
}
FORMS = ["error", "variance", "ratio", "interval", "counts", "cells", "arms", "correlation"]


@pytest.mark.parametrize("name", WRITERS)
@given(rows=ROWS, form=st.sampled_from(FORMS))
def test_round_trip(tmp_path_factory, name, rows, form):
    labels, *numbers = map(list, zip(*rows, strict=True))
    if name in ("european.csv", "a.tsv"):  # in CSV, an apostrophe before "=" is only a guard
        labels = [f"x{label}" if label.startswith("'") else label for label in labels]
    columns, effect, error = in_form(form, *map(np.array, numbers))
    path = tmp_path_factory.getbasetemp() / name
    WRITERS[name](pd.DataFrame({"study": labels, **columns}), path)
    studies = load_studies(path)
    assert list(studies.table.index) == labels
    assert_allclose(studies.table[["TE", "seTE"]], np.c_[effect, error], atol=1e-9)
    pd.testing.assert_frame_equal(load_studies(studies.frame()).table, studies.table)


@pytest.mark.filterwarnings("ignore::jarbes_py.errors.InputWarning")
@settings(max_examples=150)
@given(
    header=st.sampled_from(["study,TE,seTE\n", "OR;lower;upper\n", "yt\tnt\tyc\tnc\n", ""]),
    body=st.lists(st.sampled_from([*',,,;;\t\n\n"- .a', "1", "2", "0.5", "NA", "inf"])).map(
        "".join
    ),
)
def test_any_text_gives_usable_studies_or_our_error(tmp_path_factory, header, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + body)
    try:
        table = load_studies(path).table
    except InputError:
        return
    assert table.index.is_unique and np.isfinite(table["TE"]).all() and (table["seTE"] > 0).all()
