"""What every reader of text cells shares: marks for a missing value, and fast matching of whole columns."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boems_core.base.errors import InputError

_SIGNS = ("", ".", "..", "...", "…", ":", "?", "-", "--", "---", "–", "—", "*", "**", "***", "****", "*****")
_WORDS = ("na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "missing", "not available", "no data")
UNCALCULATED = "#uncalculated"  # stands for a formula that has no saved value
_SPREADSHEET_ERRORS = (UNCALCULATED, "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!")
_MISSING = frozenset(_SIGNS + _WORDS + _SPREADSHEET_ERRORS)
_BYTES_AT_ONCE = 2**16  # stays in the processor's cache
_MOST_UNREADABLE = 0.1
FIGURES = b"0123456789+-.,:/ "
LONGEST_VALUE = 80  # no number or date takes more characters


class Doubt(str):
    """A note that puts the result in doubt. It becomes one of the dataset's warnings."""


@dataclass(frozen=True)
class Field:
    """A column with its type. Numbers are floats, times datetime64, and a clock is hours since midnight."""

    kind: Literal["number", "time", "clock", "text"]
    values: pd.Series
    notes: tuple[str, ...] = ()
    problem: InputError | None = None  # raised only if the column is used
    utc_offsets: pd.Series | None = None  # minutes, for times written with one
    in_utc: bool = False  # whether the times are known to be UTC's, which is seldom the local clock


def is_missing_mark(cell: str) -> bool:
    return cell.lower() in _MISSING


def missing_marks(cells: pd.Series) -> pd.Series:
    """A mask of the cells that are empty or say that a value is missing."""
    return (cells if holds_only(cells, FIGURES) else cells.str.lower()).isin(_MISSING)


def holds_only(cells: pd.Series | pa.ChunkedArray, characters: bytes) -> bool:
    """Whether the column surely has no other characters. It scans the bytes, at a fraction of a pattern's cost."""
    array = pa.array(cells, pa.large_string()) if isinstance(cells, pd.Series) else cells
    for chunk in filter(len, getattr(array, "chunks", [array])):
        _, offsets, text = chunk.buffers()
        start, stop = np.frombuffer(offsets, np.int64)[[chunk.offset, chunk.offset + len(chunk)]].tolist()
        for at in range(start, stop, _BYTES_AT_ONCE):
            if text[at : min(stop, at + _BYTES_AT_ONCE)].to_pybytes().translate(None, characters):
                return False
    return True


def extract(cells: pd.Series, pattern: str) -> pd.DataFrame:
    """The named groups of a pattern that matches whole cells, and NaN where it does not.

    Arrow matches in linear time and without a Python object for each cell, which `str.extract` does not.
    """
    groups = pc.extract_regex(pa.array(cells, pa.large_string()), f"^(?:{pattern})$")
    parts = {field.name: part.to_pandas() for field, part in zip(groups.type, groups.flatten(), strict=True)}
    return pd.DataFrame(parts, dtype=str).set_axis(cells.index)


def cast(cells: pd.Series, kind: pa.DataType) -> pa.Array:
    """An empty cell becomes null, and one that Arrow cannot read raises ArrowInvalid."""
    is_empty = cells == ""
    return pc.cast(pa.array(cells.mask(is_empty) if is_empty.any() else cells, pa.large_string()), kind)


def to_floats(cells: pd.Series) -> pd.Series:
    """Cells that are plain numbers, empty or NaN, correctly rounded."""
    floats = cast(cells, pa.float64())
    return pd.Series(floats.to_numpy(zero_copy_only=False), index=cells.index, name=cells.name)


def spread(cells: pd.Series, count: int = 200) -> pd.Series:
    """About `count` cells from all along a column."""
    return cells.iloc[:: max(1, len(cells) // count)]


def label_key(label: str) -> str:
    """The same for labels that differ only in letter case, spaces, a closing full stop or their Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def quote(text: object) -> str:
    """The text in quotes, cut to a length that fits a message."""
    shown = str(text)
    return f"'{shown[:77]}…'" if len(shown) > 80 else f"'{shown}'"


def count_rows(count: int, singular: str, plural: str) -> str:
    """'1 row has' or '2 rows have', with the verb's two forms."""
    return f"1 row {singular}" if count == 1 else f"{count:,} rows {plural}"


def listing(texts: object, most: int = 4) -> str:
    """The first `most` of the texts in quotes, and how many more there are."""
    shown = list(texts)  # type: ignore[call-overload]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(map(quote, shown[:most])) + more


def account_for_unread(cells: pd.Series, read: pd.Series, what: str) -> tuple[list[str], InputError | None]:
    """Notes on the cells that gave no value, and an error if too many of them look as if they held one."""
    if read.all():
        return [], None
    unread = cells[~read & (cells != "")]
    garbled = unread[unread.str.contains(r"\d") & ~missing_marks(unread)]
    notes = []
    if len(words := unread[~unread.isin(garbled)].unique()):
        notes.append(f"In {quote(cells.name)}, {listing(words)} {'counts' if len(words) == 1 else 'count'} as missing.")
    if garbled.empty:
        return notes, None
    where = f"{quote(garbled.iloc[0])} on line {garbled.index[0]}"
    if len(garbled) > max(1, _MOST_UNREADABLE * read.sum()):
        return notes, InputError(
            f"{len(garbled):,} cells of {quote(cells.name)} are not {what}s written like the rest, first {where}. "
            "Write them all in one way."
        )
    others = f", like {len(garbled) - 1:,} more" if len(garbled) > 1 else ""
    return [*notes, f"In {quote(cells.name)}, {where} is not a {what} and counts as missing{others}."], None
