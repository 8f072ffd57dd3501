"""From a call with a user's arguments to a model, for Python and the command line alike."""

from jarbes_py.calls.arguments import Argument, arguments_of
from jarbes_py.calls.building import build_model, public_function

__all__ = ["Argument", "arguments_of", "build_model", "public_function"]
