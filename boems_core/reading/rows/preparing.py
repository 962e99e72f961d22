"""The steps from a source's rows to a dataset, which a search and an update share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boems_core.base.limits import MIN_ROWS
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset, SourceRows
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.reading.rows.assemble import TypedRows, assemble, describe, time_among
from boems_core.reading.rows.gaps import absent_times, lacks_only_zeros, may_lack_zeros
from boems_core.reading.rows.periods import aggregate_rows
from boems_core.reading.rows.slips import ask_about_times, far_in_time
from boems_core.reading.values.cells import count_rows, quote


def dataset_of(
    rows: TypedRows,
    name: str,
    options: ReadOptions,
    notes: list[str],
    fewest: int = MIN_ROWS,
    is_far: pd.Series | None = None,
) -> tuple[Dataset, pd.Index]:
    """The dataset of a source's cleaned `rows`, and the index labels of its own rows. It adds to the `notes`.

    A group's rows come with `is_far`, the `far_rows` of their whole file.
    """
    rows = without_far_rows(rows, far_rows(rows) if is_far is None else is_far[rows.target.index], options, notes)
    dataset, labels = assemble(one_for_each_time(rows, options, notes), name, notes, fewest)
    return with_source(dataset, rows, options), labels


def far_rows(rows: TypedRows, trusted: pd.Series | None = None) -> pd.Series:
    """A mask of the rows that lie far from the `trusted` times, or from the bulk of their own."""
    time = time_among(rows.inputs)
    if time is None:
        return pd.Series(False, rows.target.index)
    return far_in_time(rows.inputs.iloc[:, time].where(rows.target.notna()), trusted)


def without_far_rows(rows: TypedRows, is_far: pd.Series, options: ReadOptions, notes: list[str]) -> TypedRows:
    """Asks about the rows under the mask `is_far`, unless the `options` answer. It adds to the `notes`."""
    if options.far_rows == "keep" or is_far.all() or not is_far.any():
        return rows
    if options.far_rows is None:
        raise ask_about_times(rows.inputs.iloc[:, time_among(rows.inputs) or 0], is_far)
    notes.append(f"{count_rows(int(is_far.sum()), 'far from the rest was', 'far from the rest were')} left out.")
    return rows.at(~is_far.to_numpy())


def one_for_each_time(rows: TypedRows, options: ReadOptions, notes: list[str]) -> TypedRows:
    """The rows combined by period, or with a 0 for each time that has none, as the `options` say."""
    if options.every:
        return aggregate_rows(rows, options.every, options.aggregate or "mean", options.absent, notes)
    times, known = rows.inputs.iloc[:, 0].dropna(), rows.target.dropna()
    if options.absent == "unknown" or rows.inputs.shape[1] > 1 or times.dtype.kind != "M" or len(times) < 2:
        return rows
    if options.absent is None and not (times.is_unique and may_lack_zeros(known, len(times))):
        return rows
    absent = absent_times(np.unique(times.to_numpy("datetime64[ms]")))
    if not len(absent) or (options.absent is None and not may_lack_zeros(known, len(absent))):
        return rows
    if options.absent is None and not lacks_only_zeros(known, len(absent)):
        raise AmbiguousError(
            f"{quote(known.name)} is never 0, and {len(absent):,} of {len(absent) + len(times):,} times have no row, "
            f"first {pd.Timestamp(absent[0]).date()}. If there was none then, give --absent zero. If it was not "
            "recorded, give --absent unknown.",
            "absent",
        )
    notes.append(
        f"Each time without a row counts as 0 ({len(absent):,} of {len(absent) + len(times):,}). --absent unknown "
        "undoes that."
    )
    zeros = pd.Series(0.0, rows.target.index.max() + 1 + np.arange(len(absent)), name=known.name)
    errors = None if rows.errors is None else (zeros * np.nan).rename(rows.errors.name)
    whole = rows.followed_by(TypedRows(pd.DataFrame({times.name: absent}, zeros.index), zeros, errors))
    return whole.in_order_of(str(times.name))


def with_source(dataset: Dataset, rows: TypedRows, options: ReadOptions) -> Dataset:
    """The dataset with the `rows` that it was made of, if it does not hold all that they say."""
    is_whole = rows.inputs.shape[1] == len(dataset.inputs) and rows.utc_offsets is None
    if is_whole and not options.every and len(dataset) <= rows.target.count():
        return dataset
    needed = rows.inputs.select_dtypes(exclude=float) if options.every or dataset.blanks is not None else rows.inputs
    rows = rows.at(needed.notna().all(axis=1).to_numpy())
    columns, x = [], []
    for name, values in rows.inputs.items():
        if values.dtype.kind == "M":
            columns.append(Column(str(name), "time", unit="days"))
            x.append(columns[-1].encode_times(values.to_numpy()))
        else:
            columns.append(describe(values))
            x.append(pd.Index(columns[-1].levels).get_indexer(values) if columns[-1].levels else values.to_numpy())
    errors, offsets = (None if one is None else one.to_numpy(float) for one in (rows.errors, rows.utc_offsets))
    source = SourceRows(tuple(columns), np.column_stack(x).astype(float), rows.target.to_numpy(float), errors, offsets)
    return replace(dataset, source=source)


def own_rows(dataset: Dataset) -> TypedRows:
    """The dataset's rows in the user's values, and then those that await their target."""
    waiting = np.full(len(dataset.future_x), np.nan)
    errors = None if dataset.errors is None else np.append(dataset.errors, waiting)
    own = SourceRows(
        dataset.inputs, np.vstack([dataset.given_x, dataset.future_x]), np.append(dataset.y, waiting), errors
    )
    partial = dataset.inputs[dataset.time_input or 0].decode(dataset.partial_times)
    return replace(decoded(own, dataset.target), partial_times=tuple(partial))


def decoded(source: SourceRows, target: str) -> TypedRows:
    """The rows in the user's values, with the name of their `target`."""
    inputs = {column.name: column.decode(coords) for column, coords in zip(source.inputs, source.x.T, strict=True)}
    errors = None if source.errors is None else pd.Series(source.errors, name=f"± {target}")
    offsets = None if source.utc_offsets is None else pd.Series(source.utc_offsets)
    return TypedRows(pd.DataFrame(inputs), pd.Series(source.y, name=target), errors, utc_offsets=offsets)
