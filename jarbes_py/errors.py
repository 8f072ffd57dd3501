"""The errors and warnings that the package raises."""

from pathlib import Path

# Given to `warnings.warn` as `skip_file_prefixes`, it points a warning at the user's own line.
OUR_FILES = (str(Path(__file__).parent),)


class InputError(ValueError):
    """The data or an option cannot be used. The message says what to change."""


class SamplerError(RuntimeError):
    """The sampler could not run the model."""


class InputWarning(UserWarning):
    """Part of the input was left out of the analysis."""


class ConvergenceWarning(UserWarning):
    """The chains have not settled, so the results may be wrong."""
