"""Into and out of the correlation scale, on which any two studies can be compared."""

from typing import Any

import numpy as np
import pandas as pd

from jarbes_py.errors import InputError
from jarbes_py.studies import read_studies


def correlation_from_p(p: Any, n: Any, sign: Any = 1) -> pd.DataFrame:
    """The correlation `r`, and Fisher's z as `TE` and `seTE`, from a two-sided p-value.

    Each argument is a number or a list. `sign` is 1 or -1, the direction of the association.
    """
    columns = np.broadcast_arrays(np.atleast_1d(p), n, sign)
    table = read_studies(pd.DataFrame(dict(zip(("p", "n", "sign"), columns, strict=True))))
    return table[["TE", "seTE"]].assign(r=np.tanh(table["TE"]))


def slope_from_correlation(r: Any, sd_exposure: float, sd_outcome: float) -> Any:
    """The change in outcome for a unit of exposure, in a population with these two SDs."""
    if not (np.all(np.abs(r) <= 1) and sd_exposure > 0 and sd_outcome > 0):
        raise InputError("r must lie from -1 to 1 (not Fisher's z), and both SDs above 0.")
    return np.multiply(r, sd_outcome / sd_exposure)
