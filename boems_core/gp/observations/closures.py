"""Times at which the target is always zero, as a shop's sales are when it is closed. They override every effect."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.calendar import Calendar, days_of, weekday
from boems_core.dataset.dataset import Dataset

_WEEKDAYS = ("Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays")
# A rule is believed if zeros as common as elsewhere would fill its rows less often than this.
_BY_CHANCE = 1e-4
_BY_CHANCE_IF_NAMED = 0.01
"""The user named this input, holiday or event, so few rivals were tried."""


@dataclass(frozen=True)
class Closure:
    kind: Literal["input", "holidays", "events", "weekday", "hour", "weekly hour"]
    place: int
    """The input, or the calendar's column."""
    value: float
    words: str
    """As in "It is 0 on Sundays"."""


def _keys(kind: str, place: int, x: Floats, time: int, calendar: Calendar | None) -> Floats:
    """What a closure of this kind compares with its value."""
    if kind == "input" or calendar is None:
        return x[:, place]
    if kind in ("holidays", "events"):
        return calendar.columns("holidays" if kind == "holidays" else "events", x[:, time])[:, place]
    day, hour = weekday(days_of(calendar.column, x[:, time])), np.floor(24 * x[:, time] + 1e-4) % 24
    return day if kind == "weekday" else hour if kind == "hour" else 24 * day + hour


def closed_at(closures: tuple[Closure, ...], x: Floats, time: int | None, calendar: Calendar | None) -> np.ndarray:
    closed = np.zeros(len(x), dtype=bool)
    for closure in closures:
        closed |= _keys(closure.kind, closure.place, x, time or 0, calendar) == closure.value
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
    return tuple(found)


def _candidates(series: Dataset, calendar: Calendar | None) -> Iterator[tuple[Closure, np.ndarray]]:
    time = series.time_input or 0
    for dim, (column, values) in enumerate(zip(series.inputs, series.x.T, strict=True)):
        if dim != time and (column.levels or len(np.unique(values)) == 2):
            for value in np.unique(values).tolist():
                words = f"when {column.name} is {column.format_value(value)}"
                yield Closure("input", dim, value, words), values == value
    if calendar is None or not calendar.has_days:
        return
    for group in ("holidays", "events"):
        for place, (mark, marked) in enumerate(
            zip(calendar.marks(group), calendar.columns(group, series.x[:, time]).T, strict=True)
        ):
            if mark.role in ("day", "weekend", "shared"):
                yield Closure(group, place, 1.0, f"on {mark.name}"), marked == 1
    for kind in ("weekday", "hour", "weekly hour") if calendar.step < 1 else ("weekday",):
        keys = _keys(kind, time, series.x, time, calendar)
        for key in np.unique(keys).astype(int).tolist():
            day, hour = divmod(key, 24) if kind == "weekly hour" else (key % 7, key)
            words = f"on {_WEEKDAYS[day]}" * (kind != "hour") + f" at {hour}:00" * (kind != "weekday")
            yield Closure(kind, time, key, words.strip()), keys == key
