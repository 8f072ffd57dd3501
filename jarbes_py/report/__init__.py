"""A fit as a document for co-authors."""

from jarbes_py.report.html import page, snippet

__all__ = ["page", "snippet"]
