"""Classical meta-analysis, with metafor's definitions."""

from jarbes_py.frequentist.result import Classical, classical

__all__ = ["Classical", "classical"]
