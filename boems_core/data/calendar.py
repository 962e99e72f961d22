"""What falls on each row's days: holidays, the user's events, days of the month and dates, as columns of 0 and 1."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.data.columns import DAYS_IN_YEAR, Column
from boems_core.data.dataset import Dataset
from boems_core.data.day_levels import DayLevels, weekday
from boems_core.data.holidays import NO_HOLIDAYS, Holidays, evident_country, kept_holidays, weekend_in
from boems_core.data.month_grid import WEEKENDS, Weekend, on_working_days
from boems_core.data.yearly_dates import Dates, recurring_dates

Event = tuple[str, str, str]
"""Its first day, its last day and its name. Days are written like 2024-01-31."""
EffectGroup = Literal["holidays", "events", "month", "year"]
DayRole = Literal["day", "weekend", "shared", "before", "after", "end", "part"]

ANY_HOLIDAY = "any holiday"
ANY_EVENT = "any event"
YEAR_END = "the week from Christmas to New Year"
_FEWEST_MONTHS = 4
_LONGEST_EVENT = 3_660  # days
_LONGEST_ODD_EVENT = 14  # days
_MOST_EVENT_NAMES = 100
_NAMES_TO_SHARE = 3  # fewer past events can't show how far a new one may differ from them
_LONGEST_SHAPED = 31  # days of a run whose dates get a column each; more columns cost time


class Mark(NamedTuple):
    """One column. The role `weekend` is a holiday that falls on the series' weekend, `part` a date of a run."""

    name: str
    role: DayRole


