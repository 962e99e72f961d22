"""From a table of text and the user's options to a dataset, with an account of every decision."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.export import iso_times
from boems_core.data.ranges import outside
from boems_core.reading.layout.reports import row_of_totals
from boems_core.reading.layout.table import Table, check_input_count, keep_rows, loosely
from boems_core.reading.layout.wide import VALUE, looks_wide, to_long
from boems_core.reading.options import KEEP_CODES, NO_ERRORS, ROW, AmbiguousError, ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import Roles, guess_roles, guess_time
from boems_core.reading.roles.split_time import find_time_parts, input_fields
from boems_core.reading.rows.assemble import TypedRows, describe, with_blanks_filled, with_labels_given
from boems_core.reading.rows.preparing import dataset_of, far_rows
from boems_core.reading.rows.several_series import ask_about_series, series_labels
from boems_core.reading.spellings import settled_spellings
from boems_core.reading.values.cells import Doubt, Field, count_rows, listing, missing_marks, quote
from boems_core.reading.values.dates import format_offset
from boems_core.reading.values.local_days import offsets_of
from boems_core.reading.values.missing_codes import ask_about_code
from boems_core.reading.values.numeric_times import holds_years


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset, and what a user needs in order to check or overrule how it was read."""

    dataset: Dataset
    x: tuple[str, ...]  # the table's columns, as chosen or guessed
    y: str | None  # None if the rows themselves were counted
    error: str | None
    wide: bool
    question: AmbiguousError | None  # the dataset can be shown, but not modelled, until it is answered
    series_labels: tuple[str, ...]  # columns that tell apart the series of a long file, likeliest first
    utc_offsets: pd.Series | None

    def settled(self) -> Dataset:
        """The dataset, if no question is open."""
        if self.question:
            raise self.question
        return self.dataset

    def frame(self, most: int | None = None) -> pd.DataFrame:
        """The inputs, any error bars and then the target, of the first `most` rows. Times keep their UTC offset."""
        shown = self.dataset.take(slice(most))
        frame = shown.to_frame()
        if self.utc_offsets is not None and self.dataset.time_input is not None:
            time = frame.columns[self.dataset.time_input]
            text = pd.Series(iso_times(frame[time].to_numpy())).str.replace(r"^([^T]*)$", r"\1T00:00:00", regex=True)
            spelled = {minutes: format_offset(minutes) for minutes in self.utc_offsets.dropna().unique()}
            frame[time] = text + self.utc_offsets.map(spelled).fillna("").to_numpy()[:most]
        if shown.errors is not None:
            frame.insert(len(shown.inputs), str(self.error), shown.errors, allow_duplicates=True)
        return frame


@dataclass(frozen=True, eq=False)
class Selection:
    """The typed columns in use, before any row is dropped. Rows are numbered as in `fields.table`."""

    fields: Fields
    options: ReadOptions
    roles: Roles
    inputs: list[Field]
    rows: TypedRows
    wide: bool
    notes: list[str]
    reserved: tuple[str, ...]

    @cached_property
    def is_far(self) -> pd.Series:
        return far_rows(self.rows)

    @cached_property
    def spellings(self) -> dict[str, Any]:
        """The order of dates and the decimal mark, if the columns in use can have been read by only one."""
        return settled_spellings(self.fields, self.options, [*self.roles.x, *filter(None, [self.roles.y])])


def read_table(table: Table, options: ReadOptions, fewest: int = MIN_ROWS) -> Reading:
    """The reading of an open table by the `options`, which must leave at least `fewest` rows."""
    with table.naming_causes():
        return read_rows(select_columns(table, options), fewest=fewest)


def column_names(table: Table, options: ReadOptions) -> list[str]:
    """The columns that the inputs and the target can be chosen from."""
    if _is_wide(table, options):
        with suppress(InputError):
            return to_long(replace(table, cells=table.cells.iloc[:200])).columns
    return [*table.columns, *[ROW] * _asks_for_numbers(table, options)]


def _asks_for_numbers(table: Table, options: ReadOptions) -> bool:
    return options.x == (ROW,) and ROW not in map(loosely, table.columns)


def _is_wide(table: Table, options: ReadOptions) -> bool:
    if options.wide is not None:
        return options.wide
    return (options.y == VALUE or not (options.x or options.y)) and VALUE not in table.columns and looks_wide(table)


