"""Data and starting values, in each engine's own format."""

import json
import math
import re
from itertools import batched
from typing import Any

import numpy as np

from jarbes_py.bugs.rendering import portable

_NUMBERS_A_LINE = 8


def _array(value: Any) -> np.ndarray:
    """Floats, with NaN for what is unknown."""
    return np.ma.filled(np.ma.asarray(value, float), np.nan)


def _number(value: float) -> str:
    return "NA" if math.isnan(value) else portable(repr(float(value)).removesuffix(".0"))


def _r_value(value: Any, order: Any, data_label: str = "") -> str:
    if isinstance(value, str):
        return f'"{value}"'
    array = _array(value)
    if array.ndim == 0:
        return _number(float(array))
    lines = batched(map(_number, array.ravel(order).tolist()), _NUMBERS_A_LINE, strict=False)
    text = "c(" + ",\n  ".join(map(", ".join, lines)) + ")"
    if array.ndim == 1:
        return text
    return f"structure({data_label}{text}, .Dim = c({', '.join(map(str, array.shape))}))"


def r_dump(values: dict[str, Any]) -> str:
    """For JAGS and NIMBLE, which fill a matrix by column."""
    return "".join(f'"{name}" <- {_r_value(value, "F")}\n' for name, value in values.items())


def bugs_list(values: dict[str, Any]) -> str:
    """For OpenBUGS and MultiBUGS, which fill a matrix by row."""
    entries = (f"{name} = {_r_value(value, 'C', '.Data = ')}" for name, value in values.items())
    return "list(\n" + ",\n".join(entries) + "\n)\n"


def read_bugs_list(text: str) -> dict[str, np.ma.MaskedArray]:
    """The values that `bugs_list` wrote."""
    values = {}
    plain = re.sub(r"\s", "", text).replace("structure(.Data=", "").replace(",.Dim=", ";")
    for name, body in re.findall(r"(\w+)=(.*?)(?=,\w+=|$)", plain):
        numbers, _, sizes = body.replace("NA", "nan").partition(";")
        found = np.array(re.findall(r"nan|-?\d[\d.]*(?:E[+-]\d+)?", numbers), float)
        shape = [int(size) for size in re.findall(r"\d+", sizes)] or [-1]
        values[name] = np.ma.masked_invalid(found.reshape(shape))
    return values


def stan_json(values: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        array = np.asarray(value, float)
        return (
            array.astype(int) if np.all((array % 1 == 0) & (abs(array) < 2**31)) else array
        ).tolist()

    known = {name: plain(value) for name, value in values.items() if not np.ma.is_masked(value)}
    return json.dumps(known) + "\n"
