"""Times at which the target is always zero, as a shop's sales are when it is closed. They override every effect."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.ndimage import find_objects, label

from boems_core.base.arrays import Floats, Indices
from boems_core.data.calendar import ANY_EVENT, Calendar, days_of
from boems_core.data.dataset import Dataset
from boems_core.data.day_levels import weekday
from boems_core.data.yearly_dates import YEAR, Dates, places_of
from boems_core.gp.observations.idle import idle_stretches

_WEEKDAYS = ("Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays")
# A rule is believed if zeros as common as elsewhere would fill its rows less often than this.
_BY_CHANCE = 1e-4
_BY_CHANCE_IF_NAMED = 0.01
"""The user named this input, holiday or event, so few rivals were tried."""
_NAMES_FOR_A_RULE = 5  # by the rule of succession, the next is then like them six times in seven
_MOSTLY = 0.7


@dataclass(frozen=True)
class Closure:
    kind: Literal["input", "holidays", "events", "weekday", "hour", "weekly hour", "dates"]
    place: int
    """The input, the calendar's column, or the first of the dates. Their number is `value`."""
    value: float
    words: str
    """As in "It is 0 on Sundays"."""


def _keys(kind: str, place: int, x: Floats, time: int, calendar: Calendar | None) -> Floats:
    """What a closure of this kind compares with its value."""
    if kind == "input" or calendar is None:
        return x[:, place]
    if kind in ("holidays", "events"):
        return calendar.columns("holidays" if kind == "holidays" else "events", x[:, time])[:, place]
    if kind == "dates":
        return ((places_of(days_of(calendar.column, x[:, time])) - place) % YEAR).astype(float)
    day, hour = weekday(days_of(calendar.column, x[:, time])), np.floor(24 * x[:, time] + 1e-4) % 24
    return day if kind == "weekday" else hour if kind == "hour" else 24 * day + hour


def closed_at(closures: tuple[Closure, ...], x: Floats, time: int | None, calendar: Calendar | None) -> np.ndarray:
    closed = np.zeros(len(x), dtype=bool)
    for closure in closures:
        keys = _keys(closure.kind, closure.place, x, time or 0, calendar)
        closed |= keys < closure.value if closure.kind == "dates" else keys == closure.value
    return closed


def find_closures(series: Dataset, calendar: Calendar | None) -> tuple[Closure, ...]:
    """The broadest first. Each is judged among the rows that those before it leave."""
    if series.time_input is None or series.y.min() != 0:
        return ()
    is_zero, is_open = series.y == 0, np.ones(len(series), dtype=bool)
    candidates = [
        (closure, rows) for closure, rows in _candidates(series, calendar) if rows.any() and is_zero[rows].all()
    ]
    explained = np.any([rows for _, rows in candidates] or [~is_open], axis=0)
    elsewhere = (is_zero[~explained].sum() + 0.5) / ((~explained).sum() + 1)
    found: list[Closure] = []
    for closure, rows in sorted(candidates, key=lambda pair: -pair[1].sum()):
        is_named = closure.kind in ("input", "holidays", "events")
        if elsewhere ** (rows & is_open).sum() < (_BY_CHANCE_IF_NAMED if is_named else _BY_CHANCE) or (
            is_named and found and elsewhere ** rows.sum() < _BY_CHANCE_IF_NAMED
        ):
            found.append(closure)
            is_open &= ~rows
    if calendar and calendar.has_days:
        found += _yearly(days_of(calendar.column, series.x[is_open, series.time_input]), series.y[is_open])
    return tuple(found)


def _yearly(days: Indices, y: Floats) -> Iterator[Closure]:
    """The dates on which the series has been idle in every year, and in two at least."""
    stretches, is_idle = idle_stretches(y), np.zeros(len(y), dtype=bool)
    for stretch in stretches:
        is_idle[stretch] = True
    dates, seen_in = places_of(days) % YEAR, np.bincount(np.unique(places_of(days)) % YEAR, minlength=YEAR)
    never_open = np.bincount(dates[~is_idle], minlength=YEAR) == 0
    # A date that another closure has hidden in some year does not break a run of dates.
    for (run,) in find_objects(label(never_open)[0]):
        known = run.start + np.flatnonzero(seen_in[run] > 1)
        rows = (known.min(initial=YEAR) <= dates) & (dates <= known.max(initial=-1))
        touched = sum(one.stop - one.start for one in stretches if rows[one].any())
        elsewhere = (np.sum(y[~rows] == 0) + 0.5) / (np.sum(~rows) + 1)
        # Two long closures may overlap in the calendar by chance. One over New Year counts as two.
        share = rows.sum() / max(touched, 1) if run.start > 0 and run.stop < YEAR else 1.0
        if share >= _MOSTLY and YEAR * elsewhere ** len(np.unique(days[rows])) < _BY_CHANCE_IF_NAMED:
            shut = Dates(int(known[0]), int(np.ptp(known)) + 1)
            yield Closure("dates", *shut, f"from {shut}" if shut.length > 1 else f"on {shut}")


def _candidates(series: Dataset, calendar: Calendar | None) -> Iterator[tuple[Closure, np.ndarray]]:
    time = series.time_input or 0
    for dim, (column, values) in enumerate(zip(series.inputs, series.x.T, strict=True)):
        if dim != time and (column.levels or len(np.unique(values)) == 2):
            for value in np.unique(values).tolist():
                words = f"when {column.name} is {column.format_value(value)}"
                yield Closure("input", dim, value, words), values == value
    if calendar is None or not calendar.has_days:
        return
    # A closure or two don't show that an event with a new name is one too.
    any_event_closes = calendar.past_event_names >= _NAMES_FOR_A_RULE
    for group in ("holidays", "events"):
        for place, (mark, marked) in enumerate(
            zip(calendar.marks(group), calendar.columns(group, series.x[:, time]).T, strict=True)
        ):
            if mark.role in ("day", "weekend", "shared") and (mark.name != ANY_EVENT or any_event_closes):
                yield Closure(group, place, 1.0, f"on {mark.name}"), marked == 1
    for kind in ("weekday", "hour", "weekly hour") if calendar.step < 1 else ("weekday",):
        keys = _keys(kind, time, series.x, time, calendar)
        for key in np.unique(keys).astype(int).tolist():
            day, hour = divmod(key, 24) if kind == "weekly hour" else (key % 7, key)
            words = f"on {_WEEKDAYS[day]}" * (kind != "hour") + f" at {hour}:00" * (kind != "weekday")
            yield Closure(kind, time, key, words.strip()), keys == key
