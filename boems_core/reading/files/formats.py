"""Opening a file as a table, by what it holds rather than by what it is called."""

import datetime
import io
import zipfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from boems_core.errors import InputError
from boems_core.limits import MIN_ROWS
from boems_core.reading.files.source import Source, Upload, check_file_size, fetch
from boems_core.reading.files.text_grid import text_grid
from boems_core.reading.layout.finding import find_table
from boems_core.reading.layout.grid import Grid, build_grid, check_grid_size, is_value, tidy
from boems_core.reading.layout.reports import with_labels_filled, without_subtotals
from boems_core.reading.layout.table import Table, find_name, loosely
from boems_core.reading.values.cells import listing, quote

_ZIP, _OLD_EXCEL, _PARQUET, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"


def open_table(source: Source, sheet: str | None = None, wanted: Collection[str] = ()) -> Table:
    """Of a workbook, `sheet` or else the first sheet that has data and the `wanted` columns."""
    upload = fetch(source)
    if upload.content.startswith((_ZIP, _OLD_EXCEL)):
        table = _workbook_table(upload, sheet, wanted)
    elif upload.content.startswith(_GZIP):
        raise InputError(f"{upload.filename} is compressed. Unpack it, and give the file inside.")
    else:
        table = _parquet_table(upload) if upload.content.startswith(_PARQUET) else _text_table(upload)
        if sheet is not None:
            table = table.noting("The file has no sheets, so --sheet was ignored.")
    return replace(without_subtotals(with_labels_filled(table)), name=PurePath(upload.filename).stem)


def _text_table(upload: Upload) -> Table:
    grid = text_grid(upload.content, upload.filename)
    if grid.cells.empty:
        raise InputError(f"{upload.filename} is empty. Give a file with a row for each observation.")
    table = find_table(grid)
    first = table.columns[0]
    if "\\" not in first or "," not in first:
        return table
    # Eurostat packs the keys of a series into one cell, under "freq,unit,geo\TIME_PERIOD".
    names = first.partition("\\")[0].split(",")
    keys = table.cells[first].str.split(",", n=len(names) - 1, expand=True).reindex(columns=range(len(names)))
    keys = keys.fillna("").astype(str).set_axis(names, axis=1)
    return replace(table, cells=keys.join(table.cells.drop(columns=[first, *names], errors="ignore")))


def _parquet_table(upload: Upload) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(upload.content))
        check_grid_size(file.metadata.num_rows, file.metadata.num_columns)
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        check_file_size(f"Unpacked, {upload.filename}", sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{upload.filename} is a damaged Parquet file ({error}). Save it again.") from error
    if frame.empty:
        raise InputError(f"{upload.filename} is empty. Give a file with a row for each observation.")
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(str).fillna("").apply(tidy).rename(columns=str).set_axis(range(1, len(frame) + 1))
    return Table(cells.loc[:, ~cells.columns.duplicated()])


def _workbook_table(upload: Upload, sheet: str | None, wanted: Collection[str]) -> Table:
    tables = []
    try:
        if upload.content.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(upload.content)) as archive:
                check_file_size(f"Unpacked, {upload.filename}", sum(part.file_size for part in archive.infolist()))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        sheets = tuple(workbook.sheet_names)
        for name in sheets if sheet is None else [find_name(sheet, list(sheets), "sheet")]:
            if table := _sheet_table(workbook, name):
                tables.append(replace(table, sheets=sheets, sheet=name))
                if all(_merit(table, wanted)):
                    break
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{upload.filename} cannot be opened as a workbook ({error}). Unpack it if it is an archive, or save "
            "it again without a password."
        ) from error
    if not tables:
        raise InputError(f"{upload.filename if sheet is None else quote(sheet)} is empty. Choose one with data.")
    table = max(tables, key=lambda table: _merit(table, wanted))
    if sheet is None and len(sheets) > 1:
        others = listing(name for name in sheets if name != table.sheet)
        return table.noting(f"The sheet {quote(table.sheet)} was read. Choose another with --sheet: {others}.")
    return table


def _merit(table: Table, wanted: Collection[str]) -> tuple[bool, bool, bool]:
    """Contents pages and notes have few values, or one column of them."""
    names = set(map(loosely, table.columns))
    values = table.cells.iloc[:200].map(is_value).to_numpy(bool)
    has_wanted = all(loosely(name) in names or name.isdecimal() for name in wanted)
    return has_wanted, values.sum() >= MIN_ROWS, values.sum() >= 2 * MIN_ROWS and values.any(axis=0).sum() > 1


def _sheet_table(workbook: CalamineWorkbook, name: str) -> Table | None:
    sheet = workbook.get_sheet_by_name(name)
    if sheet.start is None:
        return None
    check_grid_size(sheet.height, sheet.width)
    cells = build_grid(enumerate(([_written(cell) for cell in row] for row in sheet.iter_rows()), 1))
    return None if cells.empty else find_table(Grid(cells))


def _written(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        return str(cell).replace("1 day, 0:", "24:")
    return str(cell)
