"""Which rows of a forecast are added up into one total."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON, MIN_ROWS
from boems_core.data.calendar_periods import period_numbers, period_starts
from boems_core.data.columns import DAYS_IN_YEAR, MONTH_NAMES, Column
from boems_core.data.dataset import Dataset

Total = Literal["all", "day", "week", "month", "quarter", "year"]
TOTALS: tuple[Total, ...] = get_args(Total)
_IN_A_YEAR = {"day": DAYS_IN_YEAR, "week": DAYS_IN_YEAR / 7, "month": 12, "quarter": 4, "year": 1}
_ROUNDING = 0.1  # of a step, for years written as decimals


@dataclass(frozen=True, eq=False)
class Periods:
    """In the order of time. A row counts in the period that its time falls in."""

    numbers: np.ndarray
    """The same for the same period in any series."""
    of_row: Indices
    first_rows: Indices
    is_partial: np.ndarray
    """Whether the series has times in the period, past or future, that the rows leave out."""

    @classmethod
    def of(cls, dataset: Dataset, x: Floats, total: Total) -> "Periods":
        check_total(dataset, total)
        times = x[:, dataset.time_input or 0]
        order = np.argsort(times, kind="stable")
        labels = _numbers(dataset, times, total)
        numbers, firsts = np.unique(labels[order], return_index=True)
        is_partial = np.zeros(1, dtype=bool) if total == "all" else np.isin(numbers, _left_out(dataset, times, total))
        return cls(numbers, np.searchsorted(numbers, labels), order[firsts], is_partial)

    @property
    def steps(self) -> Indices:
        return np.bincount(self.of_row)

    def sums(self, values: Floats) -> Floats:
        """Along the last axis, which has an entry for each row."""
        return sums_by(self.of_row, values)


def rows_so_far(dataset: Dataset, x: Floats, total: Total | None) -> Dataset:
    """What the data has, at other times than those of `x`, for their periods and for its own last one.

    Rows with the same inputs count once, by their mean, as they would in a forecast.
    """
    if total in (None, "all"):
        return dataset.take(slice(0))
    past, ahead = dataset.x[:, dataset.time_input], x[:, dataset.time_input]
    numbers = _numbers(dataset, past, total)
    known = np.isin(numbers, np.append(_numbers(dataset, ahead, total), numbers[-1])) & ~np.isin(past, ahead)
    rows, of_row = np.unique(dataset.x[known], axis=0, return_inverse=True)
    return replace(dataset, x=rows, y=np.bincount(of_row, dataset.y[known]) / np.bincount(of_row), errors=None)


def rows_between(dataset: Dataset, x: Floats, after: float, total: Total | None) -> np.ndarray:
    """A mask of the rows of `x` that come `after` that time, or that the first one's period needs to be whole."""
    times = x[:, dataset.time_input or 0]
    is_after = times > after + _slack(dataset)
    if total in (None, "all"):
        return is_after
    numbers = _numbers(dataset, np.append(times, after), total)
    return is_after | (numbers[:-1] == numbers[-1])


