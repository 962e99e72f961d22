"""The table of a workbook: which sheet holds it, and its cells as text."""

import datetime
import io
import string
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.reading.files.source import Upload, check_file_size
from boems_core.reading.layout.finding import find_table
from boems_core.reading.layout.grid import CellGrid, check_grid_size, grid_of_rows, is_value
from boems_core.reading.layout.table import Table, find_name, loosely
from boems_core.reading.values.cells import UNCALCULATED, listing, quote
from boems_core.reading.values.durations import format_duration


def workbook_table(
    upload: Upload, sheet: str | None, wanted: Collection[str], most_rows: int, is_report: bool
) -> Table:
    """Of `sheet`, or else of the first visible sheet that has data and the `wanted` columns."""
    tables: list[Table] = []
    try:
        xlsx = _Xlsx(upload)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        grids = [one for one in workbook.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        sheets = tuple(one.name for one in grids)
        visible = [one.name for one in grids if one.visible == SheetVisibleEnum.Visible]
        for name in visible if sheet is None else [find_name(sheet, workbook.sheet_names, "sheet")]:
            if name not in sheets:
                raise InputError(f"{quote(name)} is a chart, not a sheet of cells. Choose from {listing(sheets)}.")
            if not (grid := _grid(workbook.get_sheet_by_name(name), xlsx.uncalculated(name), most_rows)):
                continue
            counts_from_1904 = xlsx.is_set("workbookPr", "date1904")
            table = replace(find_table(grid, is_report), sheets=sheets, sheet=name, counts_from_1904=counts_from_1904)
            tables.append(table)
            if all(_merit(table, wanted)):
                break
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(
            f"{upload.filename} cannot be opened as a workbook ({error}). Unpack it if it is an archive, or save "
            "it again without a password."
        ) from error
    if not tables:
        hidden = [name for name in sheets if name not in visible and sheet is None]
        cure = (
            f"To read a hidden sheet, name it with --sheet: {listing(hidden)}." if hidden else "Choose one with data."
        )
        raise InputError(f"{upload.filename if sheet is None else quote(sheet)} is empty. {cure}")
    table = max(tables, key=lambda table: _merit(table, wanted))
    if sheet is None and len(sheets) > 1:
        others = listing(name for name in sheets if name != table.sheet)
        return table.noting(f"The sheet {quote(table.sheet)} was read. Choose another with --sheet: {others}.")
    return table


def _merit(table: Table, wanted: Collection[str]) -> tuple[bool, bool, bool]:
    """Contents pages and notes have few values, or one column of them."""
    names = set(map(loosely, table.columns))
    values = table.cells.iloc[:200, :200].map(is_value).to_numpy(bool)
    has_wanted = all(loosely(name) in names or name.isdecimal() for name in wanted)
    return has_wanted, values.sum() >= MIN_ROWS, values.sum() >= 2 * MIN_ROWS and values.any(axis=0).sum() > 1


def _grid(sheet: CalamineSheet, uncalculated: dict[int, list[int]], most_rows: int) -> CellGrid | None:
    if sheet.start is None:
        return None
    check_grid_size(sheet.height, sheet.width, most_rows)
    left = sheet.start[1]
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

    def cells(line: int, row: Sequence[object]) -> list[str]:
        found = [written(place, cell) for place, cell in enumerate(row)]
        for place in (column - left for column in uncalculated.get(line, ()) if column >= left):
            found += [""] * (place + 1 - len(found))
            found[place] = UNCALCULATED
        return found

    return grid_of_rows(((line, cells(line, row)) for line, row in enumerate(sheet.iter_rows(), 1)), most_rows)


class _Xlsx:
    """What an xlsx file says of itself and calamine does not pass on. Other workbooks say nothing."""

    def __init__(self, upload: Upload) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(upload.content)) if upload.content.startswith(b"PK") else None
        if self._archive:
            check_file_size(f"Unpacked, {upload.filename}", sum(part.file_size for part in self._archive.infolist()))
        self._book = ElementTree.fromstring(self._part("workbook.xml"))

    def is_set(self, tag: str, attribute: str) -> bool:
        return any(element.get(attribute) in ("1", "true") for element in self._book.iterfind("{*}" + tag))

    def uncalculated(self, sheet: str) -> dict[int, list[int]]:
        """By line, the columns of formulas without a value, as the libraries that write them leave them."""
        entries = [entry.attrib for entry in self._book.iterfind(".//{*}sheet") if entry.get("name") == sheet]
        ids = [value for entry in entries for key, value in entry.items() if key.endswith("}id")]
        links = [
            link for link in ElementTree.fromstring(self._part("_rels/workbook.xml.rels")) if link.get("Id") in ids
        ]
        content = self._part(links[0].get("Target", "").removeprefix("/xl/")) if links else b""
        # Some libraries put a 0 there, and ask for a calculation on opening.
        blanks = (None, "", "0") if self.is_set("calcPr", "fullCalcOnLoad") else (None, "")
        found: dict[int, list[int]] = {}
        for _, element in ElementTree.iterparse(io.BytesIO(content)) if b"f>" in content else ():
            if element.tag.endswith("}row"):
                for cell in element.iterfind("{*}c[{*}f][@r]"):
                    if cell.findtext("{*}v") not in blanks:
                        return {}  # the workbook has been calculated
                    if cell.get("t") != "str" and (letters := cell.attrib["r"].rstrip(string.digits)):
                        column = reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters, 0) - 1
                        found.setdefault(int(cell.attrib["r"].removeprefix(letters)), []).append(column)
                element.clear()
        return found

    def _part(self, name: str) -> bytes:
        is_there = self._archive and f"xl/{name}" in self._archive.namelist()
        return self._archive.read(f"xl/{name}") if self._archive and is_there else b"<none/>"
