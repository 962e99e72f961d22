"""A plan: the file of inputs to predict at. It is read once, and serves every group and model."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_FORECAST_ROWS, MAX_HORIZON
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.reading.coordinates import encode_values, level_codes, unknown_rows
from boems_core.reading.files.frames import as_frame, with_input_names
from boems_core.reading.files.source import Source
from boems_core.reading.grouping import LabelIndex, Labels, name_of, rows_by_labels
from boems_core.reading.layout.table import keep_rows, loosely
from boems_core.reading.loading import open_table
from boems_core.reading.options import KEEP_CODES, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import guess_time
from boems_core.reading.roles.split_time import input_fields
from boems_core.reading.spellings import in_steps_of, spelled_like
from boems_core.reading.values.cells import Field, listing, missing_marks, quote, to_floats
from boems_core.reading.values.local_days import nearest_days
from boems_core.reading.values.missing_codes import without_codes

_FORECAST_COLUMNS = ("mean", "median", "lower", "upper")
Columns = dict[str, np.ndarray]
"""A table by its columns' names."""


@dataclass(frozen=True, eq=False)
class NewRows:
    """`x` (m, d) holds the coordinates, `inputs` those that were given in the user's values, and `others` the rest."""

    x: Floats
    inputs: Columns
    others: Columns = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problems: dict[int, str] = field(default_factory=dict)  # why the rows do not give an input, by its index
    not_given: int = 0  # the last rows, whose further inputs are yet to be forecast

    @classmethod
    def at(cls, dataset: Dataset, x: Floats) -> "NewRows":
        return cls(x, {column.name: column.decode(x[:, dim]) for dim, column in enumerate(dataset.inputs)})

    def require(self, needed: Collection[int]) -> None:
        for place, problem in self.problems.items():
            if place in needed:
                raise InputError(problem)


def open_plan(
    source: Source, options: ReadOptions | None = None, by: Sequence[str] = (), run: Dataset | None = None
) -> "PlanFile":
    """Reads it as the data of the `run` was read, wherever `options` say nothing. `by` names groups.

    The spellings apply, and each condition on a column that the plan has: a run of one shop takes that shop's rows.
    """
    read_with = run.read_with if run else {}
    options = (options or ReadOptions()).spelled_as(read_with)
    where = narrowed(read_with.get("where", ()), options.where)
    most = MAX_FORECAST_ROWS if by or where else MAX_HORIZON
    source = with_input_names(as_frame(source)) if isinstance(source, np.ndarray) else source
    table = open_table(source, encoding=options.encoding, most_rows=most, is_report=False)
    table = in_steps_of(run, table) if run else table
    names = set(map(loosely, table.columns)) - table.unnamed
    conditions = tuple(one for one in where if _column_of(one) in names)
    options = spelled_like(table, replace(options, x=tuple(table.columns)), run.spellings if run else {})
    return PlanFile(Fields(replace(keep_rows(table, conditions), name=table.name), options.spellings, table))


def narrowed(conditions: Sequence[str], further: Sequence[str]) -> tuple[str, ...]:
    """Conditions COLUMN=VALUE, with the `further` ones in place of any on the same columns."""
    return (*(one for one in conditions if _column_of(one) not in map(_column_of, further)), *further)


def _column_of(condition: str) -> str:
    return loosely(condition.partition("=")[0])


