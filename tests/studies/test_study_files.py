"""Files as people save them."""

import gzip

import openpyxl
import pandas as pd
import pytest
import rdata

from jarbes_py.errors import InputError
from jarbes_py.studies import limits, load_studies, read_studies, read_table, to_csv

CLEAN = "study,TE,seTE,n\n007,-0.5,0.25,1200\nNA,1.125,1.5,80\nMüller,2,0.1,45\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "study": ["007", "NA", "Müller"],
        "TE": [-0.5, 1.125, 2],
        "seTE": [0.25, 1.5, 0.1],
        "n": [1200, 80, 45],
    }
)


def assert_clean(source, **options):
    pd.testing.assert_frame_equal(read_studies(source, **options), EXPECTED, check_dtype=False)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , ").replace("-", "−"),
        CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("ü", "u\u0308"),
        "Table 2, all trials\nUpdated,2024\n\n" + CLEAN,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace("1200", "1.200"),
        SEMICOLONS.replace("1200", "1\xa0200"),
        CLEAN.replace(",", ";"),
    ],
)
def test_text_files(saved, text):
    assert_clean(saved(text))
    assert_clean(read_table(saved(text)).iloc[:3])


@pytest.mark.parametrize("n", ["1.200", '"1,200"'])
def test_a_count_has_thousands_not_decimals(saved, n):
    table = read_studies(saved(f"yt;nt;yc;nc\n1;{n};1;80\n1;90;1;80\n"))
    assert list(table["n_treat"]) == [1200, 90]


def test_arms_named_in_a_row_above(saved):
    table = read_studies(saved(",Control,,Treated,\nStudy,Events,Total,Events,Total\nA,1,9,2,8\n"))
    assert list(table.iloc[0, 3:]) == [2, 8, 1, 9]


def test_a_late_slip_in_a_long_file_is_found(saved):
    rows = "study,TE,seTE\n" + "A,0.5,0.1\n" * 500
    assert read_studies(saved(rows + "B,−0.5,0.1,,\n"))["TE"].iloc[-1] == -0.5
    with pytest.raises(InputError, match="line 502"):
        read_studies(saved(rows + "B,0,5,0.1\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("study,TE,seTE\n", "no studies"),
        ("study,TE,seTE\nA,0,5,0,1\n", "line 2"),
        ("study,TE,seTE\nLi, 2001,0.5,0.1\nB,1,1\n", "quotation marks"),
        ('study,TE,seTE\n"A,0.5,0.1\nB,1,1\n', "never closed"),
        ("study;TE;seTE\nA;0,5;0,1\nB;1.234;0,1\n", "B: TE is '1.234', where the mark"),
        ("study,TE,seTE\nA,0.\x005,0.1\n", "zero bytes"),
        ("study,TE,seTE,TE\nA,1,1,2\n", "could each be the TE"),
        ("study,TE,seTE\nA,,\n", "No study has"),
    ],
)
def test_unclear_text_names_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_studies(saved(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(saved, encoding):
    path = saved(CLEAN, encoding=encoding)
    with pytest.raises(InputError, match="encoding="):
        read_studies(path)
    assert_clean(path, encoding=encoding)


@pytest.mark.parametrize("name", ["a.xlsx", "a.rds", "a.rda", "a.dta", "a.xls"])
def test_damaged_files(saved, name):
    with pytest.raises(InputError, match="[Ss]ave"):
        read_studies(saved(CLEAN, name))


def test_no_such_file(tmp_path):
    for source in (tmp_path / "absent.csv", tmp_path, [1, 2]):
        with pytest.raises(InputError):
            read_studies(source)


def test_workbook_sheets(tmp_path):
    path, book = tmp_path / "a.XLSX", openpyxl.Workbook()
    for row in (["Read me", "first"], ["Made", "2024"]):
        book.active.append(row)
    data = book.create_sheet("Data")
    for row in (["A title"], [], list(EXPECTED), *EXPECTED.to_numpy().tolist()):
        data.append([None, *row])
    data["C4"] = "−0.5"
    book.save(path)
    assert_clean(path)
    book.copy_worksheet(data)
    book.save(path)
    with pytest.raises(InputError, match="sheet='Data' or sheet='Data Copy'"):
        read_studies(path)
    assert_clean(path, sheet="data")
    assert_clean(path, sheet=2)


def test_r_and_stata(tmp_path):
    EXPECTED.astype({"seTE": "float32"}).to_stata(
        tmp_path / "a.dta", write_index=False, version=118
    )
    assert read_studies(tmp_path / "a.dta")["seTE"][2] == 0.1
    rdata.write_rda(tmp_path / "a.rda", {"one": EXPECTED, "two": EXPECTED.head(1)})
    with pytest.raises(InputError, match="sheet='one' or sheet='two'"):
        read_studies(tmp_path / "a.rda")
    assert_clean(tmp_path / "a.rda", sheet="one")


def test_r_file_equals_its_csv(shared):
    folder = shared / "data/jarbes"
    pd.testing.assert_frame_equal(
        read_studies(folder / "stemcells.rda"),
        read_studies(folder / "stemcells.csv"),
        check_dtype=False,
    )


@pytest.mark.parametrize("rows", [100_001, 300_000])
def test_too_many_studies(saved, rows):
    with pytest.raises(InputError, match="more than 100,000"):
        load_studies(saved("TE,seTE\n" + "1,1\n" * rows))


def test_the_most_studies(saved):
    path = saved("TE,seTE\n" + "1,1\n" * 100_000 + ",\n" * 5_000)
    assert len(load_studies(path).table) == 100_000


def test_too_large_a_file(tmp_path, monkeypatch):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(InputError, match="200 MB"):
        load_studies(tmp_path / "a.csv")
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    (tmp_path / "a.rds").write_bytes(gzip.compress(bytes(20_000)))
    with pytest.raises(InputError, match="once unpacked"):
        load_studies(tmp_path / "a.rds")


def test_written_text_is_inert_and_reads_back(saved):
    labels = ["=1+1", "+1", "-x", "@a", "'=b", "'t Hart", "a;=2"]
    table = pd.DataFrame({"TE": -1.5, "seTE": 1.0, "=c": "d"}, pd.Index(labels, name="study"))
    text = to_csv(table)
    assert all(f'"\'{cell}"' in text for cell in [*labels[:5], "=c"]) and ",-1.5," in text
    pd.testing.assert_frame_equal(load_studies(saved(text)).table, table)


def test_too_many_columns(saved):
    with pytest.raises(InputError, match="5,000 columns"):
        load_studies(saved("1," * 20_000))


def test_too_many_rows_in_r(tmp_path):
    rdata.write_rds(tmp_path / "a.rds", pd.DataFrame({"TE": [0.5] * 100_001, "seTE": 1.0}))
    with pytest.raises(InputError, match="more than 100,000"):
        load_studies(tmp_path / "a.rds")
