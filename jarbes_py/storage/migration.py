"""Bring a fit that was saved in format 1 up to date."""

from jarbes_py.spec import Spec


def upgraded(spec: Spec) -> Spec:
    return spec
