"""From a source to a dataset, to one dataset for each group, or to new inputs for a known dataset."""

from dataclasses import replace

import pandas as pd

from boems_core.arrays import Floats
from boems_core.dataset.columns import Column
from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.limits import MAX_HORIZON
from boems_core.reading.coordinates import encode_rows
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table, keep_rows, loosely
from boems_core.reading.options import ReadOptions
from boems_core.reading.roles.fields import Fields
from boems_core.reading.roles.guessing import guess_time
from boems_core.reading.selection import Reading, input_fields, read_rows, read_table, select_columns
from boems_core.reading.values.cells import listing, quote


def read_source(source: Source, options: ReadOptions) -> Reading:
    return read_table(_open(source, options), options)


def load_dataset(source: Source, options: ReadOptions | None = None) -> Dataset:
    """`source` is a path, "sample:NAME" or an Upload."""
    return read_source(source, options or ReadOptions()).dataset


def load_groups(source: Source, options: ReadOptions, by: str) -> dict[str, Dataset | InputError]:
    """A dataset for each value of the column `by`, in file order, or the reason why that group has none."""
    table = _open(source, options)
    by = table.column(by)
    selection = select_columns(table, options, reserved=by)
    if by in (*selection.x, selection.y) or by not in selection.fields.table.columns:
        raise InputError(f"{quote(by)} cannot both name the groups and hold their data. Group by another column.")
    field = selection.fields[by]
    labels = selection.fields.table.cells[by].reset_index(drop=True)
    if field.kind == "text":
        labels = field.values.fillna(labels)  # NA may be Namibia or North America
    groups: dict[str, Dataset | InputError] = {}
    for label, members in labels.groupby(labels, sort=False):
        try:
            if not label:
                raise InputError(f"{len(members):,} rows have no {quote(by)}. Fill it in to forecast them.")
            groups[str(label)] = replace(read_rows(selection, members.index.to_numpy()).dataset, name=str(label))
        except InputError as error:
            groups[str(label)] = error
    return groups


def read_inputs(
    source: Source, dataset: Dataset, options: ReadOptions | None = None, group: tuple[str, str] | None = None
) -> Floats:
    """(m, d) coordinates of the rows to predict at, in file order. Of `options`, only the spellings apply.

    `group` is a column and a value. If the file has that column, only the rows with the value count.
    """
    options = options or ReadOptions()
    table = open_table(source)
    if group and loosely(group[0]) in map(loosely, table.columns):
        table = keep_rows(table, ("=".join(group),))
    if not 1 <= len(table.cells) <= MAX_HORIZON:
        raise InputError(f"{table.name} must have from 1 to {MAX_HORIZON:,} rows to predict at.")
    fields = Fields(table, ReadOptions(missing=options.missing, dayfirst=options.dayfirst, decimal=options.decimal))
    inputs = {column.name: _new_values(fields, column, dataset) for column in dataset.inputs}
    return encode_rows(dataset.inputs, pd.DataFrame(inputs))


def _new_values(fields: Fields, column: Column, dataset: Dataset) -> pd.Series:
    table = fields.table
    names = [name for name in table.columns if loosely(name) == loosely(column.name)][:1]
    if column.kind == "time":
        time = guess_time(fields, table.columns)
        names = time if not names or names[0] in time else names
    headerless = len(table.unnamed) == len(table.columns)
    if not names and len(table.columns) == len(dataset.inputs) and (headerless or len(table.columns) == 1):
        names = [table.columns[dataset.inputs.index(column)]]
    if not names:
        raise InputError(f"{table.name} needs a column {quote(column.name)}, but has {listing(table.columns, 8)}.")
    field, cells = input_fields(fields, names)[0], table.cells[names[0]].reset_index(drop=True)
    if column.kind == "category":
        return cells.mask(
            ~cells.isin(column.levels), cells.str.lower().map({n.lower(): n for n in column.levels})
        ).fillna(cells)
    if field.problem:
        raise field.problem
    if field.values.isna().any():
        line = table.cells.index[field.values.isna().argmax()]
        raise InputError(
            f"Line {line} of {table.name} has no usable {quote(column.name)}. Fill it in or remove the row."
        )
    return cells if column.kind == "time" and field.kind == "number" else field.values


def _open(source: Source, options: ReadOptions) -> Table:
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted)
