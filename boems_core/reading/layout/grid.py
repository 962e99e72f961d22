"""A sheet of text cells, before anything is known of its header or its types."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FILE_BYTES, MAX_ROWS
from boems_core.reading.values.cells import LONGEST_VALUE, holds_only
from boems_core.reading.values.dates import is_clock, is_date
from boems_core.reading.values.numbers import is_number

_ROWS_AT_ONCE = 20_000
ROOM_FOR_TITLES = 1_000
_MAX_COLUMNS = 16_384  # as in Excel
_TIDY_ASCII = bytes(range(32, 127)).translate(None, b"='")
_OTHER_DIGITS = "".join(
    filter(str.isdecimal, map(chr, [*range(0x660, 0x1C5A), *range(0xA620, 0xABFA), *range(0xFF10, 0xFF1A)]))
)
_TO_ASCII = str.maketrans("．，－／：", ".,-/:") | {
    ord(digit): str(unicodedata.digit(digit)) for digit in _OTHER_DIGITS
}


@dataclass(frozen=True)
class Grid:
    """`cells` is indexed by line number and has no blank rows. NaN pads a row that ends early."""

    cells: pd.DataFrame
    separator: str | None = None  # None for a workbook
    commented_headers: tuple[list[str], ...] = ()  # comments that may name the columns, likeliest first
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time, as opposed to a word."""
    return len(cell) <= LONGEST_VALUE and (is_number(cell) or is_date(cell) or is_clock(cell))


def build_grid(numbered_rows: Iterable[tuple[int, list[str]]], most_rows: int) -> pd.DataFrame:
    """Rows are packed a block at a time, so that no more than a block's cells are ever Python objects."""
    filled = ((number, row) for number, row in numbered_rows if any(map(str.strip, row)))
    blocks, height, width = [], 0, 0
    while block := dict(islice(filled, _ROWS_AT_ONCE)):
        height, width = height + len(block), max(width, *map(len, block.values()))
        check_grid_size(height, width, most_rows)
        padded = [row + [None] * (width - len(row)) for row in block.values()]
        blocks.append(pd.DataFrame(padded, index=list(block), dtype=str))
    if not blocks:
        return pd.DataFrame()
    return pd.concat(blocks).astype(str).apply(tidy)


def tidy(cells: pd.Series) -> pd.Series:
    """Without padding, odd spaces, or the ="…" and leading apostrophe that keep a cell as text in Excel."""
    if holds_only(cells, _TIDY_ASCII):
        return cells.str.strip() if cells.str.startswith(" ").any() or cells.str.endswith(" ").any() else cells
    if cells.str.contains("^[='\ufeff]|[\u00a0\u202f\u2009\u200b\n]").any():
        cells = cells.str.replace("[\u00a0\u202f\u2009\n]", " ", regex=True).str.replace(
            "[\ufeff\u200b]", "", regex=True
        )
        cells = cells.str.replace(r"""^="(.*)"$""", r"\1", regex=True).str.replace(
            r"^'([-+=@\d][^']*)$", r"\1", regex=True
        )
    if (has_other_digits := cells.str.contains(f"[{_OTHER_DIGITS}]")).any():
        cells = cells.mask(has_other_digits, cells[has_other_digits].str.translate(_TO_ASCII))
    return cells.str.strip()


def check_grid_size(rows: int, columns: int, most_rows: int = MAX_ROWS) -> None:
    if rows > most_rows + ROOM_FOR_TITLES:
        raise InputError(f"The file has more rows than the limit of {most_rows:,}. Keep fewer rows.")
    if columns > _MAX_COLUMNS or rows * columns > MAX_FILE_BYTES // 2:
        raise InputError(
            f"The file is past the limit of {_MAX_COLUMNS:,} columns or {MAX_FILE_BYTES // 2:,} cells. Keep only "
            "the columns you need."
        )
