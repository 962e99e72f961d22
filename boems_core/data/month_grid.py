"""Monthly, quarterly and yearly dates as years in which every month is exactly one twelfth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boems_core.base.arrays import Floats

Times = NDArray[np.datetime64]
Months = NDArray[np.int64]  # counted from January 1970
Weekend = tuple[int, ...]  # its days, with Monday as 0

WEEKENDS: tuple[Weekend, ...] = ((5, 6), (4, 5), (3, 4), (6,), (5,), (4,))
"""Those that countries have or had, the commonest first."""
_HOLIDAY_SLACK = np.timedelta64(4, "D")
_MONTH_END = 31


@dataclass(frozen=True)
class MonthGrid:
    """The day that stands for each month. Times between two such days are interpolated."""

    day: int = 1  # shorter months use their last day
    working: bool = False  # a weekend gives way to the nearest working day of the same month
    moved: tuple[tuple[int, int], ...] = ()  # (month, days) where a holiday shifted the date
    weekend: Weekend = WEEKENDS[0]

    def dates(self, months: Months) -> Times:
        first = months.astype("datetime64[M]").astype("datetime64[D]")
        last = (months + 1).astype("datetime64[M]").astype("datetime64[D]") - 1
        dates = np.minimum(first + (self.day - 1), last)
        if self.working:
            dates = on_working_days(dates, "modifiedfollowing", self.weekend)
        for month, days in self.moved:
            dates = dates + days * (months == month)
        return dates.astype("datetime64[ms]")

    def to_years(self, times: Times) -> Floats:
        months = times.astype("datetime64[M]").astype(np.int64)
        months = months - (times < self.dates(months))
        start, end = self.dates(months), self.dates(months + 1)
        return 1970 + (months + (times - start) / (end - start)) / 12

    def to_times(self, years: Floats) -> Times:
        position = np.round((years - 1970) * 12, 6)
        months = np.floor(position).astype(np.int64)
        start, end = self.dates(months), self.dates(months + 1)
        return start + (end - start) * (position - months)


def on_working_days(days: Times, roll: Any, weekend: Weekend) -> Times:
    """Those of the days that fall on the weekend are moved, the way that numpy's `roll` says."""
    return np.busday_offset(days, 0, roll, [day not in weekend for day in range(7)])


def distinct_times(times: Times) -> Times:
    """In order. `np.unique` hashes them, which is far slower for times that are nearly sorted."""
    ordered = np.sort(times.astype(np.int64), kind="stable")
    return ordered[np.diff(ordered, prepend=ordered[:1] - 1) > 0].astype(times.dtype)


def find_month_grid(distinct: Times) -> MonthGrid | None:
    """The grid on which these sorted, distinct times lie, if they are whole months apart."""
    if (np.diff(distinct) < np.timedelta64(1, "D")).any():
        return None
    months = distinct.astype("datetime64[M]").astype(np.int64)
    if len(months) < 2 or (np.diff(months) == 0).any() or (distinct != distinct.astype("datetime64[D]")).any():
        return None
    days = (distinct.astype("datetime64[D]") - distinct.astype("datetime64[M]")).astype(np.int64) + 1
    usual = int(np.bincount(days).argmax())
    grids = [
        MonthGrid(day, bool(off), (), off or WEEKENDS[0]) for off in ((), *WEEKENDS) for day in (_MONTH_END, 1, usual)
    ]
    grid = min(grids, key=lambda grid: np.count_nonzero(grid.dates(months) != distinct))
    shifts = (distinct - grid.dates(months)).astype("timedelta64[D]")
    shifted = np.flatnonzero(shifts)
    if np.abs(shifts).max() > _HOLIDAY_SLACK or len(shifted) > len(months) / 2:
        return None
    moved = tuple(zip(months[shifted].tolist(), shifts[shifted].astype(np.int64).tolist(), strict=True))
    return MonthGrid(grid.day, grid.working, moved, grid.weekend)
