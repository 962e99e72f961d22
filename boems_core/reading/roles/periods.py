"""Keeping a range of time, and making one row of each day, week or month."""

import numpy as np
import pandas as pd

from boems_core.dataset.month_grid import MonthGrid, Times
from boems_core.errors import InputError
from boems_core.limits import MAX_ROWS
from boems_core.reading.assemble import count_rows, holds_years
from boems_core.reading.options import Aggregate, Every, ReadOptions
from boems_core.reading.values.cells import quote
from boems_core.reading.values.dates import parse_one_period

# numpy's unit, how many make a period, and how far 1 January 1970 (a Thursday) lies into its own.
_PERIODS = {
    "minute": ("m", 1, 0),
    "hour": ("h", 1, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 3),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
}


def within_range(times: pd.Series, options: ReadOptions) -> tuple[pd.Series, str]:
    """The rows from `since` to the end of `until`, and a note. Rows without a time are left for later."""
    outside = pd.Series(False, times.index)
    if options.since:
        outside |= times < _bounds(times, options.since, options.dayfirst)[0]
    if options.until:
        outside |= times >= _bounds(times, options.until, options.dayfirst)[1]
    if not (times.notna() & ~outside).any():
        raise InputError(
            f"No row lies in that range: {quote(times.name)} runs from {times.min()} to {times.max()}. "
            "Change --since or --until."
        )
    return (~outside, f"{count_rows(int(outside.sum()), 'outside the range was', 'outside the range were')} left out.")


def _bounds(times: pd.Series, text: str, dayfirst: bool | None) -> tuple[object, object]:
    if times.dtype.kind == "M":
        return parse_one_period(text, dayfirst)
    number = pd.to_numeric(text, errors="coerce")
    if np.isfinite(number):
        return number, number + 1 if holds_years(times) and number % 1 == 0 else np.nextafter(number, np.inf)
    if not holds_years(times):
        raise InputError(f"{quote(times.name)} holds numbers, so give a number instead of {quote(text)}.")
    start, end = MonthGrid().to_years(np.array(parse_one_period(text, dayfirst), dtype="datetime64[ms]"))
    return start - 1e-6, end - 1e-6


def aggregate_rows(
    inputs: pd.DataFrame, target: pd.Series, every: Every, how: Aggregate
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """One row for each period, dated by its start. Further inputs are averaged."""
    time = next((name for name in inputs if inputs[name].dtype.kind == "M"), None)
    if time is None:
        raise InputError("--every needs a column of dates among the inputs. Choose one with --x.")
    if labels := [name for name in inputs if name != time and inputs[name].dtype.kind != "f"]:
        raise InputError(
            f"{quote(labels[0])} cannot be averaged by {every}. Leave it out, or pick one value with --where."
        )
    dated = inputs[time].notna()
    target = target.where(np.isfinite(target))
    unusable = int((~dated | target.isna()).sum())
    times = inputs[time][dated].to_numpy()
    periods = _period_numbers(times, every)
    groups = target[dated].groupby(periods)
    y = groups.sum(min_count=1) if how == "sum" else groups.mean()
    notes = [f"{len(target) - unusable:,} rows were {'summed' if how == 'sum' else 'averaged'} by {every}."]
    if unusable:
        notes.append(f"{count_rows(unusable, 'had', 'had')} no time or no value to add in.")
    if how == "sum" and len(y):
        notes += _notes_on_partial_ends(times, periods, every)
        count = int(np.ptp(periods)) + 1
        if count > MAX_ROWS:
            raise InputError(f"That makes {count:,} rows, past the limit of {MAX_ROWS:,}. Choose a longer --every.")
        if count > len(y) and inputs.shape[1] == 1:
            notes.append(f"Each {every} without a row counts as 0 ({count - len(y):,} of {count:,}).")
            y = y.reindex(range(periods.min(), periods.max() + 1), fill_value=0.0)
    x = inputs[dated].drop(columns=time).groupby(periods).mean().reindex(y.index)
    x[time] = _starts(y.index.to_numpy(), every)
    return x[inputs.columns], y, notes


def _period_numbers(times: Times, every: Every) -> np.ndarray:
    unit, length, shift = _PERIODS[every]
    return (times.astype(f"datetime64[{unit}]").astype(np.int64) + shift) // length


def _starts(periods: np.ndarray, every: Every) -> Times:
    unit, length, shift = _PERIODS[every]
    return (periods * length - shift).astype(f"datetime64[{unit}]").astype("datetime64[ms]")


def _notes_on_partial_ends(times: Times, periods: np.ndarray, every: Every) -> list[str]:
    """A sum over part of a period looks like a collapse, which a forecast would carry on."""
    spans = pd.Series(times).groupby(periods).agg(["min", "max"])
    covered = spans["max"] - spans["min"]
    return [
        f"The {end} {every} is only partly covered, so its sum is low. Leave it out with {option}."
        for end, place, option in (("first", 0, "--since"), ("last", -1, "--until"))
        if covered.iloc[place] < 0.75 * covered.median()
    ]