@dataclass(frozen=True, eq=False)
class PlanFile:
    _fields: Fields
    _typed: dict[tuple[str, ...], Field] = field(default_factory=dict)
    _members: dict[Labels, tuple[LabelIndex, dict[Labels, np.ndarray]]] = field(default_factory=dict)

    def names_groups(self, by: Sequence[str]) -> bool:
        return any(map(self._find, by))

    def rows_for_each(self, by: Sequence[str]) -> int:
        """How many rows every group gets if the plan does not name the groups, and otherwise 1."""
        return 1 if self.names_groups(by) else len(self._fields.table.cells)

    def inputs_given(self, dataset: Dataset) -> set[int] | None:
        """Those that can be checked before a search. What the plan lacks can wait for `NewRows.require`."""
        places = enumerate(dataset.inputs)
        return {at for at, column in places if at == dataset.time_input or self._find(column.name)} or None

    def rows_for(
        self, dataset: Dataset, group: Mapping[str, str] | None = None, needed: Collection[int] | None = None
    ) -> NewRows:
        """The rows in file order. Of a plan that has columns of `group`, those with its labels in them.

        Inputs that are not `needed` may be absent or unusable, and then get a typical value. In a table they are
        NaN, as are blanks and new labels.
        """
        table = self._fields.table
        by = {found: label for name, label in (group or {}).items() if (found := self._find(name))}
        rows = self._rows_of(tuple(by), tuple(by.values())) if by else np.arange(len(table.cells))
        if not 1 <= len(rows) <= MAX_HORIZON:
            raise InputError(
                f"{quote(table.name)} has {len(rows):,} rows to predict at, and the limit is 1 to {MAX_HORIZON:,}."
            )
        x = unknown_rows(dataset, len(rows))
        shown, used, notes, problems = {}, set(by), list(table.notes), {}
        for place, column in enumerate(dataset.inputs):
            try:
                with table.naming_causes():
                    names = self._columns_for(column, dataset)
                    x[:, place] = self._coordinates(
                        column, names, rows, dataset.x[:, place], notes, not dataset.is_series
                    )
            except InputError as error:
                if needed is None or place in needed:
                    raise
                problems[place] = str(error)
            else:
                shown[column.name] = column.decode(x[:, place])
                if column.levels:
                    is_new = ~(x[:, place] < len(column.levels))
                    shown[column.name][is_new] = table.cells[names[0]].to_numpy()[rows[is_new]]
                used.update(names)
        taken = (*shown, *_FORECAST_COLUMNS)
        others = {
            name + " (given)" * (name in taken): _as_written(table.cells[name].iloc[rows])
            for name in table.columns
            if name not in used
        }
        return NewRows(x, shown, others, tuple(map(str, notes)), problems)

    @cached_property
    def _time(self) -> list[str]:
        return guess_time(self._fields, self._fields.table.columns)

    def _find(self, wanted: str) -> str | None:
        columns = self._fields.table.columns
        return wanted if wanted in columns else next((n for n in columns if loosely(n) == loosely(wanted)), None)

    def _rows_of(self, by: Labels, labels: Labels) -> np.ndarray:
        table = self._fields.table
        if by not in self._members:
            rows = rows_by_labels(table.cells[list(by)])
            self._members[by] = LabelIndex(rows), rows
        index, rows = self._members[by]
        if not (found := index.find(labels)):
            raise InputError(f"No row has {quote(name_of(labels))} in {listing(by)} of {table.name}.")
        return np.sort(np.concatenate([rows[one] for one in found]))

    def _columns_for(self, column: Column, dataset: Dataset) -> list[str]:
        table = self._fields.table
        names = list(filter(None, [self._find(column.name)]))
        if column.kind == "time":
            names = self._time if not names or names[0] in self._time else names
        headerless = len(table.unnamed) == len(table.columns)
        if not names and len(table.columns) == len(dataset.inputs) and (headerless or len(table.columns) == 1):
            names = [table.columns[dataset.inputs.index(column)]]
        if not names:
            raise InputError(f"{table.name} needs a column {quote(column.name)}, but has {listing(table.columns, 8)}.")
        return names

    def _coordinates(
        self, column: Column, names: list[str], rows: np.ndarray, past: Floats, notes: list[str], blanks: bool
    ) -> Floats:
        table = self._fields.table
        cells = table.cells[names[0]].iloc[rows]
        if column.kind == "category":
            return self._levels(column, cells, notes, blanks)
        if tuple(names) not in self._typed:
            self._typed[tuple(names)] = input_fields(self._fields, names)[0]
        typed = self._typed[tuple(names)]
        if typed.problem:
            raise copy(typed.problem)
        values = without_codes(typed.values.iloc[rows], [], KEEP_CODES in self._fields.options.missing)
        if typed.kind == "text":
            values = values.where(pd.to_numeric(values, errors="coerce").notna() & (column.kind == "number"))
        elif typed.kind == "number" and np.isin(past, (0, 1)).all() and (values.dropna() == 1).all() and values.hasnans:
            values = values.mask((cells == "").to_numpy(), 0.0)
            notes.append(f"In {table.name}, a blank {quote(column.name)} counts as 0.")
        if (is_wrong := values.isna().to_numpy() & ~(missing_marks(cells).to_numpy() & blanks)).any():
            line = cells.index[is_wrong.argmax()]
            raise InputError(
                f"Line {line} of {table.name} has no usable {quote(column.name)}. Fill it in or remove the row."
            )
        notes += typed.notes
        if typed.kind == "time" and typed.in_utc and column.precision not in ("minute", "second"):
            values = nearest_days(values)
        return encode_values(column, cells if column.kind == "time" and typed.kind == "number" else values, blanks)

    def _levels(self, column: Column, cells: pd.Series, notes: list[str], blanks: bool) -> Floats:
        codes = level_codes(column, cells)
        if len(new := cells[codes >= len(column.levels)].unique()):
            notes.append(f"New in {quote(column.name)}: {listing(new, 6)}. Each gets what the past names share.")
        if blanks and len(new := cells[codes.isna() & ~missing_marks(cells)].unique()):
            notes.append(f"New in {quote(column.name)}: {listing(new, 6)}. Each counts as any of the past labels.")
        if codes.hasnans and not blanks:
            unknown = cells[codes.isna()]
            found = f"{quote(unknown.iloc[0])}, which the data never had" if unknown.iloc[0] else "nothing"
            raise InputError(
                f"Line {unknown.index[0]} of {self._fields.table.name} has as its {quote(column.name)} {found}. "
                f"Give one of {listing(column.levels, 12)}, or remove the row."
            )
        return codes.to_numpy(float)


def _as_written(cells: pd.Series) -> np.ndarray:
    """Plain numbers become numbers. An id such as 007, or one with more digits than a float has, stays text."""
    is_plain = cells.str.fullmatch(r"(-?(0|[1-9]\d{0,14})(\.\d+)?)?").all() and (cells != "").any()
    if not is_plain:
        return cells.to_numpy(object)
    numbers = to_floats(cells).to_numpy()
    return numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers
