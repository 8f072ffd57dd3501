"""Which names a script defines, and so which data, starts and monitors it takes."""

import re
from typing import Any

import numpy as np


def without_comments(script: str, mark: str = "#") -> str:
    return re.sub(f"{mark}.*", "", script)


def nodes(script: str, arrow: str = "~|<-|=") -> list[str]:
    """The names that a script defines; with `arrow="~"`, the random ones."""
    pattern = rf"([A-Za-z][\w.]*)\s*(?:\[[^~=\n]*?\])?\s*\)?\s*(?:{arrow})(?!=)"
    return list(dict.fromkeys(re.findall(pattern, without_comments(script))))


def data_for(script: str, data: dict[str, Any]) -> dict[str, Any]:
    used = set(re.findall(r"[A-Za-z][\w.]*", without_comments(script)))
    return {name: value for name, value in data.items() if name in used}


def observed_in(script: str, data: dict[str, Any]) -> list[str]:
    """The outcomes to which a script gives a distribution. Partly known labels do not count."""
    return [
        x for x in nodes(script, "~") if x in data and not isinstance(data[x], np.ma.MaskedArray)
    ]
