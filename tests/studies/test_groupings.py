"""Rows of one study, ratings and subgroups."""

import pandas as pd
import pytest

from jarbes_py.errors import InputError
from jarbes_py.storage.records import from_json, to_json
from jarbes_py.studies import load_studies
from jarbes_py.studies.groupings import nesting, ratings, subgroups

EXPORT = """Analysis group,Analysis number,Analysis name,Subgroup,Study,Experimental cases,\
Experimental N,Control cases,Control N,Mean,CI start,CI end,Blinding (judgement),\
Attrition (judgement)
1,1,Death,Young,A,6,14,6,14,1,0.425114,2.352311,Low risk,Low risk
1,1,Death,Young,B,6,14,6,14,1,0.425114,2.352311,Low risk,Some concerns
1,1,Death,Old,C,6,14,6,14,1,0.425114,2.352311,High risk,
"""


def studies_of(**columns):
    return load_studies(pd.DataFrame({**columns, "TE": 0.5, "seTE": 1.0}))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"study": ["A", "B", "A"]}, ["A", "B", "A"]),
        ({"study": ["A", "A (2)", "A (3)"]}, []),
        ({"study": ["A", None, None]}, []),
        ({"study": ["A", "A", "B"], "year": [1990, 1991, 1990]}, []),
        ({"study": ["A", "A", "A"], "year": [1990, 1991, 1990]}, ["A 1990", "A 1991", "A 1990"]),
        ({"study": [1, 1, 2], "year": [1990, 1991, 1990]}, ["1", "1", "2"]),
        ({"study": [1, 2, 3], "author": ["A", "A", "B"]}, []),
        ({"study": ["A men", "A women", "B"], "Study ID": [7, 7, 8]}, ["A men", "A men", "B"]),
    ],
)
def test_rows_that_repeat_a_study(columns, expected):
    studies = studies_of(**columns)
    assert list(nesting(studies).values()) == expected
    assert studies.table.index.is_unique and nesting(studies, False) == {}


def test_nesting_survives_selecting_and_saving():
    studies = studies_of(study=["A", "A", "A", "B"])
    fewer = load_studies(studies.frame().iloc[:0:-1])
    expected = {"B": "B", "A (3)": "A", "A (2)": "A"}
    assert nesting(fewer) == nesting(from_json(to_json(fewer)), "study") == expected
    assert nesting(load_studies(studies.frame().iloc[2:])) == {}


def test_a_column_names_the_study():
    studies = studies_of(study=["A", "B", "C"], lab=[1, 1, 2], site=["x", None, "x"])
    assert nesting(studies, "lab") == {"A": "1", "B": "1", "C": "2"}
    with pytest.raises(InputError, match="B: site is empty; fill in"):
        nesting(studies, "site")
    with pytest.raises(InputError, match="cluster='ward' names no column"):
        nesting(studies, "ward")


def test_real_reviews(shared):
    folder = shared / "data/reviews"
    assert nesting(load_studies(folder / "egger2001.csv")) == {}
    nested = nesting(load_studies(folder / "assink2016.csv"))
    assert (len(nested), len(set(nested.values()))) == (100, 17)


def test_ratings_in_the_words_of_each_tool():
    words = ["Low risk of bias", "some concerns", "Moderate", None, "Critical", "HIGH RISK"]
    studies = studies_of(study=list("ABCDEF"), rob=words, score=range(6))
    assert list(ratings(studies, "rob").values()) == ["low", *["unclear"] * 3, "high", "high"]
    assert ratings(studies) == ratings(studies, False) == {}
    with pytest.raises(InputError, match="no ratings of its own"):
        ratings(studies, True)
    with pytest.raises(InputError, match="score is '3', which is not a rating"):
        ratings(studies, "score")


def test_an_export_has_its_own_ratings_and_subgroups(saved):
    read = load_studies(saved(EXPORT))
    for studies in (read, load_studies(read.frame().iloc[::-1]), from_json(to_json(read))):
        assert ratings(studies) == {"A": "low", "B": "unclear", "C": "high"}
        assert subgroups(studies) == ("subgroup", {"A": "Young", "B": "Young", "C": "Old"})
    assert subgroups(read, False) == subgroups(load_studies(read.frame().iloc[:2])) == ("", {})
    assert subgroups(studies_of(subgroup=["a", "b"])) == ("", {})


def test_counts_stand_for_the_effects_only_while_both_are_untouched():
    frame = load_studies("magnesium").frame()
    assert "events_treat" in load_studies(frame.iloc[:3:-1]).columns
    for changed in (frame.assign(TE=-frame["TE"]), frame.drop(columns="n_treat")):
        assert "events_treat" not in load_studies(changed).columns