@dataclass(frozen=True)
class Calendar:
    """For one series. Its columns are settled by its rows, so they are the same for any other times."""

    column: Column
    step: float
    first_day: int
    last_day: int
    holidays: Holidays | None = None
    events: tuple[Event, ...] = ()
    weekend: Weekend = WEEKENDS[0]
    """The days on which the series is quiet anyway."""
    office_weekend: Weekend = WEEKENDS[0]
    """Those on which nobody is paid. A shop that is open on Saturdays has both."""
    yearly: tuple[Dates, ...] = ()

    @classmethod
    def of(
        cls, series: Dataset, region: str | None = None, events: tuple[Event, ...] = (), guesses: bool = False
    ) -> "Calendar | None":
        """None unless its time is a date. If it `guesses`, no `region` means the one that the rows show."""
        if series.time_input is None or series.inputs[series.time_input].kind != "time":
            return None
        column = series.inputs[series.time_input]
        days = days_of(column, series.x[:, series.time_input])
        plain = cls(column, series.step, int(days[0]), int(days[-1]), events=events)
        region, guesses = None if region == NO_HOLIDAYS else region, guesses and region is None
        if not plain.has_days:
            # Longer rows show no single day, so the holidays of most regions get a column, for the fit to weigh.
            unseen = DayLevels(days[-1:], np.full(1, np.nan))
            return replace(plain, holidays=kept_holidays(region, unseen, plain.weekend)[0] if region else None)
        levels = DayLevels.of(days, series.y)
        return plain._shown_by(int(levels.days[0]), levels.levels.tobytes(), region, guesses)

    @lru_cache(maxsize=32)  # noqa: B019
    def _shown_by(self, first: int, levels_as_bytes: bytes, region: str | None, guesses: bool) -> "Calendar":
        """A search sets up the same rows several times."""
        values = np.frombuffer(levels_as_bytes).copy()
        levels = DayLevels(first + np.arange(len(values)), values)
        # The user has said what made these days odd, so they speak for no holiday. A season's length is no such cause.
        for days in self._event_spans():
            values[np.isin(levels.days, days) & (len(days) <= _LONGEST_ODD_EVENT)] = np.nan
        if guesses and (country := evident_country(levels, levels.weekend(self.weekend))):
            region = None if Holidays(country).unknown_years(self._seen) else country
        official = weekend_in(region, self.last_day) if region else self.weekend
        weekend = levels.weekend(official)
        calendar = replace(
            self,
            holidays=kept_holidays(region, levels, weekend)[0] if region else None,
            weekend=weekend,
            office_weekend=official if set(weekend) <= set(official) else weekend,
        )
        return replace(calendar, yearly=calendar._yearly_dates(levels))

    def _yearly_dates(self, levels: DayLevels) -> tuple[Dates, ...]:
        """Those that the holidays and the days of the month don't explain."""
        days, holidays = levels.days, self._days("holidays", levels.days)
        off = [day for mark, own in holidays.items() if mark.role in ("day", "weekend") for day in own]
        monthly = [np.isin(days, own) for own in reversed(self._days("month", days).values())]
        found = recurring_dates(DayLevels(days, np.where(np.isin(days, off), np.nan, levels.levels)), monthly)
        is_marked = np.isin(days, [day for own in holidays.values() for day in own])
        return tuple(dates for dates in found if is_marked[dates.hold(days)].mean() < 0.5)

    @property
    def region(self) -> str | None:
        return self.holidays.region if self.holidays else None

    @property
    def past_event_names(self) -> int:
        """How many the rows have seen."""
        named = zip(self._event_spans(), self.events, strict=True)
        return len({name for days, (*_, name) in named if days.start <= self.last_day and days.stop > self.first_day})

    @property
    def _seen(self) -> Indices:
        return np.arange(self.first_day, self.last_day + 1)

    def notes(self, is_guessed: bool) -> list[str]:
        """What a reader is told of the holidays that they did not ask for by name."""
        notes = []
        if is_guessed:
            notes.append(
                f"The series is unusual on the holidays of {self.region}, so the forecast follows them. "
                "--holidays none undoes that."
            )
        if self.holidays and (names := list(dict.fromkeys(one.name for one in self.holidays.local))):
            notes.append(f"Besides the public holidays of {self.region}, these count too: {', '.join(names)}.")
        return notes

    def check_years(self) -> None:
        """Raises InputError unless the holidays are known for all the years of the rows."""
        if self.holidays and (years := self.holidays.unknown_years(self._seen)):
            raise InputError(
                f"The holidays of {self.region} aren't all known for {_spoken_years(years)}. Leave those rows out "
                "with --since or --until, or give the holidays' dates with --events instead."
            )

    def check_reach(self, times: Floats) -> None:
        """Raises InputError if the holidays are known up to the last row, but not up to these times."""
        if not self.holidays or not len(ahead := (days := days_of(self.column, times))[days > self.last_day]):
            return
        if (years := self.holidays.unknown_years(ahead)) and not self.holidays.unknown_years(self._seen[-1:]):
            raise InputError(
                f"The holidays of {self.region} aren't all known for {_spoken_years(years)}. End the forecast "
                "before that, or search again with --holidays none and their dates in --events."
            )

    @property
    def has_days(self) -> bool:
        """Whether a row is a day or a part of one."""
        return self.column.grid is None and self.step <= 1

    @property
    def has_month_days(self) -> bool:
        return self.has_days and self.last_day - self.first_day >= 30 * _FEWEST_MONTHS

    def marks(self, group: EffectGroup) -> list[Mark]:
        return self._marks[group]

    def columns(self, group: EffectGroup, times: Floats) -> Floats:
        """(len(times), len(marks(group)))"""
        starts, row = np.unique(self._starts(times), return_inverse=True)
        return self._marked(group, starts.astype(np.int64).tobytes())[row].astype(float)

    @lru_cache(maxsize=16)  # noqa: B019
    def _marked(self, group: EffectGroup, days_as_bytes: bytes) -> np.ndarray:
        """Each model of a forecast asks for the same days, several times."""
        starts = np.frombuffer(days_as_bytes, np.int64)
        marked, stops = self._days(group, starts), self._after(starts)
        columns = np.zeros((len(starts), len(self.marks(group))), dtype=bool)
        for place, mark in enumerate(self.marks(group)):
            days = np.unique(marked.get(mark, []))
            columns[:, place] = np.searchsorted(days, stops) > np.searchsorted(days, starts)
        return columns

    @cached_property
    def _marks(self) -> dict[EffectGroup, list[Mark]]:
        # A holiday or an event that is yet to come has a column too, which gives it the doubt of the others' spread.
        near = np.arange(self.first_day, self.last_day + 366)
        marks = {group: self._days(group, near) for group in get_args(EffectGroup)}
        if not any(np.isin(days, self._seen).any() for days in marks["holidays"].values()):
            marks["holidays"] = {}
        return {
            group: [mark for mark, days in found.items() if group == "events" or np.isin(days, near).any()]
            for group, found in marks.items()
        }

    def _starts(self, times: Floats) -> Indices:
        days = days_of(self.column, times)
        if self.column.grid is None:
            return days
        return days.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]").astype(int)

    def _after(self, starts: Indices) -> Indices:
        """The day after the period that each row stands for."""
        if self.column.grid is None:
            return starts + self._reach
        months = starts.astype("datetime64[D]").astype("datetime64[M]") + round(12 * self.step)
        return months.astype("datetime64[D]").astype(int)

    @property
    def _reach(self) -> int:
        """The days from one row to the next."""
        return max(round(self.step * (DAYS_IN_YEAR if self.column.grid else 1)), 1)

    def _days(self, group: EffectGroup, near: Indices) -> dict[Mark, list[int]]:
        if not len(near):
            return {}
        if group == "month":
            return _month_days(near, self.office_weekend) if self.has_month_days else {}
        if group == "events":
            return self._event_days()
        if group == "year":
            return _year_days(near, self.yearly)
        return self._holidays(self.holidays.around(near)) if self.holidays else {}

    def _holidays(self, holidays: list[tuple[int, str, bool]]) -> dict[Mark, list[int]]:
        found: dict[Mark, list[int]] = {}
        off = {day for day, *_ in holidays}
        for day, name, is_day_off in holidays:
            role: DayRole = "weekend" if self.has_days and weekday(day) in self.weekend else "day"
            marked: list[tuple[str, DayRole, int]] = [(name, role, day)]
            if self.has_days and role == "day" and is_day_off:
                marked.append((ANY_HOLIDAY, "shared", day))
            if self.column.grid is None and is_day_off:
                sides: list[tuple[str, DayRole, int]] = [
                    (name, "before", day - self._reach),
                    (name, "after", day + self._reach),
                ]
                marked += [side for side in sides if side[2] not in off]
            if self.has_days and "Christmas" in name and str(np.datetime64(day, "D")).endswith("12-25"):
                week = range(day + 1, day + 7)
                marked += [(YEAR_END, "shared", later) for later in week if weekday(later) not in self.weekend]
            for own_name, own_role, when in marked:
                found.setdefault(Mark(own_name, own_role), []).append(when)
        return found

    def _event_spans(self) -> list[range]:
        ends = np.array([event[:2] for event in self.events], "datetime64[D]").astype(int).tolist()
        return [range(first, last + 1) for first, last in ends]

    def _event_days(self) -> dict[Mark, list[int]]:
        found: dict[Mark, list[int]] = {}
        shares = self.past_event_names >= _NAMES_TO_SHARE
        for days, (*_, name) in zip(self._event_spans(), self.events, strict=True):
            found.setdefault(Mark(name, "day"), []).extend(days)
            if shares:
                found.setdefault(Mark(ANY_EVENT, "shared"), []).extend(days)
            if self.has_days:
                found.setdefault(Mark(name, "before"), []).append(days.start - 1)
                found.setdefault(Mark(name, "after"), []).append(days.stop)
        return found


