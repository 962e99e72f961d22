"""Further rows for a dataset: its source rows and the new ones go through the steps that its own went through."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.data.calendar_periods import period_numbers, period_starts
from boems_core.data.columns import BLANK, NOT_GIVEN, Column
from boems_core.data.dataset import Dataset
from boems_core.data.month_grid import MonthGrid
from boems_core.reading.coordinates import encode_values
from boems_core.reading.files.source import Arrays, Source
from boems_core.reading.layout.table import Table, loosely
from boems_core.reading.loading import open_table
from boems_core.reading.options import KEEP_CODES, NO_ERRORS, AmbiguousError, ReadOptions
from boems_core.reading.rows.assemble import TypedRows, assemble
from boems_core.reading.rows.merging import merged
from boems_core.reading.rows.periods import aggregate_rows, short_ends
from boems_core.reading.rows.preparing import decoded, one_for_each_time, own_rows, with_source
from boems_core.reading.selection import Selection, in_range, select_columns
from boems_core.reading.spellings import in_steps_of, spelled_like
from boems_core.reading.values.cells import Doubt, label_key, listing, quote
from boems_core.reading.values.local_days import in_zone, on_clock_of
from boems_core.reading.values.missing_codes import ask_about_code, without_codes

_ON_A_SHORT_END = "has rows only"  # a warning in run files of version 2


def open_additions(source: Source, dataset: Dataset, given: ReadOptions) -> tuple[Table, ReadOptions]:
    """The file, and the options to read it by: those `given`, then the dataset's own, then what its file settled."""
    options = replace(given.for_more_of(dataset.read_with), sheet=given.sheet)
    wanted = [] if options.wide else [*options.x, *filter(None, [options.y])]
    table = open_table(source, options.sheet, wanted, options.encoding)
    if not options.sheet and (sheet := dataset.read_with.get("sheet")) in table.sheets and sheet != table.sheet:
        table = open_table(source, sheet, wanted, options.encoding)
    names = set(map(loosely, table.columns))
    if not given.where:  # the file may be one shop's own
        options = replace(options, where=tuple(w for w in options.where if loosely(w.partition("=")[0]) in names))
    if (
        "x" not in dataset.read_with and "y" not in dataset.read_with
    ):  # it came from Python, or from a file of version 1
        inputs = tuple(column.name for column in dataset.inputs)
        options = replace(
            options,
            x=options.x or (inputs if names >= set(map(loosely, inputs)) else ()),
            y=options.y or (dataset.target if loosely(dataset.target) in names else None),
            error=options.error or (NO_ERRORS if dataset.errors is None else None),
        )
    return in_steps_of(dataset, table), spelled_like(table, options, dataset.spellings)


def read_additions(source: Source, dataset: Dataset, given: ReadOptions | None = None) -> Dataset:
    """The dataset with the file's rows."""
    table, options = open_additions(source, dataset, given or ReadOptions())
    with table.naming_causes():
        return with_selected(dataset, select_columns(table, options))


def with_selected(dataset: Dataset, selection: Selection, members: np.ndarray | None = None) -> Dataset:
    """The dataset with the selection's rows, or with one group of them."""
    options, notes = selection.options, list(selection.notes)
    rows = in_range(selection, selection.rows if members is None else selection.rows.at(members), [])
    return with_rows(dataset, _counted_on(dataset, rows, selection), notes, options)


def _counted_on(dataset: Dataset, rows: TypedRows, selection: Selection) -> TypedRows:
    """Rows that have only their numbers, or a time of day, follow the old ones, unless they begin by repeating them."""
    names, counts, end = selection.roles.x, rows.inputs.iloc[:, 0], dataset.x[-1, 0]
    if names and not (len(names) == 1 and selection.fields[names[0]].kind == "clock" and counts.min() < 24):
        return rows
    again = rows.target.groupby(counts).first().reindex(dataset.x[:, 0]).to_numpy()
    if np.mean(again == dataset.y) > 0.5:
        return rows
    if not names:
        return replace(rows, inputs=rows.inputs + end)
    hours = 24 * max(round((end - counts.min()) / 24), 0)
    is_revision = end < 24 and counts.min() + hours - end > 2 * np.diff(dataset.x[:, 0]).max()
    return rows if is_revision else replace(rows, inputs=rows.inputs + hours)


def with_arrays(dataset: Dataset, arrays: Arrays, given: ReadOptions) -> Dataset:
    """The dataset with the rows of the `arrays`, which are read by the options `given` and then by its own."""
    table, options = in_steps_of(dataset, open_table(arrays)), given.for_more_of(dataset.read_with)
    selection = select_columns(table, spelled_like(table, replace(options.spellings, **table.roles), dataset.spellings))
    return with_rows(dataset, _counted_on(dataset, selection.rows, selection), selection.notes, options)


