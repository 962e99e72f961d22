"""New values of known inputs, as arrays, lists or pandas objects, turned into coordinates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_MAGNITUDE
from boems_core.data.columns import BLANK, Column
from boems_core.data.month_grid import MonthGrid
from boems_core.reading.options import AmbiguousError
from boems_core.reading.values.cells import label_key
from boems_core.reading.values.dates import parse_periods


def as_frame(x: Any, what: str = "x") -> pd.DataFrame:
    """One column for each input. Periods become their first day and zoned times their local clock."""
    try:
        if isinstance(x, pd.Series | pd.Index):
            frame = x.to_frame()
        else:
            frame = pd.DataFrame(x if np.iterable(x) and not isinstance(x, str) else [x])
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be one value for each row, or a table of rows by inputs ({error}).") from error
    frame = frame.reset_index(drop=True).infer_objects()
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.PeriodDtype):
            frame.isetitem(place, frame.iloc[:, place].dt.start_time.array)
        elif isinstance(dtype, pd.DatetimeTZDtype):
            frame.isetitem(place, frame.iloc[:, place].dt.tz_localize(None).array)
    return frame


def encode_rows(inputs: Sequence[Column], x_new: Any) -> Floats:
    """(m, d) coordinates from arrays, lists or pandas objects. A frame's columns are matched by name."""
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
        raise InputError(f"The new rows have {frame.shape[1]} columns, but the inputs are: {', '.join(names)}.")
    return np.column_stack([encode_values(column, frame.iloc[:, place]) for place, column in enumerate(inputs)])


def encode_values(column: Column, values: Any) -> Floats:
    """Coordinates for the user's values, given as anything that pandas takes for a Series."""
    series = as_frame(values).iloc[:, 0] if np.size(values) else pd.Series([], dtype=float)
    if column.kind == "category":
        labels = series.astype(str)
        labels = labels.fillna(BLANK).replace("", BLANK) if column.has_blank else labels
        codes = {label: code for code, label in enumerate(column.levels)}
        coords = labels.map(codes | codes_of_new_names(column, labels)).to_numpy(float)
        expected = "one of " + ", ".join(column.levels)
    elif column.kind == "time":
        coords, expected = _time_coords(column, series), "a date such as 2024-01-31"
    elif (
        column.unit == "years"
        and series.dtype.kind not in "biuf"
        and pd.to_numeric(series.astype(str), errors="coerce").isna().all()
    ):
        coords = _time_coords(Column(column.name, "time", unit="years", grid=MonthGrid()), series)
        expected = "a year or a date"
    else:
        numbers = series.astype(str) if series.dtype.kind in "Mm" else series
        coords, expected = pd.to_numeric(numbers, errors="coerce").to_numpy(float), "a finite number"
    if not np.isfinite(coords).all():
        raise InputError(f"'{series[~np.isfinite(coords)].iloc[0]}' in '{column.name}' is not {expected}.")
    if np.abs(coords).max(initial=0) > MAX_MAGNITUDE:
        raise InputError(f"'{column.name}' reaches {np.abs(coords).max():g}, past the limit of {MAX_MAGNITUDE:g}.")
    return coords


def codes_of_new_names(column: Column, labels: pd.Series) -> dict[str, int]:
    """Where a blank means none, a name that the data never had is one more of their kind. Elsewhere it has no code."""
    if not column.has_blank:
        return {}
    codes, found = {label_key(level): code for code, level in enumerate(column.levels)}, {}
    for label in labels.unique():
        if label not in column.levels:
            found[label] = codes.setdefault(label_key(label), max(len(column.levels), max(codes.values()) + 1))
    return found


def _time_coords(column: Column, values: pd.Series) -> Floats:
    grain = None
    if values.dtype.kind != "M":
        field, grain = parse_periods(values.astype(str).str.strip().fillna("").rename(column.name))
        if isinstance(field.problem, AmbiguousError):
            raise InputError(f"'{values.iloc[0]}' may have its day or its month first. Write it like 2024-01-31.")
        values = field.values
    times = values.to_numpy("datetime64[ms]")
    if column.grid and grain == "month":  # a month means its own row, even in a series of month ends
        column = replace(column, grid=MonthGrid())
    coords = np.full(len(times), np.nan)
    coords[~np.isnat(times)] = column.encode_times(times[~np.isnat(times)])
    return coords
