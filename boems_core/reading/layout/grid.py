"""A sheet of text cells, before anything is known of its header or its types."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boems_core.base.arrays import Indices
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FILE_BYTES, MAX_ROWS
from boems_core.reading.values.cells import LONGEST_VALUE, holds_only
from boems_core.reading.values.dates import is_clock, is_date
from boems_core.reading.values.numbers import is_number

_ROWS_AT_ONCE = 20_000
ROOM_FOR_TITLES = 1_000
_MAX_COLUMNS = 16_384  # as in Excel
_TIDY_ASCII = bytes(range(32, 127)).translate(None, b"='")
_UNTIDY = {"[\u00a0\u202f\u2009\n]": " ", "[\ufeff\u200b]": "", '^="(.*)"$': r"\1", r"^'([-+=@\d][^']*)$": r"\1"}
_OTHER_DIGITS = "".join(
    filter(str.isdecimal, map(chr, [*range(0x660, 0x1C5A), *range(0xA620, 0xABFA), *range(0xFF10, 0xFF1A)]))
)
_TO_ASCII = str.maketrans("．，－／：", ".,-/:") | {
    ord(digit): str(unicodedata.digit(digit)) for digit in _OTHER_DIGITS
}


@dataclass(frozen=True, eq=False)
class CellGrid:
    """`cells` has no blank rows, and pads short ones. Each row has its number in `lines` and its length in `widths`."""

    cells: pa.Table
    lines: Indices
    widths: Indices
    separator: str | None = None  # None for a workbook
    comments: tuple[list[str], ...] = ()  # those that may name the columns, split into cells, likeliest first
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, start: int, stop: int, step: int = 1) -> list[list[str]]:
        """The cells of the rows in this range of places."""
        return as_lists(self.cells[start:stop:step])

    def row(self, place: int) -> list[str]:
        return self.rows(place, place + 1)[0]


def as_lists(cells: pa.Table) -> list[list[str]]:
    """The cells, row by row."""
    return list(map(list, zip(*(column.to_pylist() for column in cells.columns), strict=True)))


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time, as opposed to a word."""
    return len(cell) <= LONGEST_VALUE and (is_number(cell) or is_date(cell) or is_clock(cell))


def grid_of_rows(numbered_rows: Iterable[tuple[int, list[str]]], most_rows: int) -> CellGrid:
    """The grid of (line, cells) pairs. They are packed a block at a time, so that few are ever Python objects."""
    filled = ((number, row) for number, row in numbered_rows if any(row))
    blocks, lines, widths = [pa.table({})], list[int](), list[int]()
    while block := dict(islice(filled, _ROWS_AT_ONCE)):
        lines += block
        widths += map(len, block.values())
        check_grid_size(len(lines), max(widths), most_rows)
        columns = enumerate(zip_longest(*block.values()))
        blocks.append(pa.table({str(place): pa.array(cells, pa.large_string()) for place, cells in columns}))
    return tidy_grid(pa.concat_tables(blocks, promote_options="default"), np.array(lines), np.array(widths))


def tidy_grid(cells: pa.Table, lines: Indices, widths: Indices) -> CellGrid:
    """The grid of these rows, with tidy cells and without the rows that are blank."""
    columns = list(map(tidy, cells.columns))
    is_filled = reduce(np.logical_or, (pc.binary_length(one).to_numpy() for one in columns), np.zeros(len(lines), bool))
    cells = pa.table(columns, cells.column_names)
    return CellGrid(cells if is_filled.all() else cells.filter(is_filled), lines[is_filled], widths[is_filled])


def tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without nulls, padding, odd spaces, or the ="…" and leading apostrophe that keep a cell as text in Excel."""
    cells = cells.fill_null("") if cells.null_count else cells
    if holds_only(cells, _TIDY_ASCII):
        return pc.ascii_trim_whitespace(cells)
    for pattern, plain in _UNTIDY.items():
        if pc.any(pc.match_substring_regex(cells, pattern)).as_py():
            cells = pc.replace_substring_regex(cells, pattern, plain)
    if pc.any(pc.match_substring_regex(cells, f"[{_OTHER_DIGITS}]")).as_py():
        written = (cell.translate(_TO_ASCII) if any(map(str.isdecimal, cell)) else cell for cell in cells.to_pylist())
        cells = pa.chunked_array([list(written)], pa.large_string())
    return pc.utf8_trim_whitespace(cells)


def check_grid_size(rows: int, columns: int, most_rows: int = MAX_ROWS) -> None:
    """Raises InputError if a grid of this size is past `most_rows`, with room for titles, or the limit of cells."""
    if rows > most_rows + ROOM_FOR_TITLES:
        raise InputError(f"The file has more rows than the limit of {most_rows:,}. Keep fewer rows.")
    if columns > _MAX_COLUMNS or rows * columns > MAX_FILE_BYTES // 2:
        raise InputError(
            f"The file is past the limit of {_MAX_COLUMNS:,} columns or {MAX_FILE_BYTES // 2:,} cells. Keep only "
            "the columns you need."
        )