def past_totals(data: Dataset, total: Total, steps: int, until: float) -> tuple[Floats, Floats, np.ndarray]:
    """The data's own totals before the time `until`: their first times, their sums, and which are partial.

    For the total "all" they are of stretches of so many `steps`.
    """
    time = data.time_input or 0
    past = data.take(data.x[:, time] < until)
    if total == "all" or not len(past):
        past = past.take(slice(len(past) % steps, None))
        return past.x[::steps, time], past.y.reshape(-1, steps).sum(axis=1), np.zeros(len(past) // steps, dtype=bool)
    periods = Periods.of(data, past.x, total)
    is_partial = periods.is_partial.copy()
    is_partial[0] |= periods.steps[0] < 0.9 * np.median(periods.steps)
    return past.x[periods.first_rows, time], periods.sums(past.y), is_partial


def period_names(dataset: Dataset, times: Floats, total: Total) -> list[str]:
    """Of the periods that these coordinates lie in, such as "Nov 2024". The total "all" is named by its first time."""
    column = dataset.inputs[dataset.time_input or 0]
    if total == "all":
        return [f"from {column.format_value(time)}" for time in times]
    numbers = _numbers(dataset, times, total) - (column.kind != "time") * 1970 * int(_IN_A_YEAR[total])
    spellings = {"week": "week of {0.day} {1} {0.year}", "month": "{1} {0.year}", "quarter": "{0.year} Q{0.quarter}"}
    spellings["day"] = "{0.day} {1} {0.year}"
    starts = pd.DatetimeIndex(period_starts(numbers, total))
    return [spellings.get(total, "{0.year}").format(start, MONTH_NAMES[start.month - 1]) for start in starts]


def times_until(dataset: Dataset, end: float) -> Floats:
    """Those of the series' own calendar that follow its last row, up to the coordinate `end`."""
    steps = (end - dataset.x[-1, dataset.time_input]) / dataset.step
    times = dataset.future_times(int(np.clip(2 * steps + 2, 1, MAX_HORIZON)))
    return times[times <= end + _slack(dataset)]


def sums_by(labels: Indices, values: Floats) -> Floats:
    order = np.argsort(labels, kind="stable")
    return np.add.reduceat(values[..., order], np.unique(labels[order], return_index=True)[1], axis=-1)


def totals_for(dataset: Dataset) -> list[Total]:
    """Those that the data's times can be added up by."""
    return [total for total in TOTALS if not _obstacle(dataset, total)]


def check_total(dataset: Dataset, total: Total) -> None:
    if obstacle := _obstacle(dataset, total):
        raise InputError(f"{obstacle}, so there is no total by {total}. Choose from {', '.join(totals_for(dataset))}.")


def _obstacle(dataset: Dataset, total: Total) -> str:
    if total == "all":
        return ""
    if dataset.time_input is None:
        return f"'{dataset.name}' is a table without a time"
    column = dataset.inputs[dataset.time_input]
    if column.kind != "time" and (column.unit != "years" or total in ("day", "week")):
        return f"'{column.name}' holds no dates"
    if dataset.step > (0.9 if total == "day" else 1.1) * _length(column, total):
        return f"The rows are {column.format_length(dataset.step)} apart"
    return ""


def _slack(dataset: Dataset) -> float:
    """Within which two times are the same. Dates are exact: 30 November is not a monthly series' 1 December."""
    return dataset.step * (1e-6 if dataset.inputs[dataset.time_input or 0].kind == "time" else _ROUNDING)


def _length(column: Column, total: Total) -> float:
    return (DAYS_IN_YEAR if column.unit == "days" else 1.0) / _IN_A_YEAR[total]


def _numbers(dataset: Dataset, times: Floats, total: Total) -> np.ndarray:
    if total == "all":
        return np.zeros(len(times), dtype=np.int64)
    column = dataset.inputs[dataset.time_input or 0]
    if column.kind == "time":
        return period_numbers(column.decode(times), total)
    slack = _ROUNDING * min(dataset.step, 1 / 12)
    return np.floor((times + slack) * _IN_A_YEAR[total]).astype(np.int64)


def _left_out(dataset: Dataset, times: Floats, total: Total) -> np.ndarray:
    """The periods that have fewer distinct times among these than on the series' own calendar."""
    time = dataset.time_input or 0
    past, end = dataset.x[:, time], times.max() + 1.1 * _length(dataset.inputs[time], total)
    # From the first period on the calendar counts, and not the rows, since the data may have gaps there.
    before = dataset.take(_numbers(dataset, past, total) < _numbers(dataset, times.min(keepdims=True), total))
    usual_past = times_until(before, past[-1]) if len(before) >= MIN_ROWS else past[:0]
    past = max(np.unique(past[len(before) :]), usual_past, key=len)
    future = times_until(dataset, end)
    usual, usual_counts = np.unique(_numbers(dataset, np.append(past, future), total), return_counts=True)
    given = np.sort(_numbers(dataset, np.unique(times), total))
    return usual[np.searchsorted(given, usual, side="right") - np.searchsorted(given, usual) < usual_counts]