def _are_periods(rows: TypedRows, dataset: Dataset, options: ReadOptions) -> bool:
    """Whether the `rows` are a run's periods themselves, and not such rows as those were made of."""

    def are_starts(times: np.ndarray) -> bool:
        return len(times) == len(np.intersect1d(times, period_starts(period_numbers(times, every), every)))

    if not (dataset.source and (every := options.every or "")):
        return True
    source = decoded(dataset.source, dataset.target)
    new, old = (one.inputs.select_dtypes("datetime").to_numpy().ravel() for one in (rows, source))
    to_period, to_row = np.abs(np.array([np.median(dataset.y), source.target.median()]) - rows.target.median())
    return are_starts(new) and not are_starts(old) and options.aggregate in ("sum", "count") and to_period < to_row


def with_rows(dataset: Dataset, rows: TypedRows, notes: list[str], options: ReadOptions | None = None) -> Dataset:
    """The dataset of its own source rows and these, which were read by the `options`, with these `notes`."""
    if (rows.errors is None) != (dataset.errors is None) and not (dataset.source and dataset.source.errors is not None):
        has, cure = ("no ", "Leave them out") if dataset.errors is None else ("", "Give them")
        raise InputError(f"The run has {has}error bars, so its new rows must have {has}error bars too. {cure}.")
    own, options = ReadOptions(**dataset.read_with), options or ReadOptions().for_more_of(dataset.read_with)
    if own.every and (own.every, own.aggregate or "mean") != (options.every, options.aggregate or "mean"):
        raise InputError(f"The run has the {own.aggregate or 'mean'} of each {own.every}. For another, search afresh.")
    source = dataset.source
    if options.every and (not own.every or _are_periods(rows, dataset, options)):
        rows, source, options = _by_period(dataset, rows, options, notes), None, replace(options, every=None)
    old = decoded(source, dataset.target) if source else own_rows(dataset)
    time = None if dataset.time_input is None else dataset.inputs[dataset.time_input].name
    new = _like(old, rows, source.inputs if source else dataset.inputs, dataset, options, notes)
    if KEEP_CODES not in options.missing:
        new = _without_codes(old, new, notes)
    if time and old.utc_offsets is not None and options.zone:
        times, offsets = in_zone(old.inputs[time], old.utc_offsets, ZoneInfo(options.zone))
        old = replace(old, inputs=old.inputs.assign(**{time: times}), utc_offsets=offsets)
    elif time and old.utc_offsets is not None and new.utc_offsets is not None:
        times, offsets = on_clock_of(new.inputs[time], new.utc_offsets, old.inputs[time], old.utc_offsets)
        new = replace(new, inputs=new.inputs.assign(**{time: times}), utc_offsets=offsets)
    if time and old.partial_times:
        again = new.inputs[time][new.target.notna()].to_numpy()
        old = replace(old, partial_times=tuple(one for one in old.partial_times if one not in again))
    whole = merged(old, new, time, options, notes)
    notes += [Doubt(warning) for warning in dataset.warnings if _ON_A_SHORT_END not in warning]
    longer = assemble(one_for_each_time(whole, options, notes), dataset.name, notes, 1, dataset)[0]
    answered = {name: value for name, value in options.given.items() if name in ("absent", "missing", "zone")}
    longer = replace(
        longer,
        notes=tuple(dict.fromkeys(longer.notes)),
        warnings=tuple(dict.fromkeys(longer.warnings)),
        read_with={**dataset.read_with, **answered},
        spellings=dataset.spellings,
    )
    return longer if own.every and not source else with_source(longer, whole, options)


def _without_codes(old: TypedRows, new: TypedRows, notes: list[str]) -> TypedRows:
    """A code such as -999 may stand out only beside the run's own values."""
    both = without_codes(pd.concat([old.target, new.target]).rename(old.target.name), notes)
    is_varied = new.target.nunique() > 1  # one far value throughout is asked about as another unit
    if is_varied and (question := ask_about_code(both)) and not (old.target == float(question.answers[0])).any():
        raise question
    return replace(new, target=both.iloc[len(old.target) :])


