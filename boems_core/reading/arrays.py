"""Datasets from the arrays, lists and pandas objects that the Python API takes."""

from typing import Any

import pandas as pd

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.reading.assemble import assemble
from boems_core.reading.coordinates import as_frame
from boems_core.reading.values.dates import parse_dates


def dataset_from_arrays(x: Any, y: Any, name: str = "data") -> Dataset:
    """Rows of `x` and `y` are paired by position. Rows with a missing value are left out, with a note."""
    inputs, targets = as_frame(x), as_frame(y, "y")
    if len(inputs) != len(targets):
        raise InputError(f"x has {len(inputs):,} rows and y has {len(targets):,}. Give one y for each row of x.")
    if targets.shape[1] != 1:
        raise InputError(f"y has {targets.shape[1]} columns. Give one number for each row.")
    names = [
        label if isinstance(label, str) else "x" if inputs.shape[1] == 1 else f"x{place}"
        for place, label in enumerate(inputs.columns, 1)
    ]
    if len(set(names)) < len(names):
        raise InputError("Two columns of x have the same name. Rename one.")
    target = _typed(targets.iloc[:, 0], "y")
    if target.dtype.kind != "f":
        raise InputError(f"y must hold numbers, not values such as '{target.dropna().iloc[0]}'.")
    typed = pd.DataFrame({label: _typed(inputs.iloc[:, place], label) for place, label in enumerate(names)})
    return assemble(typed, target.rename(target.name if isinstance(target.name, str) else "y"), name)


def _typed(values: pd.Series, name: str) -> pd.Series:
    if values.dtype.kind == "c":
        raise InputError(f"'{name}' holds complex numbers. Give real ones.")
    if values.dtype.kind == "M":
        return values.astype("datetime64[ms]")
    if values.dtype.kind == "m":
        return values / pd.Timedelta(days=1)
    if values.dtype.kind in "biuf" or values.isna().all():
        return values.astype(float)
    text = values.astype(str)
    if text.dropna().str.fullmatch(r"\d{4}-\d\d(-\d\d([T ]\d.*)?)?").all():
        dates = parse_dates(text.fillna("").rename(name))
        return text if dates.problem else dates.values
    return text
