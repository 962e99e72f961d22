"""Further rows for a dataset, read as its own were. They may be few, or repeat all the old ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_CATEGORY_LEVELS, MAX_ROWS
from boems_core.data.columns import BLANK, Column
from boems_core.data.dataset import Dataset
from boems_core.data.matching import NEW, has_one_row_for_each_time, places_in
from boems_core.reading.coordinates import encode_values
from boems_core.reading.files.formats import open_table
from boems_core.reading.files.source import Source
from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.options import NO_ERRORS, ReadOptions
from boems_core.reading.ranges import within_range
from boems_core.reading.rows.assemble import Rows
from boems_core.reading.rows.periods import aggregate_rows, short_ends
from boems_core.reading.selection import Selection, select_columns, time_for_range
from boems_core.reading.values.cells import Doubt, count_rows, label_key, listing, quote

_ON_A_SHORT_END = "has rows only up to"


def open_additions(source: Source, dataset: Dataset, given: ReadOptions) -> tuple[Table, ReadOptions]:
    """The file, and the dataset's own options wherever none is `given`. An end date holds for the first file only."""
    said = {name: value for name, value in vars(given).items() if value not in (None, ())}
    options = ReadOptions(**{**dataset.read_with, "until": None, "sheet": None, **said})
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    table = open_table(source, options.sheet, wanted, options.encoding)
    if not options.sheet and (sheet := dataset.read_with.get("sheet")) in table.sheets and sheet != table.sheet:
        table = open_table(source, sheet, wanted, options.encoding)
    names = set(map(loosely, table.columns))
    if not given.where:  # the file may be one shop's own
        options = replace(options, where=tuple(w for w in options.where if loosely(w.partition("=")[0]) in names))
    if not dataset.read_with:  # it came from Python, or from a file of version 1
        inputs = tuple(column.name for column in dataset.inputs)
        options = replace(
            options,
            x=options.x or (inputs if names >= set(map(loosely, inputs)) else ()),
            y=options.y or (dataset.target if loosely(dataset.target) in names else None),
            error=options.error or (NO_ERRORS if dataset.errors is None else None),
        )
    return table, options


def read_additions(source: Source, dataset: Dataset, given: ReadOptions | None = None) -> Dataset:
    """The dataset with the file's rows."""
    table, options = open_additions(source, dataset, given or ReadOptions())
    with table.naming_causes():
        return with_selected(dataset, select_columns(table, options))


def with_selected(dataset: Dataset, selection: Selection, members: np.ndarray | None = None) -> Dataset:
    """The dataset with the selection's rows, or with one group of them."""
    options, notes = selection.options, list(selection.notes)
    rows = selection.rows if members is None else selection.rows.at(members)
    if options.since or options.until:
        rows = rows.at(rows.target.index[within_range(time_for_range(selection).loc[rows.target.index], options)[0]])
    if options.every:
        rows = _by_period(dataset, rows, options, notes)
    if not selection.roles.x:
        rows = _numbered_on(dataset, rows)
    return with_rows(dataset, rows, notes)


def _by_period(dataset: Dataset, rows: Rows, options: ReadOptions, notes: list[str]) -> Rows:
    assert options.every
    whole = aggregate_rows(rows, options.every, options.aggregate or "mean", notes)
    time = dataset.inputs[dataset.time_input or 0]
    times = _columns_for(dataset, rows.inputs)[dataset.time_input or 0][rows.target.notna()].dropna().to_numpy()
    if not len(times) or options.aggregate == "count":  # events may well come late in a period
        return whole
    starts = _columns_for(dataset, whole.inputs)[dataset.time_input or 0].to_numpy()
    starts_late, stops_early = short_ends(times, options.every)
    if starts_late and (first := time.encode_times(starts[:1])[0]) in dataset.x[1:, dataset.time_input or 0]:
        raise InputError(
            f"The new rows begin part-way through the {options.every} of {time.format_value(first)}, which the run "
            f"has a row for. Give all of that {options.every}, or the whole longer file."
        )
    if stops_early and options.aggregate == "sum" and len(starts) < 3:  # too few for aggregate_rows to tell
        last = np.datetime_as_string(times.max(), "D")
        notes.append(
            Doubt(f"The last {options.every} {_ON_A_SHORT_END} {last}, so its sum is not that of a whole one.")
        )
        return replace(whole, partial_times=(starts[-1],))
    return whole


