"""Folders that run in other samplers, and their results."""

from jarbes_py.export.reading import read_folder
from jarbes_py.export.writing import staged_folder

__all__ = ["read_folder", "staged_folder"]
