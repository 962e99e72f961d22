"""The runs of dates on which a series steps up or down in every year, and steps back after."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from boems_core.base.arrays import Floats, Indices
from boems_core.data.columns import MONTH_NAMES
from boems_core.data.day_levels import TAILS, DayLevels, median, spread, weekday

YEAR = 365  # 29 February goes with the 28th
_WEEK = 7  # the days on each side of an edge that are compared
_LONGEST = 100  # days; each further length costs time, and a yearly cycle draws longer seasons well
_MOST = 8
_SHARE_OF_YEARS = 0.75  # so that one odd year in four does not undo a rule
# Of the 36,500 runs, about a tenth differ enough to count as tries. One series in a hundred may get a false one.
_BY_CHANCE = 0.01 / 3_650


class Dates(NamedTuple):
    """`first` counts from 1 January as 0."""

    first: int
    length: int

    def hold(self, days: Indices) -> np.ndarray:
        """A mask of the days that fall on them."""
        return (places_of(days) - self.first) % YEAR < self.length

    def __str__(self) -> str:
        ends = (date(2001, 1, 1) + timedelta(place) for place in (self.first, self.first + self.length - 1))
        return " to ".join(dict.fromkeys(f"{day.day} {MONTH_NAMES[day.month - 1]}" for day in ends))


def places_of(days: Indices) -> Indices:
    """Counted from 1970, in years that all have 365 days."""
    years = days.astype("datetime64[D]").astype("datetime64[Y]")
    firsts, stops = (one.astype("datetime64[D]").astype(int) for one in (years, years + 1))
    return YEAR * years.astype(int) + days - firsts - ((stops - firsts > YEAR) & (days - firsts >= 31 + 28))


def recurring_dates(series: DayLevels, monthly: list[np.ndarray]) -> list[Dates]:
    """The clearest first. What the weekdays explain is taken out first, and what each mask in `monthly` does."""
    if len(series.days) <= YEAR + 2 * _WEEK:
        return []
    levels = series.levels.copy()
    for masks, reach in (([weekday(series.days) == day for day in range(7)], 3), (monthly, 14)):
        away = DayLevels(series.days, levels).above_surroundings(reach)
        for mask in masks:
            usual = np.nan_to_num(median(away[mask]))
            levels[mask], away[mask] = levels[mask] - usual, away[mask] - usual
    # Whole years, with an empty one after them so that a run may pass New Year.
    places = places_of(series.days)
    places -= places[0] // YEAR * YEAR
    years = np.full((places[-1] // YEAR + 2) * YEAR, np.nan)
    years[places] = levels
    found: list[Dates] = []
    for _ in range(_MOST):
        if (clearest := _clearest(years)) is None:
            break
        dates, heights = clearest
        inside = np.flatnonzero(dates.hold(series.days) & (places >= dates.first))
        own = places[inside]
        years[own] -= np.nan_to_num(heights)[(own - dates.first) // YEAR]
        # The week may have another shape on these dates, and a weekend keeps nearly the same dates for some years.
        away = DayLevels(series.days, years[places]).above_surroundings(14)[inside]
        for day in range(7) if dates.length >= _WEEK else ():
            is_own = weekday(series.days[inside]) == day
            years[own[is_own]] -= np.nan_to_num(median(away[is_own]))
        found.append(dates)
    return list(dict.fromkeys(found))


def _clearest(levels: Floats) -> tuple[Dates, Floats] | None:
    """With its height in each year. None if chance explains them all."""
    padded = np.pad(levels, (_WEEK, 0), constant_values=np.nan)
    sums, counts = (np.append(0, np.cumsum(one)) for one in (np.nan_to_num(padded), ~np.isnan(padded)))
    starts = len(levels) - YEAR

    def mean(offset: int, length: int) -> Floats:
        """(years, dates): over the days that begin this far after each date."""
        begin, end = (slice(at, at + starts) for at in (_WEEK + offset, _WEEK + offset + length))
        count = counts[end] - counts[begin]
        return ((sums[end] - sums[begin]) / np.where(count, count, np.nan)).reshape(-1, YEAR)

    before, best, best_score = mean(-_WEEK, _WEEK), None, 0.0
    # By the number of years: the step that chance would hardly bring in them all.
    least = np.maximum(-stdtrit(TAILS, _BY_CHANCE ** (1 / np.maximum(np.arange(len(before) + 1), 1))), 0.0)
    for length in range(1, _LONGEST + 1):
        edge, after = min(length, _WEEK), mean(length, _WEEK)
        if length <= _WEEK:
            rise = mean(0, edge) - before
            scale = spread(rise)
        height = mean(0, length) - (before + after) / 2
        steps = np.array([rise, mean(length - edge, edge) - after, height]) / scale
        years = np.ceil(_SHARE_OF_YEARS * np.sum(~np.isnan(steps.sum(axis=0)), axis=0)).astype(int)
        for signed in (steps, -steps):
            weakest = signed.min(axis=0)
            is_rare = (np.sum(weakest > least[years], axis=0) >= years) & (years > 1)
            if not is_rare.any():
                continue
            sizes = _reached_in(years, weakest)
            scores = np.where(is_rare, _reached_in(years, signed.sum(axis=0)) * np.sqrt(years), 0)
            first = int(scores.argmax())
            if scores[first] > best_score:
                # Showers and rare counts have longer tails than Student's t, as their other dates show.
                apart = (np.arange(YEAR) - first + _WEEK + edge) % YEAR > 2 * (_WEEK + edge)
                others = weakest[:, apart][~np.isnan(weakest[:, apart])]
                if np.mean(others >= sizes[first]) ** years[first] < _BY_CHANCE:
                    best, best_score = (Dates(first, length), height[:, first]), scores[first]
    return best


def _reached_in(years: Indices, values: Floats) -> Floats:
    """For each date: the value that so many of its years reach."""
    return -np.sort(-values, axis=0)[np.maximum(years - 1, 0), np.arange(YEAR)]
