"""The model functions, each made on first use. Editors read api.pyi, which is generated."""

from functools import cache
from typing import Any

from jarbes_py.calls import public_function
from jarbes_py.models import ALIASES, MODELS


@cache
def __getattr__(name: str) -> Any:
    if name not in (*MODELS, *ALIASES):
        raise AttributeError(name)
    return public_function(name)


def __dir__() -> list[str]:
    return [*MODELS, *ALIASES]
