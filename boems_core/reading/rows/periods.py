"""Making one row of each day, week or month."""

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_ROWS, MIN_SPREAD
from boems_core.data.calendar_periods import period_numbers, period_starts
from boems_core.data.export import iso_times
from boems_core.data.month_grid import Times, distinct_times
from boems_core.reading.options import Absent, Aggregate, Every
from boems_core.reading.rows.assemble import TypedRows
from boems_core.reading.rows.gaps import outages
from boems_core.reading.values.cells import count_rows, listing, quote

_VERBS = {"mean": "averaged", "sum": "summed", "count": "counted"}
_WEEK_MS = 7 * 86_400_000


def aggregate_rows(rows: TypedRows, every: Every, how: Aggregate, absent: Absent | None, notes: list[str]) -> TypedRows:
    """One row for each period, dated by its start. Further inputs are averaged. To count, sum a target of 1s.

    `absent` says what a time without a row means, if the user did. It adds to the `notes`.
    """
    time = next((name for name in rows.inputs if rows.inputs[name].dtype.kind == "M"), None)
    if time is None:
        raise InputError("--every needs a column of dates among the inputs. Choose one with --x.")
    rows = rows.in_order_of(time)  # so that the same rows give the very same sums
    inputs, target = rows.inputs, rows.target
    if labels := [name for name in inputs if name != time and inputs[name].dtype.kind != "f"]:
        raise InputError(
            f"{quote(labels[0])} cannot be averaged by {every}. Leave it out, or pick one value with --where."
        )
    dated, known = inputs[time].notna(), inputs[time].notna() & target.notna()
    periods = period_numbers(inputs[time][dated].to_numpy(), every)
    groups = target[dated].groupby(periods)
    y = groups.mean() if how == "mean" else groups.sum(min_count=1)
    notes.append(f"{known.sum():,} rows were {_VERBS[how]} by {every}.")
    if unusable := int((~known).sum()):
        notes.append(f"{count_rows(unusable, 'had', 'had')} no time or no value to add in.")
    errors = None
    if rows.errors is not None:
        squares = rows.errors.fillna(rows.errors[known].median()).where(known)[dated] ** 2
        errors = np.sqrt(squares.groupby(periods).sum()) / (groups.count() if how == "mean" else 1)
    times = inputs[time][known].to_numpy("datetime64[ms]")
    partial = _partial_ends(distinct_times(times), every)
    if how == "mean":
        partial = tuple(start for start in partial if _part_misleads(times, target[known], start, every))
    if how != "mean" and known.any():
        if (count := int(np.ptp(periods)) + 1) > MAX_ROWS:
            raise InputError(f"That makes {count:,} rows, past the limit of {MAX_ROWS:,}. Choose a longer --every.")
        if inputs.shape[1] == 1 and absent != "unknown":
            y = y.reindex(range(periods.min(), periods.max() + 1), fill_value=0.0)
        if rows.utc_offsets is not None and every in ("minute", "hour"):
            y = _across_clock_changes(y, rows.utc_offsets[dated].groupby(periods).agg(["first", "last", "nunique"]))
        is_short = _is_short(y, inputs[time][dated], target[dated], every, absent)
        starts = period_starts(y.index.to_numpy(), every)
        is_end = np.isin(y.index, y.dropna().index[[0, -1]])
        partial = tuple(np.union1d(np.array(partial, starts.dtype), starts[is_short & is_end]))
        if (is_short := is_short & ~is_end).any():
            named = listing(iso_times(starts[is_short]), 3).replace("'", "")
            notes.append(
                f"Each {every} whose record has a gap was left out: {named}. --absent zero keeps those without blanks."
            )
            y = y[~is_short]
        if empty := int((~y.index.isin(periods)).sum()):
            notes.append(f"Each {every} without a row counts as 0 ({empty:,} of {count:,}).")
    x = inputs[dated].drop(columns=time).groupby(periods).mean().reindex(y.index)
    x[time] = period_starts(y.index.to_numpy(), every)
    return TypedRows(x[inputs.columns], y, None if errors is None else errors.reindex(y.index), partial)


def _part_misleads(times: Times, values: pd.Series, start: np.datetime64, every: Every) -> bool:
    """Whether, in other periods, the part that the one from `start` covers has another mean than the whole."""
    starts = period_starts(period_numbers(times, every), every)
    elapsed, means = times - starts, values.groupby(starts).mean()
    within = (elapsed >= elapsed[starts == start].min()) & (elapsed <= elapsed[starts == start].max())
    errors = (values[within].groupby(starts[within]).mean() - means).drop(start)
    return bool(errors.abs().median() > means.diff().abs().median() / 2)


