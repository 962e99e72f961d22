"""Opening a file as a table, by what it holds rather than by what it is called."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePath

from charset_normalizer import from_bytes

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_ROWS
from boems_core.reading.files.frames import parquet_table
from boems_core.reading.files.source import Source, Upload, fetch
from boems_core.reading.files.text_grid import text_grid
from boems_core.reading.files.workbooks import workbook_table
from boems_core.reading.layout.finding import find_table
from boems_core.reading.layout.reports import with_labels_filled, without_subtotals
from boems_core.reading.layout.table import Table

_ZIP, _OLD_EXCEL, _PARQUET, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"
# A table has too few words to tell one legacy encoding from another: among more of them, a £ passes for Japanese.
_GUESSED_AMONG = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_NAMEABLE = ("utf-8", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "mac-roman")
_HEAD = 100_000  # bytes


def open_table(
    source: Source,
    sheet: str | None = None,
    wanted: Collection[str] = (),
    encoding: str | None = None,
    most_rows: int = MAX_ROWS,
    is_report: bool = True,
) -> Table:
    """Of a workbook, `sheet` or else the first that has data and the `wanted` columns. A report loses its totals."""
    upload = fetch(source)
    if upload.content.startswith((_ZIP, _OLD_EXCEL)):
        table = workbook_table(upload, sheet, wanted, most_rows, is_report)
    elif upload.content.startswith(_GZIP):
        raise InputError(f"{upload.filename} is compressed. Unpack it, and give the file inside.")
    elif upload.content.startswith(_PARQUET):
        table = parquet_table(upload, most_rows)
    else:
        table = _text_table(upload, encoding, wanted, most_rows, is_report)
    if sheet is not None and not table.sheets:
        table = table.noting("The file has no sheets, so --sheet was ignored.")
    table = with_labels_filled(table)
    return replace(without_subtotals(table) if is_report else table, name=PurePath(upload.filename).stem)


def _text_table(
    upload: Upload, encoding: str | None, wanted: Collection[str], most_rows: int, is_report: bool
) -> Table:
    shown = None if encoding else _spelling_of(wanted, upload)
    text, used = _decoded(upload, encoding or shown)
    grid = text_grid(text, upload.filename, most_rows)
    if grid.cells.empty:
        raise InputError(f"{upload.filename} is empty. Give a file with a row for each observation.")
    table = _with_keys_unpacked(find_table(grid, is_report))
    if encoding or used == "utf-8":
        return table
    note = f"The file's encoding is not UTF-8, and was read as {used}."
    if shown or used.startswith("utf"):
        return table.noting(note)
    return table.suspecting(
        f"{note} If its letters look wrong, give --encoding cp1250 (Central European), cp1251 (Cyrillic), cp932 "
        "(Japanese), cp949 (Korean), gb18030 (Chinese), mac-roman or another."
    )


def _spelling_of(names: Collection[str], upload: Upload) -> str | None:
    """The legacy encoding in which the file has a column that the user named. Such a name settles it."""
    for name in (name for name in names if not name.isascii()):
        for encoding in _NAMEABLE:
            spelled = name.encode(encoding, "ignore")
            if spelled.decode(encoding) == name and spelled in upload.content[:_HEAD]:
                return None if encoding in _NAMEABLE[:2] else encoding
    return None


def _decoded(upload: Upload, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        # Judging by one letter, it takes the first that decodes the whole file. By more, it takes a − for cp1252.
        best = from_bytes(upload.content, cp_isolation=_GUESSED_AMONG, steps=1, chunk_size=1, threshold=100).best()
        return (str(best), best.encoding.replace("_", "-")) if best is not None else ("\0", "")
    try:
        return upload.content.decode(encoding), encoding
    except UnicodeError as error:
        raise InputError(f"{upload.filename} is not written in {encoding}. Give another --encoding.") from error


def _with_keys_unpacked(table: Table) -> Table:
    first = table.columns[0]
    if "\\" not in first or "," not in first:
        return table
    # Eurostat packs the keys of a series into one cell, under "freq,unit,geo\TIME_PERIOD".
    names = first.partition("\\")[0].split(",")
    keys = table.cells[first].str.split(",", n=len(names) - 1, expand=True).reindex(columns=range(len(names)))
    keys = keys.fillna("").astype(str).set_axis(names, axis=1)
    return replace(table, cells=keys.join(table.cells.drop(columns=[first, *names], errors="ignore")))
