"""The one way in: from a user's file or DataFrame to a checked table of studies.

Reading goes in two steps. `tables` makes a tidy table of any file, by way of `formats`. `loading`
then finds the studies in it, by way of `forms`, and returns `Studies`.
"""

from jarbes_py.studies.catalogue import datasets
from jarbes_py.studies.collection import Studies
from jarbes_py.studies.loading import Source, effect_sizes, load_dataset, load_studies, read_studies
from jarbes_py.studies.measures import Measure, get_measure
from jarbes_py.studies.tables import read_table
from jarbes_py.studies.writing import to_csv

__all__ = [
    "Measure",
    "Source",
    "Studies",
    "datasets",
    "effect_sizes",
    "get_measure",
    "load_dataset",
    "load_studies",
    "read_studies",
    "read_table",
    "to_csv",
]
