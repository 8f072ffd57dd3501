"""Classical meta-analysis, with metafor's definitions."""

from jarbes_py.frequentist.choosing import classical
from jarbes_py.frequentist.result import Classical

__all__ = ["Classical", "classical"]