def select_columns(whole: Table, options: ReadOptions, reserved: tuple[str, ...] = ()) -> Selection:
    """The `reserved` columns group the rows, and are not guessed to be anything else."""
    options = replace(options, **whole.roles)
    check_input_count(len(options.x))
    if whole.cells.empty:
        raise InputError(f"{whole.name} has a header but no rows of data. Give a file with a row for each observation.")
    if options.aggregate and not options.every:
        raise InputError("--aggregate needs a period to combine rows by. Add --every, such as --every month.")
    table = keep_rows(whole, options.where)
    if wide := _is_wide(table, options):
        table = to_long(table)
    fields = Fields(table, options, whole)
    counting = options.aggregate == "count"
    roles = guess_roles(fields, _given_roles(fields, options, wide), reserved, counting)
    if _asks_for_numbers(table, options):
        roles = replace(roles, x=[], notes=())
    check_input_count(len(roles.x))
    notes = [*table.notes, *roles.notes]
    inputs = input_fields(fields, roles.x)
    if not inputs:
        inputs = [Field("number", pd.Series(np.arange(1.0, len(table.cells) + 1), name=ROW))]
        notes.append("No column can be an input, so the number of each row is used.")
    target = _ones_to_count(table, roles.y) if counting or roles.y is None else fields[roles.y]
    _check_target(target)
    if _declines_errors(table, options):
        roles = replace(roles, error=None)
    bars = [_error_bars(fields, roles, guessed=not options.error)] if roles.error else []
    for field in [*inputs, target, *bars]:
        if field.problem:
            raise field.problem
        notes += field.notes
    frame = with_labels_given(pd.concat([with_blanks_filled(field.values, notes) for field in inputs], axis=1))
    offsets = next((offsets_of(field) for field in inputs if field.kind == "time"), None)
    rows = TypedRows(frame, target.values, bars[0].values if bars else None, utc_offsets=offsets)
    rows = rows.cleaned(notes, KEEP_CODES in options.missing)
    return Selection(fields, options, roles, inputs, rows, wide, notes, reserved)


def _given_roles(fields: Fields, options: ReadOptions, wide: bool) -> Roles:
    table = fields.table
    x = [ROW] if _asks_for_numbers(table, options) else list(dict.fromkeys(map(table.column, options.x)))
    y = table.column(options.y) if options.y else VALUE if wide else None
    if y in x:
        raise InputError(f"{quote(y)} is both an input and the target. Choose it as one or the other.")
    error = table.column(options.error) if options.error and not _declines_errors(table, options) else None
    if error and (error in (*x, y) or options.aggregate == "count"):
        what = "A count has no error bars" if options.aggregate == "count" else f"{quote(error)} is in use already"
        raise InputError(f"{what}. Change --error, or leave it out.")
    if wide and not x:
        x = list(find_time_parts(fields, table.columns[:-1]).values()) or [table.columns[-2]]
    return Roles(x, y, error)


def _declines_errors(table: Table, options: ReadOptions) -> bool:
    return loosely(options.error or "") == NO_ERRORS and options.error not in table.columns


def _ones_to_count(table: Table, column: str | None) -> Field:
    """A 1 for each row, or for each that has something in the `column`."""
    counted = np.ones(len(table.cells)) if column is None else (~missing_marks(table.cells[column])).to_numpy(float)
    return Field("number", pd.Series(counted, name="count"))


def _error_bars(fields: Fields, roles: Roles, guessed: bool) -> Field:
    field, name = fields[str(roles.error)], quote(roles.error)
    if field.kind != "number":
        raise InputError(f"{name} does not hold numbers. Choose a column of standard deviations with --error.")
    if not guessed:
        return field
    note = f"{name} was taken as the error bars of {quote(roles.y)}. If it is not, give --error {NO_ERRORS}."
    return replace(field, values=field.values.where(field.values >= 0), notes=(*field.notes, note))


