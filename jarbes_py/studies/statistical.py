"""The data files of R and Stata."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.limits import MAX_BYTES, check_size, too_many_studies
from jarbes_py.support.wording import listed

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
# How R stores the start of a data frame, up to the length of its first column. A look at that
# refuses an oversized table at once, where rdata would take minutes.
_FIRST_COLUMN = re.compile(rb"\0\0\x03\x13\0\0..\0\0[\0-\x03][\x0a\x0d\x0e\x10](....)", re.DOTALL)


def read_r(
    data: bytes, suffix: str, sheet: str | int | None, encoding: str | None, max_rows: int | None
) -> pd.DataFrame:
    """The data frame in an .rds or .rda file. Among several, `sheet` names one."""
    import rdata

    if packer := _PACKERS.get(data[:2]):  # unpacked here, as rdata would not stop at the limit
        data = packer.open(io.BytesIO(data)).read(MAX_BYTES + 1)
        check_size(len(data), "The file, once unpacked,")
    lengths = (int.from_bytes(found[1]) for found in _FIRST_COLUMN.finditer(data))
    if max_rows and min(lengths, default=0) > max_rows:
        raise too_many_studies()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about classes such as tibble, read as data frames
        parsed = rdata.parser.parse_data(data, extension=".rds" if suffix == ".rds" else ".rda")
        content = rdata.conversion.convert(parsed, default_encoding=encoding or "utf-8")
    objects = content if isinstance(content, dict) else {sheet: content}
    frames = {name: item for name, item in objects.items() if isinstance(item, pd.DataFrame)}
    if not frames:
        raise InputError("The file holds no data frame. In R, save as.data.frame() of the table.")
    if sheet is None and len(frames) == 1:
        return next(iter(frames.values()))
    if sheet not in frames:
        options = listed((f"sheet={str(name)!r}" for name in frames), "or")
        raise InputError(f"Choose one of the file's data frames with {options}.")
    return frames[sheet]


def read_stata(data: bytes, max_rows: int | None) -> pd.DataFrame:
    with pd.read_stata(io.BytesIO(data), iterator=True) as reader:
        table = reader.read(max_rows and max_rows + 1)
    if max_rows and len(table) > max_rows:
        raise too_many_studies()
    # Stata's default type holds 7 digits: 0.1 should stay 0.1, not become 0.10000000149.
    for name in table.select_dtypes("float32"):
        table[name] = table[name].to_numpy().astype(str).astype(float)
    # Stata orders every set of value labels, though few are ordinal.
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.as_unordered()
    return table
