"""What falls on each row's days: holidays, the user's events and the days of the month, as columns of 0 and 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from boems_core.base.arrays import Floats, Indices
from boems_core.base.errors import InputError
from boems_core.data.columns import DAYS_IN_YEAR, Column
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import holidays_around

Event = tuple[str, str, str]
"""Its first day, its last day and its name. Days are written like 2024-01-31."""
Group = Literal["holidays", "events", "month"]
Role = Literal["day", "weekend", "shared", "before", "after", "end"]

ANY_HOLIDAY = "any holiday"
YEAR_END = "the week from Christmas to New Year"
_FEWEST_MONTHS = 4
_LONGEST_EVENT = 3_660  # days
_MOST_EVENT_NAMES = 100
_THURSDAY = 3  # the first of January 1970, with Monday as 0


class Mark(NamedTuple):
    """One column. The role `weekend` is a holiday that falls on a Saturday or a Sunday."""

    name: str
    role: Role


@dataclass(frozen=True)
class Calendar:
    """For one series. Its columns are those that its rows have seen, so they are the same for any other times."""

    column: Column
    step: float
    first_day: int
    last_day: int
    region: str | None = None
    events: tuple[Event, ...] = ()

    @classmethod
    def of(cls, series: Dataset, region: str | None = None, events: tuple[Event, ...] = ()) -> "Calendar | None":
        """None unless its time is a date."""
        if series.time_input is None or series.inputs[series.time_input].kind != "time":
            return None
        column = series.inputs[series.time_input]
        first, last = days_of(column, series.x[[0, -1], series.time_input]).tolist()
        return cls(column, series.step, first, last, region, events)

    @property
    def has_days(self) -> bool:
        """Whether a row is a day or a part of one."""
        return self.column.grid is None and self.step <= 1

    @property
    def has_month_days(self) -> bool:
        return self.has_days and self.last_day - self.first_day >= 30 * _FEWEST_MONTHS

    def marks(self, group: Group) -> list[Mark]:
        return self._marks[group]

    def columns(self, group: Group, times: Floats) -> Floats:
        """(len(times), len(marks(group)))"""
        starts, row = np.unique(self._starts(times), return_inverse=True)
        return self._marked(group, starts.astype(np.int64).tobytes())[row].astype(float)

    @lru_cache(maxsize=16)  # noqa: B019
    def _marked(self, group: Group, days_as_bytes: bytes) -> np.ndarray:
        """Each model of a forecast asks for the same days, several times."""
        starts = np.frombuffer(days_as_bytes, np.int64)
        marked, stops = self._days(group, starts), self._after(starts)
        columns = np.zeros((len(starts), len(self.marks(group))), dtype=bool)
        for place, mark in enumerate(self.marks(group)):
            days = np.unique(marked.get(mark, []))
            columns[:, place] = np.searchsorted(days, stops) > np.searchsorted(days, starts)
        return columns

    @cached_property
    def _marks(self) -> dict[Group, list[Mark]]:
        seen = np.arange(self.first_day, self.last_day + 1)
        marks = {group: self._days(group, seen) for group in get_args(Group)}
        # An event that is yet to come has a column too, which gives it a band though not an effect.
        return {
            group: [mark for mark, days in found.items() if group == "events" or np.isin(days, seen).any()]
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

    def _days(self, group: Group, near: Indices) -> dict[Mark, list[int]]:
        if not len(near):
            return {}
        if group == "month":
            return _month_days(near) if self.has_month_days else {}
        if group == "events":
            return self._event_days()
        return self._holidays(holidays_around(self.region, near)) if self.region else {}

    def _holidays(self, holidays: list[tuple[int, str]]) -> dict[Mark, list[int]]:
        found: dict[Mark, list[int]] = {}
        off = {day for day, _ in holidays}
        for day, name in holidays:
            role: Role = "weekend" if self.has_days and weekday(day) > 4 else "day"
            marked: list[tuple[str, Role, int]] = [(name, role, day)]
            if self.has_days and role == "day":
                marked.append((ANY_HOLIDAY, "shared", day))
            if self.column.grid is None:
                sides: list[tuple[str, Role, int]] = [
                    (name, "before", day - self._reach),
                    (name, "after", day + self._reach),
                ]
                marked += [side for side in sides if side[2] not in off]
            if self.has_days and "Christmas" in name and str(np.datetime64(day, "D")).endswith("12-25"):
                marked += [(YEAR_END, "shared", later) for later in range(day + 1, day + 7) if weekday(later) < 5]
            for own_name, own_role, when in marked:
                found.setdefault(Mark(own_name, own_role), []).append(when)
        return found

    def _event_days(self) -> dict[Mark, list[int]]:
        found: dict[Mark, list[int]] = {}
        for first_text, last_text, name in self.events:
            first, last = (int(np.datetime64(text, "D").astype(int)) for text in (first_text, last_text))
            found.setdefault(Mark(name, "day"), []).extend(range(first, last + 1))
            if self.has_days:
                found.setdefault(Mark(name, "before"), []).append(first - 1)
                found.setdefault(Mark(name, "after"), []).append(last + 1)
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


def weekday(days: Any) -> Any:
    """Monday is 0."""
    return (days + _THURSDAY) % 7


def _month_days(near: Indices) -> dict[Mark, list[int]]:
    months = np.unique(near.astype("datetime64[D]").astype("datetime64[M]"))
    firsts, lasts = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]") - 1
    found = {Mark(f"day {n + 1} of a month", "day"): (firsts + n)[firsts + n <= lasts] for n in range(1, 30)}
    ends: Iterable[tuple[str, np.ndarray]] = (
        ("first day", firsts),
        ("first working day", np.busday_offset(firsts, 0, roll="forward")),
        ("last day", lasts),
        ("last working day", np.busday_offset(lasts, 0, roll="backward")),
        ("last day but one", lasts - 1),
    )
    found |= {Mark(f"the {name} of a month", "end"): days for name, days in ends}
    return {mark: days.astype(int).tolist() for mark, days in found.items()}
