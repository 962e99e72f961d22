"""A long file as groups of rows, each named by its values in one column or in several."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FORECAST_ROWS, MAX_GROUPS, MIN_ROWS_IN_GROUP
from boems_core.data.columns import BLANK
from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.loading import open_for
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.selection import Selection, read_rows, select_columns
from boems_core.reading.values.cells import label_key, listing, quote

Labels = tuple[str, ...]
"""A group's value in each of the columns that name it."""


def name_of(labels: Labels) -> str:
    """A group's name as it is shown."""
    return " / ".join(label or BLANK for label in labels)


def asked_of(labels: Labels, question: AmbiguousError) -> AmbiguousError:
    """One group's question stops them all, because its answer holds for all."""
    return AmbiguousError(f"In the group {quote(name_of(labels))}: {question}", question.option, question.answers)


@dataclass(frozen=True, eq=False)
class GroupedRows:
    selection: Selection
    by: tuple[str, ...]
    members: dict[Labels, np.ndarray]
    """The rows of each group, in file order."""

    def dataset(self, labels: Labels) -> Dataset:
        rows = self.members[labels]
        if "" in labels:
            raise InputError(
                f"{len(rows):,} rows have no {quote(self.by[labels.index('')])}. Fill it in to forecast them."
            )
        return replace(read_rows(self.selection, rows, MIN_ROWS_IN_GROUP).settled(), name=name_of(labels))

    def datasets(self) -> Iterator[tuple[Labels, Dataset | InputError]]:
        """Each group's, or the reason why it has none."""
        for labels in self.members:
            try:
                yield labels, self.dataset(labels)
            except AmbiguousError as question:
                raise asked_of(labels, question) from None
            except InputError as error:
                yield labels, error


def open_groups(source: Source, options: ReadOptions, by: Sequence[str]) -> GroupedRows:
    """The rows of a source, read by the `options` and parted by the columns `by`."""
    return grouped(open_for(source, options), options, by)


def grouped(table: Table, options: ReadOptions, by: Sequence[str]) -> GroupedRows:
    """An item of `by` is a column, or several with commas."""
    with table.naming_causes():
        columns = tuple(dict.fromkeys(table.column(name) for given in by for name in _names_in(given, table)))
        selection = select_columns(table, options, reserved=columns)
    fields, labels = selection.fields, {}
    for name in columns:
        if name in (*selection.roles.x, selection.roles.y) or name not in fields.table.columns:
            raise InputError(f"{quote(name)} cannot both name the groups and hold their data. Group by another column.")
        labels[name] = fields.table.cells[name].reset_index(drop=True)
        if fields[name].kind == "text":
            labels[name] = fields[name].values.fillna(labels[name])
    frame = pd.DataFrame(labels)
    if (count := len(frame.drop_duplicates())) > MAX_GROUPS:
        raise InputError(
            f"{listing(columns)} make{'s' * (len(columns) == 1)} {count:,} groups, past the limit of {MAX_GROUPS:,}. "
            "Keep some with --where, or group by another column."
        )
    return GroupedRows(selection, columns, rows_by_labels(frame))


def _names_in(given: str, table: Table) -> list[str]:
    is_one = "," not in given or loosely(given) in map(loosely, table.columns)
    return [given] if is_one else [name.strip() for name in given.split(",")]


def rows_by_labels(labels: pd.DataFrame) -> dict[Labels, np.ndarray]:
    """For each distinct row of `labels`, in file order, the places of the rows that have it."""
    codes = labels.groupby(list(labels), sort=False, dropna=False).ngroup().to_numpy()
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]) if len(codes) else []
    firsts = labels.iloc[[rows[0] for rows in parts]].astype(str)
    return dict(zip(firsts.itertuples(index=False, name=None), parts, strict=True))


def check_forecast_size(groups: int, rows_each: int) -> None:
    """Raises InputError if so many `groups` of `rows_each` make a forecast past the limit."""
    if groups * rows_each > MAX_FORECAST_ROWS:
        raise InputError(
            f"{groups:,} groups of {rows_each:,} rows each make a forecast past the limit of {MAX_FORECAST_ROWS:,} "
            f"rows. Forecast at most {MAX_FORECAST_ROWS // groups:,} rows for each, or keep some groups with --where."
        )


class LabelIndex:
    """Finds groups as another file may spell them: in another letter case, or with 7.0 for 007."""

    def __init__(self, known: Iterable[Labels]) -> None:
        self._by_words: dict[Labels, list[Labels]] = {}
        self._by_numbers: dict[Labels, list[Labels]] = {}
        for labels in known:
            self._by_words.setdefault(tuple(map(label_key, labels)), []).append(labels)
            self._by_numbers.setdefault(tuple(map(_as_number, labels)), []).append(labels)

    def find(self, labels: Labels) -> list[Labels]:
        return self._by_words.get(tuple(map(label_key, labels))) or self._by_numbers.get(
            tuple(map(_as_number, labels)), []
        )


def _as_number(label: str) -> str:
    whole = label.strip().removesuffix(".0")
    return whole.lstrip("0") or "0" if whole.isdecimal() else label_key(label)
