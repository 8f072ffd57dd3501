"""Write files so that a failure loses nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jarbes_py.errors import InputError

type PathLike = str | os.PathLike[str]


def writable(path: PathLike, *inputs: PathLike) -> Path:
    """The path of an output, checked before any long work. It may be none of the `inputs`."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another.")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is the input file. Choose another name for the output.")
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path to write, which takes the place of `path` only once it is whole."""
    path = writable(path).resolve()
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
