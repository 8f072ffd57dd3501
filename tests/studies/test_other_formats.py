"""Workbooks, the files of statistical programs, and files that unpack to something vast."""

import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies

CLEAN = {"007": [-0.5, 0.25, 1200], "NA": [1.125, 1.5, 80], "Müller": [2, 0.1, 45]}
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" \
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" \
xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" \
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:automatic-styles>\
<style:style style:name="T1"><style:text-properties style:text-position="super 58%"/></style:style>\
</office:automatic-styles><office:body><office:spreadsheet><table:table table:name="Data">{}\
</table:table></office:spreadsheet></office:body></office:document-content>"""


def rows_of(path):
    return load_studies(path).table.T.to_dict("list")


def write_ods(path, *rows):
    """Each row is its attributes, and then its cells."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    xml = "".join(
        f"<table:table-row {attributes}>{''.join(map(cell.format, cells))}</table:table-row>"
        for attributes, *cells in rows
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", ODS.format(xml))
    return path


@pytest.mark.parametrize("name", ["clean.xls", "workspace.RData"])
def test_files_from_other_programs(name):
    assert rows_of(Path(__file__).with_name(name)) == CLEAN


def test_old_workbooks_show_their_hidden_rows_and_footnote_marks():
    path = Path(__file__).with_name("clean.xls")
    assert "1 hidden row (number 5)" in load_studies(path).notes[0]
    with pytest.raises(InputError, match=r"TE is '12\^1'"):
        load_studies(path, sheet="Footnote")


def test_opendocument(tmp_path):
    path, header = tmp_path / "a.ods", ("", "study", "TE", "seTE", "n")
    assert rows_of(write_ods(path, header, *(("", k, *v) for k, v in CLEAN.items()))) == CLEAN
    write_ods(path, header, ('table:visibility="collapse"', "A", 1, 1, 1))
    assert "1 hidden row (number 2)" in load_studies(path).notes[0]
    write_ods(path, header, ("", "A", '1<text:span text:style-name="T1">2</text:span>', 1, 1))
    with pytest.raises(InputError, match=r"TE is '1\^2'"):
        load_studies(path)
    write_ods(path, header, ('table:number-rows-repeated="99999999"', "A", 1, 1, 1))
    with pytest.raises(InputError, match="spans more than"):
        load_studies(path)


def test_hidden_rows_are_noted_and_footnote_marks_are_not_digits(tmp_path):
    book = openpyxl.Workbook()
    for row in (["study", "TE", "seTE"], ["A", 1, 1], ["B", 2, 1]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[9].hidden = True
    book.save(tmp_path / "a.xlsx")
    studies = load_studies(tmp_path / "a.xlsx")
    assert len(studies.table) == 2 and "1 hidden row (number 3)" in studies.notes[0]
    book.active["B2"] = CellRichText("12", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"A: TE is '12\^1'"):
        load_studies(tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_may_repeat(tmp_path, suffix):
    table = pd.DataFrame({"TE": [0.5, 99, 1], "seTE": 1.0, "design": [1, 2, 3]})
    labels = {"design": {1: "RCT", 2: "Cohort", 3: "RCT"}, "TE": {99: "not reported"}}
    path = tmp_path / f"a.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(table, path, variable_value_labels=labels)
    with pytest.warns(match=r"2 \(no TE\)"):
        assert rows_of(path) == {"1": [0.5, 1, "RCT"], "3": [1, 1, "RCT"]}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_small_input_that_could_grow_vast_fits_in_a_gigabyte(shared):
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
import pandas as pd, pytest
from jarbes_py.errors import InputError
from jarbes_py.studies import covariates, load_studies
assert len(load_studies(f"{sys.argv[1]}/stray_far_cell.xlsx").table) == 3001
pytest.raises(InputError, load_studies, f"{sys.argv[1]}/unpacks_large.rds").match("once unpacked")
table = pd.DataFrame(columns=[f"x{i}" for i in range(56)])
groups = [f"({' + '.join(names)})" for names in table.columns.to_numpy().reshape(7, 8)]
for formula in ("*".join(groups), ":".join(groups), f"({' + '.join(table)})^4"):
    pytest.raises(InputError, covariates.design, table, formula).match("too many interactions")
"""
    threads = {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run([sys.executable, "-c", code, shared / "cases/hard"], env=threads)
    assert run.returncode == 0
