"""A fit as a document for co-authors. `content` says what is in it; `html` and `word` write it."""

from collections.abc import Callable
from pathlib import Path

from jarbes_py.errors import InputError
from jarbes_py.report.document import Document
from jarbes_py.report.html import page, snippet
from jarbes_py.support.files import PathLike, replacing, writable

__all__ = ["Document", "checked", "snippet", "write"]

_NOT_WRITTEN = (".pdf", ".doc", ".odt", ".rtf", ".pptx", ".xlsx")


def checked(path: PathLike) -> Path:
    if (suffix := Path(path).suffix.lower()) in _NOT_WRITTEN:
        raise InputError(f"A report cannot be a {suffix} file. End its name with .html or .docx.")
    return writable(path)


def write(path: PathLike, content: Callable[[], Document]) -> Path:
    """The content is made only once the path is known to be good."""
    path, document = checked(path), content()
    with replacing(path) as draft:
        if path.suffix.lower() == ".docx":
            from jarbes_py.report import word

            word.save(document, draft)
        else:
            draft.write_text(page(document), encoding="utf-8")
    return path
