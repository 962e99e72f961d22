"""Typed columns, from Parquet, pandas or arrays, become the cells of a table, so that one set of rules reads all."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_ROWS
from boems_core.reading.files.source import Arrays, Upload, check_file_size
from boems_core.reading.layout.finding import distinct_names
from boems_core.reading.layout.grid import check_grid_size, tidy
from boems_core.reading.layout.table import CellType, Table, check_input_count
from boems_core.reading.options import NO_ERRORS

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal")


def parquet_table(upload: Upload, most_rows: int) -> Table:
    """The table of a Parquet file, which is refused if it has more than `most_rows`."""
    import pyarrow.parquet as pq  # slow to import, and seldom needed

    try:
        file = pq.ParquetFile(io.BytesIO(upload.content))
        check_grid_size(file.metadata.num_rows, file.metadata.num_columns, most_rows)
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        check_file_size(f"Unpacked, {upload.filename}", sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{upload.filename} is a damaged Parquet file ({error}). Save it again.") from error
    return frame_table(frame, upload.filename, most_rows)


def arrays_table(arrays: Arrays, most_rows: int) -> Table:
    """The table of `x`, `y` and any `error`, whose rows are paired by position. It knows which column is what."""
    parts = [with_input_names(as_frame(arrays.x))]
    count, inputs = parts[0].shape
    check_input_count(inputs)
    if not inputs:
        raise InputError("x has no column. Give at least one input.")
    error = np.full(count, arrays.error) if np.isscalar(arrays.error) else arrays.error
    for what, given in [("y", arrays.y), *[("error", error)] * (error is not None)]:
        if len(part := as_frame(given, what)) != count:
            raise InputError(f"x has {count:,} rows and {what} has {len(part):,}. Give one {what} for each row of x.")
        if part.shape[1] != 1:
            raise InputError(f"{what} has {part.shape[1]} columns. Give one number for each row.")
        parts.append(part if isinstance(part.columns[0], str) else part.set_axis([what], axis=1))
    table = frame_table(pd.concat(parts, axis=1), arrays.name, most_rows)
    y, error, *_ = *table.columns[inputs:], NO_ERRORS
    return replace(table, roles={"x": tuple(table.columns[:inputs]), "y": y, "error": error, "wide": False})


def as_frame(given: Any, what: str = "x") -> pd.DataFrame:
    """A value, a list, an array or a pandas object as a frame, with its rows numbered from 0."""
    try:
        if isinstance(given, pd.Series | pd.Index):
            return given.to_frame().reset_index(drop=True)
        return pd.DataFrame(given if np.iterable(given) and not isinstance(given, str) else [given]).reset_index(
            drop=True
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must be one value for each row, or a table of rows by inputs ({error}).") from error


def with_input_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with x, or x1, x2 and so on, for columns that have no name."""
    numbered = ["x"] if frame.shape[1] == 1 else [f"x{place + 1}" for place in range(frame.shape[1])]
    return frame.set_axis([own if isinstance(own, str) else x for own, x in zip(frame, numbered, strict=True)], axis=1)


def frame_table(frame: pd.DataFrame, name: str, most_rows: int = MAX_ROWS) -> Table:
    """The table of a frame. An index that has a name, or is more than a row's number, becomes a column."""
    if frame.columns.empty:
        raise InputError(f"{name} is empty. Give a row for each observation.")
    check_grid_size(len(frame), frame.shape[1], most_rows)
    frame = frame.set_axis(_flat_names(frame.columns), axis=1)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    notes: list[str] = []
    names = distinct_names([str(label) for label in frame.columns], notes)
    written = {label: _written(values) for label, (_, values) in zip(names, frame.items(), strict=True)}
    columns = [tidy(pa.chunked_array(text.cast(pa.large_string()))) for text, _ in written.values()]
    cells = pa.table(columns, names).to_pandas().set_axis(range(1, len(frame) + 1))
    stored = {key: one[1] for key, one in written.items() if one[1]}
    orders = {
        label: tuple(
            tidy(pa.chunked_array(_written(kind.categories.to_series())[0].cast(pa.large_string()))).to_pylist()
        )
        for label, kind in zip(names, frame.dtypes, strict=True)
        if isinstance(kind, pd.CategoricalDtype) and kind.ordered
    }
    return Table(cells, name=name, notes=tuple(notes), stored=stored, orders=orders)


def _flat_names(columns: pd.Index) -> list[str]:
    """A header of several levels becomes one, without the levels that every column shares, such as a ticker."""
    levels = [columns.get_level_values(level).map(str) for level in range(columns.nlevels)]
    telling = [level for level in levels if len(set(level) - {""}) > 1]
    return [
        " ".join(filter(None, parts)) or str(whole)
        for whole, *parts in zip(levels[0], *(telling or levels), strict=True)
    ]


def with_plain_type(values: pd.Series) -> pd.Series:
    """The values with a type of NumPy's where one fits. A period becomes its first day."""
    if isinstance(values.dtype, pd.ArrowDtype):
        values = pa.array(values).to_pandas(date_as_object=False).set_axis(values.index).rename(values.name)
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype == np.dtype(object):
        values = values.astype(object).where(values.notna(), None).infer_objects()
    if values.dtype == np.dtype(object) and infer_dtype(values) in _NUMBERS:
        return values.astype(float)
    if values.dtype.kind == "c":
        raise InputError(f"'{values.name}' holds complex numbers. Give real ones.")
    return values.dt.start_time if isinstance(values.dtype, pd.PeriodDtype) else values


def _written(given: pd.Series) -> tuple[pa.Array, CellType | None]:
    """The values as Arrow is to write them, and what their text would not show."""
    values, is_category = with_plain_type(given), isinstance(given.dtype, pd.CategoricalDtype)
    if values.dtype.kind == "m":
        return pa.array(values / pd.Timedelta(hours=1)), "clock"
    if values.dtype.kind in "iuf":
        return pa.array(
            values.astype(float) if values.dtype.kind == "f" else values
        ), "text" if is_category else "number"
    if values.dtype == np.dtype(object):
        values = values.map(_as_text, na_action="ignore")
    return pa.array(values.astype(str)), "text" if is_category else None


def _as_text(cell: object) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
