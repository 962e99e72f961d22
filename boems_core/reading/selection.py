"""From a table of text and the user's options to a dataset, with an account of every decision."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from boems_core.dataset.dataset import Dataset
from boems_core.dataset.export import iso_times
from boems_core.errors import InputError
from boems_core.limits import MAX_INPUTS
from boems_core.reading.assemble import assemble_with_rows
from boems_core.reading.layout.reports import row_of_totals
from boems_core.reading.layout.table import Table, keep_rows
from boems_core.reading.layout.wide import VALUE, looks_wide, to_long
from boems_core.reading.options import ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import guess_roles, guess_time, series_labels
from boems_core.reading.roles.periods import aggregate_rows, within_range
from boems_core.reading.roles.split_time import find_time_parts, join_time_parts
from boems_core.reading.values.cells import Field, listing, quote
from boems_core.reading.values.dates import format_offset
from boems_core.reading.values.missing_codes import likely_missing_code


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset, and what a user needs in order to check or overrule how it was read."""

    dataset: Dataset
    x: tuple[str, ...]  # the table's columns, as chosen or guessed
    y: str
    wide: bool
    likely_missing: tuple[str, ...]
    series_labels: tuple[str, ...]  # columns that tell apart the series of a long file
    utc_offsets: pd.Series | None

    def frame(self, most: int | None = None) -> pd.DataFrame:
        """The inputs and then the target, of the first `most` rows. Times keep their UTC offset."""
        frame = self.dataset.take(slice(most)).to_frame()
        if self.utc_offsets is not None and self.dataset.time_input is not None:
            time = frame.columns[self.dataset.time_input]
            text = pd.Series(iso_times(frame[time].to_numpy())).str.replace(r"^([^T]*)$", r"\1T00:00:00", regex=True)
            spelled = {minutes: format_offset(minutes) for minutes in self.utc_offsets.dropna().unique()}
            frame[time] = text + self.utc_offsets.map(spelled).fillna("").to_numpy()[:most]
        return frame


@dataclass(frozen=True, eq=False)
class Selection:
    """The typed columns in use, before any row is dropped. Rows are numbered as in `fields.table`."""

    fields: Fields
    options: ReadOptions
    x: list[str]
    y: str
    inputs: list[Field]
    wide: bool
    notes: list[str]


def read_table(table: Table, options: ReadOptions) -> Reading:
    return read_rows(select_columns(table, options))


def column_names(table: Table, options: ReadOptions) -> list[str]:
    """The columns that the inputs and the target can be chosen from."""
    if _is_wide(table, options):
        with suppress(InputError):
            return to_long(replace(table, cells=table.cells.iloc[:200])).columns
    return table.columns


def _is_wide(table: Table, options: ReadOptions) -> bool:
    if options.wide is not None:
        return options.wide
    return (options.y == VALUE or not (options.x or options.y)) and VALUE not in table.columns and looks_wide(table)


def select_columns(whole: Table, options: ReadOptions, reserved: str | None = None) -> Selection:
    """The `reserved` column groups the rows, and is not guessed to be anything else."""
    if whole.cells.empty:
        raise InputError(f"{whole.name} has a header but no rows of data. Give a file with a row for each observation.")
    if options.aggregate and not options.every:
        raise InputError("--aggregate needs a period to combine rows by. Add --every, such as --every month.")
    table = keep_rows(whole, options.where)
    if wide := _is_wide(table, options):
        table = to_long(table)
    fields = Fields(table, options, whole)
    x = list(dict.fromkeys(table.column(name) for name in options.x))
    y = table.column(options.y) if options.y else VALUE if wide else None
    if y in x:
        raise InputError(f"{quote(y)} is both an input and the target. Choose it as one or the other.")
    if wide and not x:
        x = list(find_time_parts(fields, table.columns[:-1]).values()) or [table.columns[-2]]
    x, y, notes = guess_roles(fields, x, y, reserved)
    if len(x) > MAX_INPUTS:
        raise InputError(f"There are {len(x)} inputs, past the limit of {MAX_INPUTS}. Choose some with --x.")
    inputs = input_fields(fields, x)
    if not inputs:
        inputs = [Field("number", pd.Series(np.arange(1.0, len(table.cells) + 1), name="row"))]
        notes.append("No column can be an input, so the number of each row is used.")
    _check_target(fields[y])
    for field in [*inputs, fields[y]]:
        if field.problem:
            raise field.problem
        notes += field.notes
    return Selection(fields, options, x, y, inputs, wide, [*table.notes, *notes])


