"""The table of a workbook: which sheet holds it, and its cells as text."""

import datetime
import io
import zipfile
from collections.abc import Collection
from dataclasses import replace

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.reading.files.source import Upload
from boems_core.reading.files.xlsx_details import XlsxDetails
from boems_core.reading.layout.finding import find_table
from boems_core.reading.layout.grid import Grid, build_grid, check_grid_size, is_value
from boems_core.reading.layout.table import Table, find_name, loosely
from boems_core.reading.values.cells import listing, quote
from boems_core.reading.values.durations import format_duration


def workbook_table(
    upload: Upload, sheet: str | None, wanted: Collection[str], most_rows: int, is_report: bool
) -> Table:
    """Of `sheet`, or else of the first visible sheet that has data and the `wanted` columns."""
    tables: list[Table] = []
    causes: list[str] = []
    try:
        details = XlsxDetails.of(upload)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        grids = [one for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        sheets = tuple(one.name for one in grids)
        visible = [one.name for one in grids if one.visible == SheetVisibleEnum.Visible]
        for name in visible if sheet is None else [find_name(sheet, workbook.sheet_names, "sheet")]:
            if name not in sheets:
                raise InputError(f"{quote(name)} is a chart, not a sheet of cells. Choose from {listing(sheets)}.")
            details.check_rows(name, most_rows)
            cells, cause = _cells(workbook.get_sheet_by_name(name), most_rows), details.unsaved_formulas(name)
            causes += filter(None, [cause])
            if cells.empty:
                continue
            table = find_table(Grid(cells), is_report)
            table = replace(table, sheets=sheets, sheet=name, counts_from_1904=details.counts_from_1904)
            tables.append(table.suspecting(cause) if cause else table)
            if all(_merit(table, wanted)):
                break
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{upload.filename} cannot be opened as a workbook ({error}). Unpack it if it is an archive, or save "
            "it again without a password."
        ) from error
    if sheet is None and (hidden := [name for name in sheets if name not in visible]) and not tables:
        causes.append(f"A hidden sheet is read only if you name it with --sheet: {listing(hidden)}.")
    if not tables:
        cure = " ".join(causes) or "Choose one with data."
        raise InputError(f"{upload.filename if sheet is None else quote(sheet)} is empty. {cure}")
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


def _cells(sheet: CalamineSheet, most_rows: int) -> pd.DataFrame:
    if sheet.start is None:
        return pd.DataFrame()
    check_grid_size(sheet.height, sheet.width, most_rows)
    clocks: set[int] = set()  # the columns that have held a time of day so far

    def written(place: int, cell: object) -> str:
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
            return str(int(cell))
        if isinstance(cell, datetime.time):
            clocks.add(place)
        elif isinstance(cell, datetime.date) and place in clocks and cell.year <= 1900:
            # Formatted as a clock, 25 hours are one o'clock on the first day of the workbook's calendar.
            cell = pd.Timestamp(cell) - pd.Timestamp("1899-12-31")
        return format_duration(cell.total_seconds()) if isinstance(cell, datetime.timedelta) else str(cell)

    rows = ([written(place, cell) for place, cell in enumerate(row)] for row in sheet.iter_rows())
    return build_grid(enumerate(rows, 1), most_rows)
