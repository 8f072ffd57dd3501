"""The errors and warnings that the package raises."""


class InputError(ValueError):
    """The data or an option cannot be used. The message says what to change."""


class SamplerError(RuntimeError):
    """The sampler could not run the model."""


class InputWarning(UserWarning):
    """Part of the input was left out of the analysis."""


class ConvergenceWarning(UserWarning):
    """The chains have not settled, so the results may be wrong."""
