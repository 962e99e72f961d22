"""New values of known inputs, as arrays, lists or pandas objects, turned into coordinates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from boems_core.arrays import Floats
from boems_core.data.columns import Column
from boems_core.errors import InputError


def as_frame(x: Any, what: str = "x") -> pd.DataFrame:
    """One column for each input. Periods become their first day and zoned times their local clock."""
    try:
        if isinstance(x, pd.Series | pd.Index):
            frame = x.to_frame()
        else:
            frame = pd.DataFrame(x if np.iterable(x) and not isinstance(x, str) else [x])
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{what} must be one value for each row, or a table of rows by inputs ({error})."
        ) from error
    frame = frame.reset_index(drop=True).infer_objects()
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.PeriodDtype):
            frame.isetitem(place, frame.iloc[:, place].dt.start_time.array)
        elif isinstance(dtype, pd.DatetimeTZDtype):
            frame.isetitem(place, frame.iloc[:, place].dt.tz_localize(None).array)
    return frame


def encode_rows(inputs: Sequence[Column], x_new: Any) -> Floats:
    frame = as_frame(x_new).rename(columns=str)
    names = [column.name for column in inputs]
    if frame.columns.is_unique and set(names) <= set(frame.columns):
        frame = frame[names]
    elif len(inputs) > 1 and frame.shape == (len(inputs), 1):
        frame = frame.T
    elif len(inputs) > 1 and set(names) & set(frame.columns):
        absent = next(name for name in names if name not in frame.columns or list(frame).count(name) > 1)
        raise InputError(f"The new rows need one column '{absent}'. The inputs are: {', '.join(names)}.")
    if frame.shape[1] != len(inputs):
        raise InputError(
            f"The new rows have {frame.shape[1]} columns, but the inputs are: {', '.join(names)}."
        )
    return np.column_stack([column.encode(frame.iloc[:, place]) for place, column in enumerate(inputs)])


def encode_values(column: Column, values: Any) -> Floats:
    series = as_frame(values).iloc[:, 0] if np.size(values) else pd.Series([], dtype=float)
    if column.kind == "category":
        coords = (
            series.astype(str).map({label: code for code, label in enumerate(column.levels)}).to_numpy(float)
        )
        expected = "one of " + ", ".join(column.levels)
    elif column.kind == "time":
        times = pd.to_datetime(series.astype(str), format="mixed", errors="coerce").to_numpy("datetime64[ms]")
        coords, expected = np.full(len(series), np.nan), "a date such as 2024-01-31"
        coords[~np.isnat(times)] = column.encode_times(times[~np.isnat(times)])
    else:
        coords, expected = pd.to_numeric(series, errors="coerce").to_numpy(float), "a finite number"
    if not np.isfinite(coords).all():
        raise InputError(f"'{series[~np.isfinite(coords)].iloc[0]}' in '{column.name}' is not {expected}.")
    return coords