def _numbered_on(dataset: Dataset, rows: Rows) -> Rows:
    """Rows that have only their numbers follow the old ones, unless they begin by repeating them."""
    again = rows.target.set_axis(rows.inputs.iloc[:, 0]).reindex(dataset.x[:, 0]).to_numpy()
    return rows if np.mean(again == dataset.y) > 0.5 else replace(rows, inputs=rows.inputs + dataset.x[-1, 0])


def with_rows(dataset: Dataset, rows: Rows, notes: list[str]) -> Dataset:
    """A row that the dataset has already takes its new values. Nothing is ever removed."""
    if (rows.errors is None) != (dataset.errors is None):
        has, cure = ("no ", "Leave them out") if dataset.errors is None else ("", "Give them")
        raise InputError(f"The run has {has}error bars, so its new rows must have {has}error bars too. {cure}.")
    frame = pd.concat(map(_blanks_filled, dataset.inputs, dataset.x.T, _columns_for(dataset, rows.inputs)), axis=1)
    if unused := [name for name in rows.inputs if name not in frame and rows.inputs[name].nunique() > 1]:
        notes.append(
            Doubt(f"The run leaves out {listing(unused)}, which varies in the new rows. Search afresh to use it.")
        )
    complete = frame.notna().all(axis=1).to_numpy()
    frame, y = frame[complete], rows.target.to_numpy(float)[complete]
    encoded = [_encoded(column, frame.iloc[:, dim], notes) for dim, column in enumerate(dataset.inputs)]
    inputs, x = tuple(column for column, _ in encoded), np.column_stack([coords for _, coords in encoded])
    if not (known := np.isfinite(y)).any():
        raise InputError(f"No new row has all the inputs and a {quote(dataset.target)}. Give rows that have.")
    _check_one_series(dataset, x[known])
    places = places_in(dataset, x[known], y[known])
    if (count := len(dataset) + int(np.sum(places == NEW))) > MAX_ROWS:
        raise InputError(f"That makes {count:,} rows, past the limit of {MAX_ROWS:,}. Search again on the later ones.")

    def merged(old: Floats, new: Floats) -> Floats:
        kept = old.copy()
        kept[places[places != NEW]] = new[places != NEW]
        return np.concatenate([kept, new[places == NEW]])

    errors = None
    if dataset.errors is not None and rows.errors is not None:
        bars = rows.errors.fillna(np.median(dataset.errors)).to_numpy(float)[complete][known]
        if (bars < 0).any():
            raise InputError(f"An error bar is a standard deviation, and cannot be {bars.min():g}. Mend that row.")
        errors = merged(dataset.errors, bars)
    longer = replace(
        dataset, x=merged(dataset.x, x[known]), y=merged(dataset.y, y[known]), errors=errors, inputs=inputs
    )
    if 2 * (repeated := int(np.sum(places != NEW))) > len(dataset) > repeated:
        notes.append(f"The new file lacks {len(dataset) - repeated:,} of the run's rows. They were kept.")
    warnings = dataset.warnings
    if (time := dataset.time_input) is not None:
        longer = longer.take(np.argsort(longer.x[:, time], kind="stable"))
        # The latest plan for a time holds.
        ahead = x[~known] if len(inputs) > 1 else x[:0]
        ahead = np.vstack([dataset.future_x[~np.isin(dataset.future_x[:, time], ahead[:, time])], ahead])
        ahead = ahead[np.argsort(ahead[:, time], kind="stable")]
        partial = set(dataset.partial_times) - set(x[known, time])
        if longer.x[-1, time] not in partial and dataset.x[-1, time] not in partial:
            warnings = tuple(warning for warning in warnings if _ON_A_SHORT_END not in warning)
        partial |= set(inputs[time].encode_times(np.array(rows.partial_times)).tolist() if rows.partial_times else ())
        longer = replace(
            longer, future_x=ahead[ahead[:, time] > longer.x[-1, time]], partial_times=tuple(sorted(partial))
        )
    planned = int(np.sum(x[~known, time] > longer.x[-1, time])) if time is not None and len(inputs) > 1 else 0
    if unusable := len(complete) - int(known.sum()) - planned:
        notes.append(f"In the new file, {count_rows(unusable, 'lacked', 'lacked')} a value, and could not be used.")
    warnings = tuple(dict.fromkeys([*warnings, *(str(note) for note in notes if isinstance(note, Doubt))]))
    return replace(longer, notes=tuple(dict.fromkeys([*map(str, notes), *warnings])), warnings=warnings)


