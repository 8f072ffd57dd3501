"""Bayesian meta-analysis that corrects for bias. Start with `bcmixmeta` or `metarandom`."""

import lazy_loader

__version__ = "0.1.0"

# The public names are in __init__.pyi. Each is imported on first use, so the command starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
