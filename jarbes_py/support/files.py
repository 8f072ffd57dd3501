"""Write files so that a failure loses nothing, and no input is replaced."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jarbes_py.errors import InputError

type PathLike = str | os.PathLike[str]

# Every file that this process has read, since a table may reach a fit by way of a DataFrame.
_inputs: dict[Path, str] = {}


def protect(path: PathLike, kind: str = "table") -> None:
    """Note that a file is an input, which no output may then replace."""
    _inputs[Path(path).expanduser().resolve()] = kind


def release(path: PathLike, kind: str) -> None:
    """Let an input be replaced by another of its kind, as a saved fit is by the next."""
    if _inputs.get(path := Path(path).expanduser().resolve()) == kind:
        del _inputs[path]


def writable(path: PathLike, *inputs: PathLike) -> Path:
    """The path of an output, checked before any long work.

    It may be neither a file that has been read nor one of the `inputs` that are yet to be.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only. Choose another.")
    if not path.exists():
        _inputs.pop(path.resolve(), None)
    elif not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Choose another name for the output.")
    elif any(Path(other).exists() and path.samefile(other) for other in (*inputs, *_inputs)):
        raise InputError(f"{path} is the input file. Choose another name for the output.")
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path to write, which takes the place of `path` only once it is whole."""
    target = writable(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        # The file that it replaces may be private.
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        if target.exists():
            with suppress(PermissionError, AttributeError):  # Windows has no owners of this kind.
                os.chown(draft, -1, target.stat().st_gid)
                os.chown(draft, target.stat().st_uid, -1)
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Make room, or choose another place."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
