"""What a model function returns: a `Fit`, or a `Model` that has not been sampled."""

from jarbes_py.results.model import Fit, Model

__all__ = ["Fit", "Model"]
