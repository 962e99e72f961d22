"""Numbers too large or too small to compute with are refused when they are read."""

import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_MAGNITUDE, MIN_SPREAD
from boems_core.reading.values.cells import quote


def check_magnitude(values: pd.Series) -> None:
    if values.dtype.kind == "f" and values.abs().max() > MAX_MAGNITUDE:
        largest = float(values.loc[values.abs().idxmax()])
        raise InputError(
            f"{quote(values.name)} holds {largest:g}, past the limit of {MAX_MAGNITUDE:g}. Give it in larger units "
            f"or, if that stands for a missing value, give --missing={largest!r}."
        )


def check_spread(values: pd.Series) -> None:
    if values.dtype.kind == "f" and 0 < (spread := values.max() - values.min()) < MIN_SPREAD:
        raise InputError(
            f"{quote(values.name)} varies by only {spread:g}, below the limit of {MIN_SPREAD:g}. Give it in smaller "
            "units."
        )
