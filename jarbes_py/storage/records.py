"""A spec as JSON. Reading it back builds plain data, and runs nothing."""

import json
import os
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.probability.priors import Prior, parse_prior
from jarbes_py.spec import Parameter, Role, Run, Spec
from jarbes_py.studies import Studies
from jarbes_py.studies.covariates import Design

_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in (Spec, Studies, Parameter, Design, Run)}


def to_json(value: Any) -> str:
    return json.dumps(_plain(value))


def from_json(text: str) -> Any:
    return json.loads(text, object_hook=_restored)


def _plain(value: Any) -> Any:
    """Every JSON object has one key, which names its kind, so users' keys cannot be mistaken."""
    if isinstance(value, Prior):
        return {"prior": repr(value)}
    if isinstance(value, Role):
        return {"role": value.value}
    if is_dataclass(value):
        return {
            type(value).__name__: [[f.name, _plain(getattr(value, f.name))] for f in fields(value)]
        }
    if isinstance(value, dict):
        return {"dict": [[str(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, pd.DataFrame):
        columns = [[str(name), _plain(column)] for name, column in value.items()]
        return {"table": [value.index.name, value.index.tolist(), columns]}
    if isinstance(value, pd.Series):
        return _column(value)
    if isinstance(value, np.ndarray):
        return {"array": value.tolist()}
    if isinstance(value, tuple | list):
        items = [_plain(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _column(column.cat.categories.to_series())
        return {"factor": [column.cat.codes.tolist(), levels, bool(column.cat.ordered)]}
    if column.dtype.kind in "biuf":
        values = column.astype(object).where(column.notna(), None)
        return {"column": [_plain(values.tolist()), str(column.dtype)]}
    return {"column": [[None if pd.isna(cell) else str(cell) for cell in column], None]}


def _restored(record: dict[str, Any]) -> Any:
    ((kind, content),) = record.items()
    if kind in _RECORDS:
        return _RECORDS[kind](**dict(content))
    if kind == "table":
        name, index, columns = content
        return pd.DataFrame(dict(columns), index=pd.Index(index, name=name))
    if kind == "column":
        return pd.Series(content[0], dtype=content[1]).array
    if kind == "factor":
        return pd.Categorical.from_codes(content[0], np.asarray(content[1]), content[2])
    makers: dict[str, Any] = {"prior": parse_prior, "role": Role, "array": np.array}
    return (makers | {"dict": dict, "tuple": tuple})[kind](content)
