"""A series as one level for each day, which shows without any fit what its weekend is and which days are odd.

These only choose the calendar's columns. What each column does is then fitted with the rest of the model.
Days are counted from 1970, and a week's days from Monday as 0.
"""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from boems_core.base.arrays import Floats, Indices
from boems_core.data.month_grid import WEEKENDS, Weekend

_THURSDAY = 3  # the first of January 1970
_MOST_DAYS = 3_660  # older rows cost time, and say little of today's calendar
_WEEKS_AROUND = 3  # more give a steadier comparison, and fewer follow the seasons better
_TWO_LEVELS = 0.8  # the share of the week's pattern that a weekend must explain
_CLEAR = 4.0  # standard errors
TAILS = 4
"""The degrees of freedom of a day's oddness. They are few, so that one wild day proves little."""


def weekday(days: Any) -> Any:
    return (days + _THURSDAY) % 7


@dataclass(frozen=True, eq=False)
class DayLevels:
    """`levels` are of consecutive `days`: the mean of each one's rows, or NaN. They are logs if those suit."""

    days: Indices
    levels: Floats

    @classmethod
    def of(cls, days: Indices, y: Floats) -> "DayLevels":
        """From each row's day, in order, and its target."""
        first = max(days[0], days[-1] - _MOST_DAYS)
        places, y = days[days >= first] - first, y[days >= first]
        counts = np.bincount(places)
        levels = np.bincount(places, y) / np.where(counts, counts, np.nan)
        return cls(first + np.arange(len(levels)), np.log(levels) if _suits_logs(levels) else levels)

    @cached_property
    def oddness(self) -> Floats:
        """How far each day is from the same weekday of the weeks around it, in robust standard deviations."""
        # Odd days are no yardstick: between Christmas and the holidays of January, a plain day would look high.
        return self._against(np.where(np.abs(self._against(self.levels)) > TAILS, np.nan, self.levels))

    def _against(self, usual: Floats) -> Floats:
        around = np.delete(_around(usual, 7 * _WEEKS_AROUND)[:, ::7], _WEEKS_AROUND, axis=1)
        away = self.levels - median(around, axis=1)
        return away / spread(away)

    def oddness_at(self, days: Indices) -> Floats:
        """Of those of the days that have rows."""
        found = self.oddness[days[(self.days[0] <= days) & (days <= self.days[-1])] - self.days[0]]
        return found[~np.isnan(found)]

    def above_surroundings(self, reach: int) -> Floats:
        """Each level less the median of those within `reach` days."""
        return self.levels - median(_around(self.levels, reach), axis=1)

    def weekend(self, usual: Weekend) -> Weekend:
        """The days on which the last year was quiet or had no rows, if they are some country's weekend."""
        weekdays, away = weekday(self.days[-364:]), self.above_surroundings(3)[-364:]
        if len(away) < 28:
            return usual
        by_day = [away[(weekdays == day) & ~np.isnan(away)] for day in range(7)]
        counts = np.array([len(one) for one in by_day])
        if absent := tuple(np.flatnonzero(counts < 0.2 * counts.max()).tolist()):
            return absent if absent in WEEKENDS else usual
        week = np.array([np.median(one) for one in by_day])
        doubt = spread(away - week[weekdays]) / math.sqrt(counts.min())
        for weekend in sorted(WEEKENDS, key=lambda one: _unexplained(week, one))[:1]:
            depth = np.delete(week, weekend).mean() - week[list(weekend)].mean()
            if depth > _CLEAR * doubt and _unexplained(week, weekend) < (1 - _TWO_LEVELS) * 7 * week.var():
                return weekend
        return usual


def _suits_logs(levels: Floats) -> bool:
    """Whether the changes from week to week are likelier as ratios than as differences, by Box and Cox's rule."""
    if np.nanmin(levels) <= 0:
        return False
    logs = np.log(levels)
    return bool(spread(logs[7:] - logs[:-7]) * np.exp(np.nanmean(logs)) < spread(levels[7:] - levels[:-7]))


def _unexplained(week: Floats, weekend: Weekend) -> float:
    return float(sum(len(part) * part.var() for part in (week[list(weekend)], np.delete(week, weekend))))


def _around(levels: Floats, reach: int) -> Floats:
    return sliding_window_view(np.pad(levels, reach, constant_values=np.nan), 2 * reach + 1)


def median(values: Floats, axis: int | None = None) -> Any:
    """Of those that aren't NaN, and NaN if there are none."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmedian(values, axis)


def spread(values: Floats) -> float:
    """A robust standard deviation about 0, which stays positive where most values are 0."""
    sizes = np.abs(values[~np.isnan(values)])
    return float(max(1.4826 * np.median(sizes), sizes.mean()) or 1.0) if len(sizes) else 1.0
