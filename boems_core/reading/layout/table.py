"""A table of text cells with named columns."""

import difflib
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_INPUTS
from boems_core.reading.values.cells import label_key, listing, quote
from boems_core.reading.values.dates import is_date

CellType = Literal["number", "clock", "text"]

_MOST_LABELS = 1_000


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is indexed by the line that each row came from."""

    cells: pd.DataFrame
    unnamed: frozenset[str] = frozenset()  # columns that are called by their number
    separator: str | None = None  # None for a file that stores numbers as numbers
    name: str = "data"
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    notes: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()  # those of the notes that may explain any later refusal
    counts_from_1904: bool = False  # as workbooks of old Macs count their days
    stored: Mapping[str, CellType] = field(default_factory=dict)  # by column, the types that the source itself gave
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by column, the labels that it ranks
    roles: Mapping[str, Any] = field(default_factory=dict)  # the reading options that arrays settle by their places

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """The values of each column that sorts the rows into groups: words, or a few whole numbers."""
        labels = {}
        for name, cells in self.cells.items():
            values = cells[cells != ""].drop_duplicates()
            if not 1 < len(values) <= _MOST_LABELS:
                continue
            are_words = values.str[0].str.isalpha().mean() > 0.5 and not values.map(is_date).any()
            if are_words or (len(values) <= len(cells) / 8 and values.str.isdigit().all()):
                labels[str(name)] = values.tolist()
        return labels

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    @contextmanager
    def naming_causes(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.args = (" ".join([str(error), *self.causes]),)
            raise

    def column(self, wanted: str) -> str:
        return find_name(wanted, self.columns, "column")


def loosely(name: str) -> str:
    """The name without what people vary: letter case, spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_name(wanted: str, names: list[str], what: str) -> str:
    """The name that the user means: as written, in another letter case, or by its number."""
    if wanted in names:
        return wanted
    by_loose_name = {loosely(name): name for name in reversed(names)}
    if loosely(wanted) in by_loose_name:
        return by_loose_name[loosely(wanted)]
    if wanted.isdecimal() and len(wanted) < 6 and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    close = difflib.get_close_matches(loosely(wanted), by_loose_name, n=1)
    hint = f" Did you mean {quote(by_loose_name[close[0]])}?" if close else ""
    raise InputError(f"There is no {what} {quote(wanted)}.{hint} The {what}s are {listing(names, 20)}.")


def keep_rows(table: Table, conditions: tuple[str, ...]) -> Table:
    """The rows that meet every COLUMN=VALUE. Several values for one column are alternatives."""
    wanted: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"Write --where as COLUMN=VALUE, not {quote(condition)}.")
        wanted.setdefault(table.column(name), []).append(value.strip())
    cells = table.cells
    for name, values in wanted.items():
        cells = cells[pd.concat([_equal(cells[name], value) for value in values], axis=1).any(axis=1).to_numpy()]
    if not conditions:
        return table
    note = f"{len(cells):,} of {len(table.cells):,} rows have {' and '.join(conditions)}."
    return replace(
        table, cells=cells, name=f"{table.name} ({', '.join(v for vs in wanted.values() for v in vs)})"
    ).noting(note)


def _equal(cells: pd.Series, value: str) -> pd.Series:
    key = label_key(value)
    equal = cells.isin([label for label in cells.unique() if label_key(label) == key])
    if not equal.any():
        equal = pd.to_numeric(cells, errors="coerce") == pd.to_numeric(value, errors="coerce")
    if not equal.any():
        present = cells.unique().tolist()
        close = difflib.get_close_matches(value, present[:5000], n=3)
        raise InputError(
            f"No row has {quote(value)} in {quote(cells.name)}. "
            f"Its values include {listing(dict.fromkeys(close + present), 8)}."
        )
    return equal


def check_input_count(count: int) -> None:
    """Raises InputError for more inputs than the limit."""
    if count > MAX_INPUTS:
        raise InputError(f"There are {count:,} inputs, past the limit of {MAX_INPUTS}. Choose some with --x.")
