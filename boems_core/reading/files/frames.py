"""Typed columns, from a Parquet file or from pandas, written as the cells of a table."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa

from boems_core.base.errors import InputError
from boems_core.reading.files.source import Upload, check_file_size
from boems_core.reading.layout.finding import distinct_names
from boems_core.reading.layout.grid import check_grid_size, tidy
from boems_core.reading.layout.table import Table
from boems_core.reading.values.durations import format_duration


def parquet_table(upload: Upload, most_rows: int) -> Table:
    import pyarrow.parquet as pq  # slow to import, and seldom needed

    try:
        file = pq.ParquetFile(io.BytesIO(upload.content))
        check_grid_size(file.metadata.num_rows, file.metadata.num_columns, most_rows)
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        check_file_size(f"Unpacked, {upload.filename}", sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{upload.filename} is a damaged Parquet file ({error}). Save it again.") from error
    if frame.empty:
        raise InputError(f"{upload.filename} is empty. Give a file with a row for each observation.")
    return frame_table(frame, upload.filename)


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    frame = frame.set_axis(_flat_names(frame.columns), axis=1)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    notes: list[str] = []
    names = distinct_names([str(label) for label in frame.columns], notes)
    written = (pa.chunked_array(pa.array(_written(values), pa.large_string())) for _, values in frame.items())
    cells = pa.table(list(map(tidy, written)), names).to_pandas()
    return Table(cells.set_axis(range(1, len(frame) + 1)), name=name, notes=tuple(notes))


def _flat_names(columns: pd.Index) -> list[str]:
    """A header of several levels becomes one, without the levels that every column shares, such as a ticker."""
    levels = [columns.get_level_values(level).map(str) for level in range(columns.nlevels)]
    telling = [level for level in levels if len(set(level) - {""}) > 1]
    return [
        " ".join(filter(None, parts)) or str(whole)
        for whole, *parts in zip(levels[0], *(telling or levels), strict=True)
    ]


def _written(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "m":
        values = values.dt.total_seconds().map(format_duration, na_action="ignore")
    elif values.dtype == np.dtype(object) or isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).map(_as_text, na_action="ignore")
    return values.astype(str)


def _as_text(cell: object) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