def _across_clock_changes(sums: pd.Series, offsets: pd.DataFrame) -> pd.Series:
    """The hour that comes twice gets the mean of its two sums, and the one that never came has none."""
    if np.ptp(offsets["first"]) > 60:  # several zones
        return sums
    offsets = offsets.reindex(sums.index)
    is_skipped = offsets["first"].isna() & (offsets["last"].ffill() < offsets["first"].bfill())
    return (sums / offsets["nunique"].fillna(1).clip(lower=1))[~is_skipped]


def _is_short(sums: pd.Series, times: pd.Series, values: pd.Series, every: Every, absent: Absent | None) -> np.ndarray:
    """A mask of the `sums` that lack more of their period than is usual, by blanks or outages, past their noise."""
    known = times[values.notna()]
    within = times.between(known.min(), known.max())
    blank = values[within].isna().groupby(period_numbers(times[within].to_numpy(), every)).mean()
    lost = blank.reindex(sums.index, fill_value=0.0).to_numpy()
    if absent != "zero":
        totals = values[within].groupby(times[within]).sum()
        edges = np.column_stack(
            outages(totals.index.to_numpy("datetime64[ms]"), totals.to_numpy(), absent == "unknown")
        ).astype(np.int64)
        starts, stops = (period_starts(sums.index.to_numpy() + later, every).astype(np.int64) for later in (0, 1))
        if len(edges):
            so_far = np.cumsum(np.diff(edges, prepend=edges[:, :1]))
            lost = lost + np.diff(np.interp([starts, stops], edges.ravel(), so_far), axis=0)[0] / (stops - starts)
    is_known = sums.notna().to_numpy()
    noise = np.nan_to_num(sums.diff().abs().median() / max(sums.abs().median(), MIN_SPREAD))
    # The bounds spare a day of 23 hours in a steady series, and no half period in a noisy one.
    return is_known & (lost > min(np.median(lost[is_known]) + np.clip(noise, 0.05, 0.25), 0.9))


def _partial_ends(times: Times, every: Every) -> tuple[np.datetime64, ...]:
    """The starts of the end periods that are not whole. That looks like a collapse, which a forecast would carry on."""
    periods, firsts, counts = np.unique(period_numbers(times, every), return_index=True, return_counts=True)
    if len(periods) < 3:
        return ()
    starts, stops, lasts = period_starts(periods, every), period_starts(periods + 1, every), firsts + counts - 1
    # A stretch of time is measured by how many of the file's times fall on the same part of a week, or of a
    # shorter period. So a weekend, or a night, at which nothing ever happens is no lack.
    fold = min(_WEEK_MS, int((stops[0] - starts[0]).astype(np.int64)))
    phases = np.sort(times.astype(np.int64) % fold)

    def activity(until: Times) -> np.ndarray:
        turns, phase = np.divmod(until.astype(np.int64), fold)
        return turns * len(phases) + np.searchsorted(phases, phase)

    whole = np.median(activity(stops) - activity(starts))
    before = activity(times[firsts]) - activity(starts)
    after = activity(stops) - activity(times[lasts] + np.timedelta64(1, "ms"))
    partial = []
    for place, lack in ((0, before), (-1, after)):
        usual, large = np.quantile(np.delete(lack, place), [0.5, 0.9])
        if lack[place] > (max(large + 2 * (large - usual), usual + 0.1 * whole) if large else 0.005 * whole):
            partial.append(starts[place])
    return tuple(partial)


def short_ends(times: Times, every: Every) -> tuple[bool, bool]:
    """Whether these times begin after the start of a period, and stop before the end of one. A few are enough."""
    distinct = distinct_times(times.astype("datetime64[ms]"))
    first, last = period_numbers(distinct[[0, -1]], every)
    start, last_start, stop = period_starts(np.array([first, last, last + 1]), every)
    # The longest gap may be a weekend or a night, at which nothing is lacking. Months differ in length.
    gap = np.diff(distinct).max() if len(distinct) > 1 else stop - last_start
    return bool(distinct[0] - start >= gap), bool(stop - distinct[-1] > gap + gap // 8)
