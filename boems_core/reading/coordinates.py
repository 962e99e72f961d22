"""New values of known inputs, as arrays, lists or pandas objects, turned into coordinates."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_MAGNITUDE
from boems_core.data.columns import NOT_GIVEN, Column
from boems_core.data.dataset import Dataset
from boems_core.data.month_grid import MonthGrid
from boems_core.reading.files.frames import as_frame, frame_table, with_input_names, with_plain_type
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.split_time import find_time_parts, join_time_parts
from boems_core.reading.spellings import in_steps_of
from boems_core.reading.values.cells import is_missing_mark, label_key, missing_marks
from boems_core.reading.values.dates import parse_periods
from boems_core.reading.values.local_days import nearest_days

_CLOCKED = ("minute", "second")


def encode_rows(dataset: Dataset, x_new: Any, needed: Collection[int] | None = None) -> Floats:
    """The (m, d) coordinates of arrays, lists or pandas objects, which are read as the dataset's own inputs were.

    Columns are matched by name, or else by position. Given the inputs that are `needed`, the others may be absent, and
    a table's blanks and new labels are NaN.
    """
    names, frame = [column.name for column in dataset.inputs], as_frame(x_new)
    if len(names) > 1 and frame.shape == (len(names), 1):
        frame = frame.T.infer_objects().reset_index(drop=True)
    if frame.shape[1] == len(names) and not set(names) & set(frame):
        frame = frame.set_axis(names, axis=1)
    table = in_steps_of(dataset, frame_table(with_input_names(frame), "x"))
    fields = Fields(table, ReadOptions(**dataset.spellings).spelled_as(dataset.read_with))
    x, blanks = unknown_rows(dataset, len(table.cells)), needed is not None and not dataset.is_series
    for dim, column in enumerate(dataset.inputs):
        if needed is None or dim in needed or dim == dataset.time_input or column.name in table.columns:
            x[:, dim] = encode_values(column, _values_for(column, fields, names), blanks)
    return x


def unknown_rows(dataset: Dataset, count: int) -> Floats:
    """What stands for the inputs that are not given: NaN in a table, and typical values in a series."""
    typical = np.quantile(dataset.x, 0.5, axis=0, method="lower")
    return np.tile(typical if dataset.is_series else typical * np.nan, (count, 1))


def _values_for(column: Column, fields: Fields, names: list[str]) -> pd.Series:
    """Typed where that gives the column's type, and otherwise as written."""
    table = fields.table
    if column.kind == "time" and len(table.columns) > len(names):  # it may be split over several
        own = [name for name in table.columns if name == column.name or name not in names]
        if (parts := find_time_parts(fields, own)) and (column.name not in own or column.precision in _CLOCKED):
            return join_time_parts(fields, parts).values
    if column.name not in table.columns:
        raise InputError(f"The new rows need one column '{column.name}'. The inputs are: {', '.join(names)}.")
    cells = table.cells[column.name]
    if column.kind == "category" or (column.grid and parse_periods(cells[:1])[1] == "month"):
        return cells
    field = fields[column.name]
    if (
        field.problem
        or (field.values.isna() & ~missing_marks(cells)).any()
        or field.kind == "text"
        or (field.kind == "time") != (column.kind == "time")
    ):
        return cells
    return nearest_days(field.values) if field.in_utc and column.precision not in _CLOCKED else field.values


def encode_values(column: Column, values: Any, blanks: bool = False) -> Floats:
    """Coordinates for the user's values, as anything that pandas takes. With `blanks`, NaN for those and new labels."""
    series = with_plain_type(as_frame(values).iloc[:, 0]) if np.size(values) else pd.Series([], dtype=float)
    if column.kind == "category":
        coords = level_codes(column, series.astype(str).fillna("")).to_numpy()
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
    is_wrong = ~np.isfinite(coords)
    if blanks and is_wrong.any():
        is_wrong &= column.kind != "category" and ~missing_marks(series.astype(str).fillna("")).to_numpy()
    if is_wrong.any():
        raise InputError(f"'{series[is_wrong].iloc[0]}' in '{column.name}' is not {expected}.")
    if (largest := np.abs(np.nan_to_num(coords)).max(initial=0)) > MAX_MAGNITUDE:
        raise InputError(f"'{column.name}' reaches {largest:g}, past the limit of {MAX_MAGNITUDE:g}.")
    return coords


def level_codes(column: Column, labels: pd.Series) -> pd.Series:
    """Each label's coordinate in a category, or NaN. Where a blank means none, a new name gets a new coordinate."""
    found = {level: code for code, level in enumerate(column.levels)}
    loose = {label_key(level): code for level, code in found.items()}
    for label in labels[~labels.isin(found)].dropna().unique():
        if column.has_blank:
            new = 0 if is_missing_mark(label) else max(len(column.levels), max(loose.values()) + 1)
            loose.setdefault(label_key(label), new)
        if NOT_GIVEN in found and is_missing_mark(label):
            found[label] = found[NOT_GIVEN]
        elif label_key(label) in loose:
            found[label] = loose[label_key(label)]
    return labels.map(found).astype(float)


def _time_coords(column: Column, values: pd.Series) -> Floats:
    grain = None
    if values.dtype.kind != "M" or isinstance(values.dtype, pd.DatetimeTZDtype):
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
