"""The one door for data: a file, a DataFrame and arrays all become a table of cells, and then a dataset."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_ROWS, MIN_ROWS
from boems_core.data.dataset import Dataset
from boems_core.reading.files.frames import arrays_table, as_frame, frame_table, parquet_table
from boems_core.reading.files.source import Arrays, Source, Upload, fetch
from boems_core.reading.files.text import text_table
from boems_core.reading.files.workbooks import workbook_table
from boems_core.reading.layout.reports import with_labels_filled, without_subtotals
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.selection import Reading, read_table

_ZIP, _OLD_EXCEL, _PARQUET, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"


def read_source(source: Source, options: ReadOptions, fewest: int = MIN_ROWS) -> Reading:
    """What `load_dataset` would give, with how it was read and any question that is still open."""
    return read_table(open_for(source, options), options, fewest)


def load_dataset(source: Source, options: ReadOptions | None = None, fewest: int = MIN_ROWS) -> Dataset:
    """The dataset of a path, "sample:NAME", an Upload, a DataFrame or Arrays, with at least `fewest` rows.

    What the `options` leave open is guessed, with a note. Where a guess could mislead, it raises AmbiguousError.
    """
    return read_source(source, options or ReadOptions(), fewest).settled()


def open_for(source: Source, options: ReadOptions) -> Table:
    """The table of the source. Of a workbook, that of the sheet with the columns that the `options` name."""
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted, options.encoding)


def open_table(
    source: Source,
    sheet: str | None = None,
    wanted: Collection[str] = (),
    encoding: str | None = None,
    most_rows: int = MAX_ROWS,
    is_report: bool = True,
) -> Table:
    """Of a workbook, `sheet` or else the first that has data and the `wanted` columns. A report loses its totals."""
    if isinstance(source, Arrays):
        table = arrays_table(source, most_rows)
    elif isinstance(source, str | os.PathLike | Upload):
        upload = fetch(source)
        if upload.content.startswith((_ZIP, _OLD_EXCEL)):
            table = workbook_table(upload, sheet, wanted, most_rows, is_report)
        elif upload.content.startswith(_GZIP):
            raise InputError(f"{upload.filename} is compressed. Unpack it, and give the file inside.")
        elif upload.content.startswith(_PARQUET):
            table = parquet_table(upload, most_rows)
        else:
            table = text_table(upload, encoding, most_rows, is_report)
        table = replace(table, name=PurePath(upload.filename).stem)
    else:
        table = frame_table(source if isinstance(source, pd.DataFrame) else as_frame(source, "data"), "data", most_rows)
    if sheet is not None and not table.sheets:
        table = table.noting("The file has no sheets, so --sheet was ignored.")
    table = with_labels_filled(table)
    return without_subtotals(table) if is_report else table