def checked_events(given: Any) -> tuple[Event, ...]:
    """From (first day, last day, name) or (day, name), with days as dates or as ISO text."""

    def checked(event: Any) -> Event:
        *days, name = event
        first, last = (np.datetime64(str(day)[:10], "D") for day in (days[0], days[-1]))
        if isinstance(event, str) or len(days) > 2 or not 0 <= (last - first).astype(int) <= _LONGEST_EVENT:
            raise ValueError
        return str(first), str(last), str(name)

    try:
        events = tuple(map(checked, given))
    except (TypeError, ValueError, IndexError):
        raise InputError(
            "Each event is a first day, a last day within ten years of it, and a name, as in "
            '("2024-11-29", "2024-12-02", "sale").'
        ) from None
    if len({name for *_, name in events}) > _MOST_EVENT_NAMES:
        raise InputError(f"Events may have {_MOST_EVENT_NAMES} different names. Give those of one kind the same name.")
    return events


def days_of(column: Column, times: Floats) -> Indices:
    """The day of each coordinate, counted from 1970."""
    # Standardizing and back leaves a midnight a hair early.
    return (column.decode(times) + np.timedelta64(500, "ms")).astype("datetime64[D]").astype(int)


def _spoken_years(years: list[int]) -> str:
    return f"{years[0]} to {years[-1]}" if years[1:] else str(years[0])


def _year_days(near: Indices, runs: tuple[Dates, ...]) -> dict[Mark, list[int]]:
    """A run's dates may differ from each other, as in a rise towards Christmas."""
    found = {Mark(str(run), "day"): run for run in runs}
    for run in (run for run in runs if 1 < run.length <= _LONGEST_SHAPED):
        found |= {Mark(str(one := Dates(run.first + day, 1)), "part"): one for day in range(run.length)}
    return {mark: near[dates.hold(near)].tolist() for mark, dates in found.items()}


def _month_days(near: Indices, weekend: Weekend) -> dict[Mark, list[int]]:
    months = np.unique(near.astype("datetime64[D]").astype("datetime64[M]"))
    firsts, lasts = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]") - 1
    found = {Mark(f"day {n + 1} of a month", "day"): (firsts + n)[firsts + n <= lasts] for n in range(1, 30)}
    ends: Iterable[tuple[str, np.ndarray]] = (
        ("first day", firsts),
        ("first working day", on_working_days(firsts, "forward", weekend)),
        ("last day", lasts),
        ("last working day", on_working_days(lasts, "backward", weekend)),
        ("last day but one", lasts - 1),
    )
    found |= {Mark(f"the {name} of a month", "end"): days for name, days in ends}
    return {mark: days.astype(int).tolist() for mark, days in found.items()}
