"""The data files of R, Stata and SPSS."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies.cells import text
from jarbes_py.studies.limits import MAX_BYTES, check_size, too_many_studies
from jarbes_py.support.wording import listed

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
# How R stores the start of a data frame, up to the length of its first column. A look at that
# refuses an oversized table at once, where rdata would take minutes.
_FIRST_COLUMN = re.compile(rb"\0\0\x03\x13\0\0..\0\0[\0-\x03][\x0a\x0d\x0e\x10](....)", re.DOTALL)
_MOST_EXPANDED = 5_000_000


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
        try:
            parsed = rdata.parser.parse_data(
                data,
                extension=".rds" if suffix == ".rds" else ".rda",
                altrep_constructor_dict=_bounded(rdata.parser.DEFAULT_ALTREP_MAP),
            )
        except NotImplementedError:
            raise InputError(
                "The file is not R data, or holds an object that only R can read, such as raw "
                'bytes. In R, save the table alone: saveRDS(table, "studies.rds").'
            ) from None
        # Only the chosen table is converted: fitted models and functions often cannot be.
        frames = dict(_data_frames(parsed.object, sheet))
        if not frames:
            raise InputError(
                "The file holds no data frame. In R, save as.data.frame() of the table."
            )
        if sheet not in frames and (sheet is not None or len(frames) > 1):
            options = listed((f"sheet={str(name)!r}" for name in frames), "or")
            raise InputError(f"Choose one of the file's data frames with {options}.")
        chosen = frames[sheet] if sheet in frames else next(iter(frames.values()))
        return rdata.conversion.convert(chosen, default_encoding=encoding or "utf-8")


def _bounded(constructors: Any) -> dict[bytes, Any]:
    """R stores 1:n in a few bytes, whatever n is, and rdata would write out every number."""
    expanded = 0

    def sequence(construct: Any, state: Any) -> Any:
        nonlocal expanded
        expanded += state.value[0]
        if expanded > _MOST_EXPANDED:
            raise InputError(
                f"The file, once unpacked, holds more than {_MOST_EXPANDED:,} numbers in "
                "sequences. Save only the table of studies."
            )
        return construct(state)

    return {
        name: partial(sequence, construct) if name.startswith(b"compact_") else construct
        for name, construct in constructors.items()
    }


def _data_frames(content: Any, name: Any) -> Iterator[tuple[Any, Any]]:
    """A lone data frame under the given name, or those of a workspace or list under their own."""
    items = dict(_pairs(content))
    if content.info.type.name == "VEC":
        names = dict(_pairs(content.attributes)).get("names")
        items = dict(zip(_strings(names), content.value, strict=False))
    for own, item in ({name: content} if _is_data_frame(content) else items).items():
        if _is_data_frame(item):
            yield own, item


def _is_data_frame(item: Any) -> bool:
    return "data.frame" in _strings(dict(_pairs(item.attributes)).get("class"))


def _strings(vector: Any) -> list[str]:
    return [(item.value or b"").decode(errors="replace") for item in vector.value] if vector else []


def _pairs(node: Any) -> Iterator[tuple[str, Any]]:
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        yield symbol.value.value.decode(errors="replace"), node.value[0]
        node = node.value[1]


def read_labelled(
    data: bytes, suffix: str, encoding: str | None, max_rows: int | None
) -> pd.DataFrame:
    """A Stata or SPSS file, with its value labels in the place of their codes."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    table, about = read(
        io.BytesIO(data), row_limit=max_rows + 1 if max_rows else 0, encoding=encoding
    )
    if max_rows and len(table) > max_rows:
        raise too_many_studies()
    for name, kind in about.readstat_variable_types.items():
        if kind == "float":  # It holds 7 digits: 0.1 should stay 0.1, not become 0.10000000149.
            table[name] = table[name].to_numpy("float32").astype(str).astype(float)
    for name, labels in about.variable_value_labels.items():
        codes = sorted(table[name].dropna().unique())
        words = {code: labels.get(code, text(code)) for code in codes}
        if labels.keys() & words.keys():
            table[name] = pd.Categorical(
                table[name].map(words), list(dict.fromkeys(words.values()))
            )
    return table
