"""The one pipeline from a model's definition to its draws."""

from jarbes_py.sampling.settings import Settings

__all__ = ["Settings"]