def read_rows(selection: Selection, members: np.ndarray | None = None, fewest: int = MIN_ROWS) -> Reading:
    """The dataset of all the rows, or of one group of them."""
    options, fields, roles, notes = selection.options, selection.fields, selection.roles, list(selection.notes)
    rows = selection.rows if members is None else selection.rows.at(members)
    is_dated = any(field.kind == "time" for field in selection.inputs)
    if not is_dated and (total := row_of_totals(rows.target)) is not None:
        notes.append(f"Line {fields.table.cells.index[total]} is the sum of the other rows, and was left out.")
        rows = rows.at(rows.target.index.drop(total))
    rows = in_range(selection, rows, notes)
    labels, mixed = _labels_of_series(selection, rows, notes)
    numbers = [rows.target, *(values for _, values in rows.inputs.select_dtypes(float).items())]
    codes = () if KEEP_CODES in options.missing else filter(None, map(ask_about_code, numbers))
    if question := next(iter(codes), mixed):
        notes.append(Doubt(question))
    dataset, kept_rows = dataset_of(
        rows, fields.table.name, options, notes, fewest, None if members is None else selection.is_far
    )
    inputs = tuple(replace(one, order=fields.table.orders.get(one.name, ())) for one in dataset.inputs)
    dataset = replace(dataset, inputs=inputs, read_with=_read_with(selection), spellings=selection.spellings)
    offsets = None
    if dataset.time_input is not None and not options.every:
        time = dataset.inputs[dataset.time_input].name
        offsets = next(field.utc_offsets for field in selection.inputs if field.values.name == time)
    offsets = None if offsets is None else offsets.reindex(kept_rows)
    return Reading(dataset, tuple(roles.x), roles.y, roles.error, selection.wide, question, tuple(labels), offsets)


def _read_with(selection: Selection) -> dict[str, Any]:
    """The options that were given and the roles that were guessed, by which further rows are read alike."""
    roles, options = selection.roles, selection.options
    chosen = replace(
        options, x=tuple(roles.x) or options.x, y=roles.y, error=roles.error or NO_ERRORS, wide=selection.wide
    )
    return {name: value for name, value in chosen.given.items() if name not in selection.fields.table.roles}


def _check_target(field: Field) -> None:
    if field.kind not in ("number", "clock"):
        what = "dates" if field.kind == "time" else f"text such as {listing(field.values.dropna().unique()[:2])}"
        raise InputError(f"The target {quote(field.values.name)} holds {what}. Choose a column of numbers with --y.")


def in_range(selection: Selection, rows: TypedRows, notes: list[str]) -> TypedRows:
    """Those of the selection's `rows` from `since` to the end of `until`, and those without a time. Adds `notes`."""
    fields, inputs, options = selection.fields, selection.inputs, selection.options
    if not (options.since or options.until):
        return rows
    times = [field for field in inputs if field.kind == "time"]
    if not times and len(inputs) == 1 and inputs[0].kind == "number":
        times = inputs
    times = times or input_fields(
        fields, guess_time(fields, [n for n in fields.table.columns if n != selection.roles.y])
    )
    if not times:
        raise InputError("--since and --until need a time, and this table has none. Use --where to keep some rows.")
    if times[0].problem:
        raise times[0].problem
    time = times[0].values.loc[rows.target.index]
    column = Column(str(time.name), "time") if time.dtype.kind == "M" else describe(time)
    dayfirst = selection.spellings.get("dayfirst", options.dayfirst)
    is_out = outside(column, time.to_numpy(), options.since, options.until, dayfirst)
    if time[~is_out].isna().all():
        raise InputError(
            f"No row lies in that range: {quote(time.name)} runs from {time.min()} to {time.max()}. "
            "Change --since or --until."
        )
    notes.append(f"{count_rows(int(is_out.sum()), 'outside the range was', 'outside the range were')} left out.")
    return rows.at(~is_out)


def _labels_of_series(
    selection: Selection, rows: TypedRows, notes: list[str]
) -> tuple[list[str], AmbiguousError | None]:
    inputs, roles, fields = rows.inputs, selection.roles, selection.fields
    times = [name for name in inputs if inputs[name].dtype.kind == "M"][:1]
    first = inputs.iloc[:, 0]
    if not times and first.dtype.kind == "f" and (inputs.shape[1] == 1 or (selection.options.x and holds_years(first))):
        times = [str(first.name)]
    unused = [
        name for name in fields.table.columns if name not in (*roles.x, roles.y, roles.error, *selection.reserved)
    ]
    if not times or inputs[times[0]].is_unique:
        return [], None
    inputs = inputs[inputs[times[0]].notna() & rows.target.notna()]
    keys = inputs[[*times, *(name for name in inputs if inputs[name].dtype.kind not in "fM")]]
    if series_labels(fields, keys, [name for name in inputs if name in roles.x and name not in keys]):
        return [], None  # the series are numbered, and that number is an input
    labels = series_labels(fields, keys, unused)
    if not labels and inputs.shape[1] > 1:
        return [], None
    return labels, ask_about_series(fields, keys, rows.target, labels, selection.options, notes)
