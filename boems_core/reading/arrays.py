"""Datasets from the arrays, lists and pandas objects that the Python API takes."""

from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.reading.coordinates import as_frame
from boems_core.reading.options import ReadOptions
from boems_core.reading.rows.assemble import Rows, with_blanks_filled
from boems_core.reading.rows.preparing import dataset_of
from boems_core.reading.values.dates import parse_dates


def dataset_from_arrays(
    x: Any, y: Any, name: str = "data", error: Any = None, fewest: int = MIN_ROWS, options: ReadOptions | None = None
) -> Dataset:
    """Rows are paired by position. Rows with a missing value are left out, with a note.

    `error` is each row's standard deviation, or one for all rows. The `options` answer questions on the rows.
    """
    notes: list[str] = []
    options = options or ReadOptions()
    dataset = dataset_of(rows_from_arrays(x, y, error, notes), name, options, notes, fewest)[0]
    return replace(dataset, read_with=options.given)


def rows_from_arrays(x: Any, y: Any, error: Any, notes: list[str]) -> Rows:
    inputs = as_frame(x)
    target = _numbers(y, "y", len(inputs))
    if error is not None and np.ndim(error) == 0:
        error = np.full(len(inputs), error)
    errors = None if error is None else _numbers(error, "error", len(inputs))
    names = [
        label if isinstance(label, str) else "x" if inputs.shape[1] == 1 else f"x{place}"
        for place, label in enumerate(inputs.columns, 1)
    ]
    if len(set(names)) < len(names):
        raise InputError("Two columns of x have the same name. Rename one.")
    typed = {
        label: with_blanks_filled(_typed(inputs.iloc[:, at].rename(label), label), notes)
        for at, label in enumerate(names)
    }
    return Rows(pd.DataFrame(typed), target, errors, utc_offsets=_utc_offsets(x)).cleaned(notes)


def _utc_offsets(x: Any) -> pd.Series | None:
    """Of the first column of times with a zone, which `as_frame` puts on their local clock."""
    if not isinstance(x, pd.Index | pd.Series | pd.DataFrame):
        return None
    for _, times in pd.DataFrame(x).reset_index(drop=True).select_dtypes("datetimetz").items():
        return (times.dt.tz_localize(None) - times.dt.tz_convert(None)) / pd.Timedelta(minutes=1)
    return None


def _numbers(given: Any, what: str, count: int) -> pd.Series:
    frame = as_frame(given, what)
    if len(frame) != count:
        raise InputError(f"x has {count:,} rows and {what} has {len(frame):,}. Give one {what} for each row of x.")
    if frame.shape[1] != 1:
        raise InputError(f"{what} has {frame.shape[1]} columns. Give one number for each row.")
    values = _typed(frame.iloc[:, 0], what)
    if values.dtype.kind != "f":
        raise InputError(f"{what} must hold numbers, not values such as '{values.dropna().iloc[0]}'.")
    return values.rename(values.name if isinstance(values.name, str) else what)


def _holds_decimals(values: pd.Series) -> bool:
    """As a database gives them, perhaps among other numbers."""
    kinds = set(map(type, values.dropna())) if values.dtype.kind == "O" else set()
    return Decimal in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds)


def _typed(values: pd.Series, name: str) -> pd.Series:
    if values.dtype.kind == "c":
        raise InputError(f"'{name}' holds complex numbers. Give real ones.")
    if values.dtype.kind == "M":
        return values.astype("datetime64[ms]")
    if values.dtype.kind == "m":
        return values / pd.Timedelta(days=1)
    if values.dtype.kind in "biuf" or values.isna().all():
        return values.astype(float)
    if _holds_decimals(values):
        return values.map(float, na_action="ignore").fillna(np.nan).astype(float)
    text = values.astype(str)
    if text.dropna().str.fullmatch(r"\d{4}-\d\d(-\d\d([T ]\d.*)?)?").all():
        dates = parse_dates(text.fillna("").rename(name))
        return text if dates.problem else dates.values
    return text.mask(text == "")