def _columns_for(dataset: Dataset, given: pd.DataFrame) -> list[pd.Series]:
    """By name, or else by position."""
    names, wanted = {loosely(name): name for name in given}, [loosely(column.name) for column in dataset.inputs]
    if set(wanted) <= set(names):
        return [given[names[name]] for name in wanted]
    if len(names) != len(wanted) or set(wanted) & set(names):
        raise InputError(
            f"The run's inputs are {listing((column.name for column in dataset.inputs), 12)}, but the new rows "
            f"have {listing(given.columns, 12)}. Give them the same columns."
        )
    return [values for _, values in given.items()]


def _blanks_filled(column: Column, past: Floats, values: pd.Series) -> pd.Series:
    """A few rows can't show by themselves that a blank means 'none'."""
    if column.kind == "category":
        labels = values.map(lambda one: f"{one:.15g}" if isinstance(one, float) else str(one), na_action="ignore")
        return labels.astype(object).fillna(BLANK) if column.has_blank else labels
    if column.kind == "number" and np.isin(past, (0, 1)).all() and (values.dropna() == 1).all():
        return values.fillna(0.0)
    return values


def _encoded(column: Column, values: pd.Series, notes: list[str]) -> tuple[Column, Floats]:
    """New labels come after the old ones, whose coordinates so stay as they were."""
    if column.kind == "category":
        levels = {label_key(level): level for level in column.levels}
        spelled = {
            one: one if one in column.levels else levels.setdefault(label_key(one), one) for one in values.unique()
        }
        if added := [level for level in dict.fromkeys(spelled.values()) if level not in column.levels]:
            if len(column.levels) + len(added) > MAX_CATEGORY_LEVELS:
                raise InputError(f"{quote(column.name)} would pass the limit of {MAX_CATEGORY_LEVELS} labels. Mend it.")
            notes.append(f"{quote(column.name)} has labels that it never had before: {listing(added)}.")
            column = replace(column, levels=(*column.levels, *added))
        values = values.map(spelled)
    elif column.grid and values.dtype.kind == "M":  # whichever day stands for the month
        return column, 1970 + values.to_numpy("datetime64[M]").astype(np.int64) / 12
    elif column.kind == "time" and values.dtype.kind == "f":
        values = values.map("{:.15g}".format)
    return column, encode_values(column, values)


def _check_one_series(dataset: Dataset, x: Floats) -> None:
    if dataset.time_input is None or not has_one_row_for_each_time(dataset):
        return
    column, (times, counts) = (
        dataset.inputs[dataset.time_input],
        np.unique(x[:, dataset.time_input], return_counts=True),
    )
    if counts.max() > 1:
        raise InputError(
            f"The run has one row for each {quote(column.name)}, but the new rows have {counts.max():,} for "
            f"{column.format_value(times[counts.argmax()])}. Keep one series with --where, or combine them by --every."
        )