def input_fields(fields: Fields, names: list[str]) -> list[Field]:
    """One field for each input. Columns that make up one time become one, in the place of the first."""
    parts = find_time_parts(fields, names)
    inputs = [fields[name] for name in names if name not in parts.values()]
    if parts:
        joined = join_time_parts(fields, parts)
        if any(field.values.name == joined.values.name for field in inputs):
            joined = replace(joined, values=joined.values.rename(" ".join(parts.values())))
        inputs.insert(min(map(names.index, parts.values())), joined)
    return [
        replace(field, notes=(*field.notes, f"{quote(field.values.name)} was read as hours since midnight."))
        if field.kind == "clock"
        else field
        for field in inputs
    ]


def read_rows(selection: Selection, rows: np.ndarray | None = None) -> Reading:
    """The dataset of all the rows, or of one group of them."""
    options, fields, notes = selection.options, selection.fields, list(selection.notes)
    inputs = pd.concat([field.values for field in selection.inputs], axis=1)
    target = fields[selection.y].values
    if rows is not None:
        inputs, target = inputs.iloc[rows], target.iloc[rows]
    is_dated = any(field.kind == "time" for field in selection.inputs)
    if not is_dated and (total := row_of_totals(target)) is not None:
        notes.append(f"Line {fields.table.cells.index[total]} is the sum of the other rows, and was left out.")
        inputs, target = inputs.drop(total), target.drop(total)
    if options.since or options.until:
        kept, note = within_range(_time_for_range(selection).loc[inputs.index], options)
        inputs, target = inputs[kept], target[kept]
        notes.append(note)
    codes = _likely_codes([target, *(values for _, values in inputs.items())], notes)
    labels = _labels_of_series(selection, inputs, notes) if rows is None else []
    if options.every:
        inputs, target, more = aggregate_rows(inputs, target, options.every, options.aggregate or "mean")
        notes += more
    dataset, kept_rows = assemble_with_rows(inputs, target, fields.table.name, notes)
    offsets = None
    if dataset.time_input is not None and not options.every:
        time = dataset.inputs[dataset.time_input].name
        offsets = next(field.utc_offsets for field in selection.inputs if field.values.name == time)
    offsets = None if offsets is None else offsets.loc[kept_rows]
    return Reading(dataset, tuple(selection.x), selection.y, selection.wide, codes, tuple(labels), offsets)


def _check_target(field: Field) -> None:
    if field.kind not in ("number", "clock"):
        what = "dates" if field.kind == "time" else f"text such as {listing(field.values.dropna().unique()[:2])}"
        raise InputError(f"The target {quote(field.values.name)} holds {what}. Choose a column of numbers with --y.")


def _time_for_range(selection: Selection) -> pd.Series:
    fields, inputs = selection.fields, selection.inputs
    times = [field for field in inputs if field.kind == "time"]
    if not times and len(inputs) == 1 and inputs[0].kind == "number":
        times = inputs
    times = times or input_fields(fields, guess_time(fields, [n for n in fields.table.columns if n != selection.y]))
    if not times:
        raise InputError("--since and --until need a time, and this table has none. Use --where to keep some rows.")
    if times[0].problem:
        raise times[0].problem
    return times[0].values


def _likely_codes(columns: list[pd.Series], notes: list[str]) -> tuple[str, ...]:
    codes = []
    for values in columns:
        if values.dtype.kind == "f" and (code := likely_missing_code(values[np.isfinite(values)].to_numpy())):
            codes.append(code)
            notes.append(
                f"{code} in {quote(values.name)} looks like a code for a missing value, but was kept as a number. "
                f"To leave it out, give --missing={code}."
            )
    return tuple(dict.fromkeys(codes))


def _labels_of_series(selection: Selection, inputs: pd.DataFrame, notes: list[str]) -> list[str]:
    time, table = inputs.iloc[:, 0], selection.fields.table
    if inputs.shape[1] > 1 or not selection.x or time.dropna().duplicated().mean() < 0.3:
        return []
    labels = series_labels(selection.fields, selection.x, [name for name in table.columns if name != selection.y])
    if labels and not selection.options.every:
        values = table.cells[labels[0]]
        notes.append(
            f"The file holds {values.nunique():,} series, which are mixed here. Pick one with "
            f'--where "{labels[0]}={values.iloc[0]}".'
        )
    return labels
