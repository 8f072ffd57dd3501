"""Published tables and Cochrane reviews, as they were shipped."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from jarbes_py.errors import InputError
from jarbes_py.studies import load_studies, read_table

pytestmark = pytest.mark.filterwarnings("ignore::jarbes_py.errors.InputWarning")

# From metafor's escalc: the number of effects, and the sums of row * yi and of row * vi.
ESCALC = {
    "assink2016": (100, 2277.7295, 322.3567),
    "axfors2021": (33, 56.41157379, 1681.235251),
    "baskerville2012": (23, 173.72, 29.6659),
    "damico2009": (16, -186.2190239, 43.75092286),
    "egger2001": (16, -136.8902075, 88.72655549),
    "hackshaw1998": (37, 201.3198583, 86.45530864),
    "konstantopoulos2011": (56, 198.98, 35.752),
    "linde2005": (24, 270.4687452, 84.66133327),
    "nielweise2007": (18, -153.794058, 287.5683695),
    "nielweise2008": (9, -24.35901501, 31.9526738),
    "pignon2000": (65, -489.2534719, 152.7426155),
    "rare_proportion": (18, -796.2212555, 192.2187777),
}


def as_advised(source, **options):
    """The studies as they are, or else after each piece of advice that the error gives."""
    try:
        return [load_studies(source, **options)]
    except InputError as error:
        advice = [{"columns": json.loads(c)} for c in re.findall("{.*?}", str(error))]
        advice += [dict([pair]) for pair in re.findall('(outcome|measure)="(.*?)"', str(error))]
        return [load_studies(source, **options | option) for option in advice]


@pytest.mark.parametrize("name", ESCALC)
def test_reviews_agree_with_escalc(shared, name):
    (studies,) = as_advised(shared / f"data/reviews/{name}.csv")
    effect, error = studies.table[["TE", "seTE"]].to_numpy().T
    row = np.arange(len(effect)) + 1
    assert (len(row), row @ effect, row @ error**2) == pytest.approx(ESCALC[name], rel=1e-8)


def test_every_other_table_reads_or_says_how(shared):
    others = ("healingipd", "physical_activity_elicitations", "web-overall-estimates-and-settings")
    paths = [
        path
        for path in (shared / "data").rglob("*.*")
        if path.suffix != ".md" and path.stem not in others and path.parent.name != "cochrane"
    ]
    assert len(paths) >= 36
    for path in paths:
        found = as_advised(path)
        assert found and all(len(studies.table) >= 5 for studies in found), path


def test_a_spare_column_of_ratios_names_the_measure(shared):
    assert load_studies(shared / "data/reviews/hackshaw1998.csv").measure == "OR"


def test_each_analysis_of_a_review_reads_or_offers_its_subgroups(shared):
    review = read_table(shared / "data/cochrane/CD000028_pub4_data.rda")
    for group, number in review[["Analysis.group", "Analysis.number"]].drop_duplicates().values:
        assert as_advised(review, outcome=f"{group}.{number}")


@pytest.mark.slow
def test_cochrane_reviews_give_revmans_figures(shared):
    sweep = [sys.executable, shared / "bench/revman_sweep.py", shared / "data/cochrane", "-v"]
    run = subprocess.run(sweep, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
