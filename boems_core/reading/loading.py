"""From a source to a dataset, or to one dataset for each group."""

from dataclasses import replace

import pandas as pd

from boems_core.dataset.dataset import Dataset
from boems_core.errors import InputError
from boems_core.limits import MAX_FORECAST_ROWS, MAX_GROUPS
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table
from boems_core.reading.options import ReadOptions
from boems_core.reading.selection import Reading, read_rows, read_table, select_columns
from boems_core.reading.values.cells import quote


def read_source(source: Source, options: ReadOptions) -> Reading:
    return read_table(_open(source, options), options)


def load_dataset(source: Source, options: ReadOptions | None = None) -> Dataset:
    """`source` is a path, "sample:NAME" or an Upload."""
    return read_source(source, options or ReadOptions()).dataset


def load_groups(source: Source, options: ReadOptions, by: str, rows_each: int = 1) -> dict[str, Dataset | InputError]:
    """A dataset for each value of the column `by`, in file order, or the reason why that group has none.

    `rows_each` is how many rows will be forecast for each group, so that too many are refused before the work.
    """
    table = _open(source, options)
    with table.naming_causes():
        by = table.column(by)
        selection = select_columns(table, options, reserved=by)
    if by in (*selection.roles.x, selection.roles.y) or by not in selection.fields.table.columns:
        raise InputError(f"{quote(by)} cannot both name the groups and hold their data. Group by another column.")
    field = selection.fields[by]
    labels = selection.fields.table.cells[by].reset_index(drop=True)
    if field.kind == "text":
        labels = field.values.fillna(labels)  # NA may be Namibia or North America
    _check_group_count(labels, rows_each)
    groups: dict[str, Dataset | InputError] = {}
    for label, members in labels.groupby(labels, sort=False):
        try:
            if not label:
                raise InputError(f"{len(members):,} rows have no {quote(by)}. Fill it in to forecast them.")
            groups[str(label)] = replace(read_rows(selection, members.index.to_numpy()).dataset, name=str(label))
        except InputError as error:
            groups[str(label)] = error
    return groups


def _check_group_count(labels: pd.Series, rows_each: int) -> None:
    count = labels.nunique()
    if count > MAX_GROUPS:
        raise InputError(
            f"{quote(labels.name)} makes {count:,} groups, past the limit of {MAX_GROUPS:,}. Keep some with --where, "
            "or group by another column."
        )
    if count * rows_each > MAX_FORECAST_ROWS:
        raise InputError(
            f"{count:,} groups of {rows_each:,} rows each make a forecast past the limit of {MAX_FORECAST_ROWS:,} "
            f"rows. Forecast at most {MAX_FORECAST_ROWS // count:,} rows for each, or keep some groups with --where."
        )


def _open(source: Source, options: ReadOptions) -> Table:
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    return open_table(source, options.sheet, wanted, options.encoding)
