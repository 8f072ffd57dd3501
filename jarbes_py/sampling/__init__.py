"""The one pipeline from a model's definition to its draws."""

from jarbes_py.sampling.completion import complete, log_likelihood
from jarbes_py.sampling.pipeline import sample
from jarbes_py.sampling.settings import Settings

__all__ = ["Settings", "complete", "log_likelihood", "sample"]