def _by_period(dataset: Dataset, rows: TypedRows, options: ReadOptions, notes: list[str]) -> TypedRows:
    """The new `rows` combined, for a run that lacks the rows of which its own periods were made."""
    assert options.every
    every, how = options.every, options.aggregate or "mean"
    periods = aggregate_rows(rows, every, how, options.absent, notes)
    times = rows.inputs.select_dtypes("datetime").iloc[:, 0][rows.target.notna()].dropna().to_numpy()
    if not len(times):
        return periods
    ends = period_starts(period_numbers(np.array([times.min(), times.max()]), every), every)
    partial = set(periods.partial_times)
    if how != "mean" and len(periods.target) < 3:
        partial |= set(ends[list(short_ends(times, every))])
    time, first = dataset.inputs[dataset.time_input or 0], periods.target.first_valid_index()
    begun = np.flatnonzero(dataset.x[:, dataset.time_input or 0] == (start := time.encode_times(ends)[0]))
    if begun.any() and times.min() > ends[0]:  # not the run's first period, with which a whole file begins
        before, adds = dataset.y[begun[0]], how != "mean" and options.overlap == "add"
        if not (adds or options.overlap == "replace" or np.isclose(before, periods.target[first])):
            further = "If they are further rows, give --overlap add." * (how != "mean") or "Give all of its rows."
            raise AmbiguousError(
                f"The new rows begin inside the {every} of {time.format_value(start)}, of which the run has only the "
                f"{how}. {further} If they are all of it, give --overlap replace.",
                "overlap",
                ("replace",) if how == "mean" else (),
            )
        periods.target[first] += before * adds
        if ends[0] != ends[1] or not short_ends(times, every)[1]:
            partial.discard(ends[0])
    return replace(periods, partial_times=tuple(sorted(partial)))


def _like(
    old: TypedRows,
    rows: TypedRows,
    columns: tuple[Column, ...],
    dataset: Dataset,
    options: ReadOptions,
    notes: list[str],
) -> TypedRows:
    """The `rows` with the names and the types of the `old` ones, whose inputs are the `columns`."""
    given = _by_name(dataset, rows.inputs)
    if unused := [name for name in given if name not in map(loosely, old.inputs) and given[name].nunique() > 1]:
        notes.append(Doubt(f"The run has no {listing(unused)}, which varies in the new rows. Search afresh to use it."))
    inputs, grids = {}, {} if options.every else {column.name: column.grid for column in dataset.inputs}
    for column in columns:
        past = old.inputs[column.name]
        values = given.get(loosely(column.name), pd.Series(past.iloc[0], rows.target.index))  # as constant as it was
        inputs[column.name] = _typed_like(column, past, values, grids.get(column.name), notes)
    new = replace(rows, inputs=pd.DataFrame(inputs))
    needed = new.inputs.select_dtypes(exclude=float) if options.every or not dataset.is_series else new.inputs
    is_complete = needed.notna().all(axis=1)
    if not (is_complete & new.target.notna()).any():
        raise InputError(f"No new row has all the inputs and a {quote(dataset.target)}. Give rows that have.")
    if not is_complete.all():
        notes.append(f"The new file lacks an input in {int((~is_complete).sum()):,} of its rows, which were left out.")
    return new.at((is_complete & (new.target.notna() | dataset.is_series)).to_numpy())


def _by_name(dataset: Dataset, given: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns by their loose names. If they have none of the dataset's, they take those in order."""
    found, wanted = (
        {loosely(str(name)): values for name, values in given.items()},
        [loosely(c.name) for c in dataset.inputs],
    )
    if set(wanted) <= set(found):
        return found
    whole = [loosely(column.name) for column in dataset.source.inputs] if dataset.source else wanted
    if len(found) not in (len(wanted), len(whole)) or set(whole) & set(found):
        raise InputError(
            f"The run's inputs are {listing((column.name for column in dataset.inputs), 12)}, but the new rows "
            f"have {listing(given.columns, 12)}. Give them the same columns."
        )
    return dict(zip(whole if len(found) == len(whole) else wanted, found.values(), strict=True))


def _typed_like(
    column: Column, past: pd.Series, values: pd.Series, grid: MonthGrid | None, notes: list[str]
) -> pd.Series:
    """A few rows can't show by themselves what their type is, or that a blank means 'none'."""
    if column.kind == "category":
        labels = values.map(lambda one: f"{one:.15g}" if isinstance(one, float) else str(one), na_action="ignore")
        if blank := next((one for one in (BLANK, NOT_GIVEN) if one in column.levels), None):
            labels = labels.astype(object).mask(labels.isna() | labels.isin((BLANK, NOT_GIVEN)), blank)
        levels = {label_key(level): level for level in column.levels}
        if set(levels) == {"false", "true"}:  # which run files of version 2 have as labels
            levels |= {"0": levels["false"], "1": levels["true"]}
        spelled = {
            one: one if one in column.levels else levels.setdefault(label_key(one), one)
            for one in labels.dropna().unique()
        }
        if added := [level for level in dict.fromkeys(spelled.values()) if level not in column.levels]:
            notes.append(f"{quote(column.name)} has labels that it never had before: {listing(added)}.")
        return labels.map(spelled).astype(past.dtype)
    if column.kind == "number" and past.isin((0, 1)).all() and (values.dropna() == 1).all():
        values = values.fillna(0.0)
    known = values.dropna()
    if column.kind == "time" and known.dtype.kind == "f":
        known = known.map("{:.15g}".format)
    typed = column.decode(encode_values(column, known))
    if grid and known.dtype.kind == "M":  # whichever day stands for the month
        typed = grid.dates(known.to_numpy("datetime64[M]").astype(np.int64))
    return pd.Series(typed, known.index).reindex(values.index)
