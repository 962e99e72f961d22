"""Making one row of each day, week or month."""

import numpy as np

from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_ROWS
from boems_core.data.calendar_periods import period_numbers, period_starts
from boems_core.data.export import iso_times
from boems_core.data.month_grid import Times, distinct_times
from boems_core.reading.options import Aggregate, Every
from boems_core.reading.rows.assemble import Rows
from boems_core.reading.values.cells import Doubt, count_rows, quote

_VERBS = {"mean": "averaged", "sum": "summed", "count": "counted"}
_WEEK_MS = 7 * 86_400_000


def aggregate_rows(rows: Rows, every: Every, how: Aggregate, notes: list[str]) -> Rows:
    """One row for each period, dated by its start. Further inputs are averaged. To count, sum a target of 1s."""
    inputs, target = rows.inputs, rows.target
    time = next((name for name in inputs if inputs[name].dtype.kind == "M"), None)
    if time is None:
        raise InputError("--every needs a column of dates among the inputs. Choose one with --x.")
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
    if how != "mean" and len(y):
        count = int(np.ptp(periods)) + 1
        if count > MAX_ROWS:
            raise InputError(f"That makes {count:,} rows, past the limit of {MAX_ROWS:,}. Choose a longer --every.")
        if count > len(y) and inputs.shape[1] == 1:
            notes.append(f"Each {every} without a row counts as 0 ({count - len(y):,} of {count:,}).")
            y = y.reindex(range(periods.min(), periods.max() + 1), fill_value=0.0)
    x = inputs[dated].drop(columns=time).groupby(periods).mean().reindex(y.index)
    x[time] = period_starts(y.index.to_numpy(), every)
    partial = _partial_ends(distinct_times(inputs[time][known].to_numpy("datetime64[ms]")), every, how, notes)
    return Rows(x[inputs.columns], y, None if errors is None else errors.reindex(y.index), partial)


def _partial_ends(times: Times, every: Every, how: Aggregate, notes: list[str]) -> tuple[np.datetime64, ...]:
    """The starts of the end periods whose sum is short. That looks like a collapse, which a forecast would carry on."""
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
    lacks = {
        "first": (0, "from", firsts, activity(times[firsts]) - activity(starts)),
        "last": (-1, "up to", lasts, activity(stops) - activity(times[lasts] + np.timedelta64(1, "ms"))),
    }
    partial = []
    for end, (place, reach, edge, lack) in lacks.items():
        usual, large = np.quantile(np.delete(lack, place), [0.5, 0.9])
        if lack[place] > (max(large + 2 * (large - usual), usual + 0.1 * whole) if large else 0.005 * whole):
            covered = f"The {end} {every} has rows only {reach} {iso_times(times[edge[[place]]])[0].replace('T', ' ')}"
            if how == "mean":
                notes.append(f"{covered}, and its mean is of those.")
            else:
                notes.append(Doubt(f"{covered}, so its {how} is not that of a whole {every}."))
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
