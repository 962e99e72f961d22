"""Dates and ranges as people type them. Both ends are included, and a month or a year means the whole of it."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boems_core.base.errors import InputError
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.data.date_spellings import LATEST_SHORT_YEAR, possible_days
from boems_core.data.export import iso_times
from boems_core.data.month_grid import MonthGrid, Times

_CLOCK = re.compile(
    r"(?:(?<=\d)t|,? +(?=\d\d?(?::| ?[ap]m)))([01]?\d|2[0-4])(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?([ap]m)?"
    r"(?:z|utc|[+-]\d\d:?\d\d)?$"
)
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}


def typed_period(text: str, dayfirst: bool | None = None) -> Times:
    """The start of the period that a date names, and the start of the next. With a clock, it lasts a millisecond."""
    written = text.strip().lower()
    possible = possible_days(written[: clock.start()] if (clock := _CLOCK.search(written)) else written)
    is_dotted = re.match(r"\d+\.\d+\.", written)  # nobody writes month.day.year
    order = {True: "dmy", False: "mdy", None: "dmy" if is_dotted else None}[dayfirst]
    if len(days := {day for one, day in possible.items() if one == order} or set(possible.values())) != 1:
        raise InputError(f"'{text}' is not a date, or not clearly one. Write it like 2024-01-31, 2024-01 or 2024.")
    (day,) = days
    year = LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - day.year) % 100 if day.short else day.year
    start = np.datetime64(date(year, day.month, day.day), "ms")
    if clock:
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        elapsed = round(1000 * (3600 * hour + 60 * int(clock[2] or 0) + float(clock[3] or 0)))
        return start + np.array([elapsed, elapsed + 1], "timedelta64[ms]")
    if day.grain in _MONTHS_IN:
        return np.array([start, start.astype("datetime64[M]") + np.timedelta64(_MONTHS_IN[day.grain], "M")], "M8[ms]")
    return np.array([start, start + np.timedelta64(7 if day.grain == "week" else 1, "D")])


def rows_within(dataset: Dataset, ranges: Iterable[str]) -> NDArray[np.bool_]:
    """A mask of the rows in any FROM..TO. Either end may be left open, and one value alone is its own range."""
    within, dayfirst = np.zeros(len(dataset), dtype=bool), {**dataset.spellings, **dataset.read_with}.get("dayfirst")
    for text in ranges:
        if dataset.time_input is None:
            raise InputError(f"The range '{text}' needs a time, and this table has none. Use --where instead.")
        ends = [end.strip() for end in text.split("..")]
        if len(ends) > 2 or not any(ends):
            raise InputError(f"Write a range as FROM..TO, such as 2020-03..2021-03, not '{text}'.")
        column = dataset.inputs[dataset.time_input]
        within |= ~outside(column, column.decode(dataset.x[:, dataset.time_input]), ends[0], ends[-1], dayfirst)
    return within


def outside(
    column: Column, values: NDArray[Any], first: str | None, last: str | None, dayfirst: bool | None
) -> NDArray[np.bool_]:
    """A mask of the column's `values` that lie before `first` or after the end of `last`. A missing one does not."""
    start = _bounds(column, first, dayfirst)[0] if first else None
    stop = _bounds(column, last, dayfirst)[1] if last else None
    if start is not None and stop is not None and start >= stop:
        raise InputError(f"The range from '{first}' to '{last}' ends before it starts. Swap its ends.")
    return (values < start if first else False) | (values >= stop if last else np.zeros(len(values), dtype=bool))


def _bounds(column: Column, text: str, dayfirst: bool | None) -> NDArray[Any]:
    if column.kind == "time":
        return typed_period(text, dayfirst)
    try:
        number = float(text)
    except ValueError:
        number = np.nan
    if np.isfinite(number):
        return np.array([number, number + 1 if column.unit and number % 1 == 0 else np.nextafter(number, np.inf)])
    if not column.unit:
        raise InputError(f"'{column.name}' holds numbers, so give a number instead of '{text}'.")
    return MonthGrid().to_years(typed_period(text, dayfirst)) - 1e-6


def range_text(dataset: Dataset, one_end: Any, other_end: Any) -> str | None:
    """FROM..TO for the rows between two values of the axis, which gives a date as text. None if there are none."""
    column, coords = dataset.inputs[dataset.time_input or 0], np.unique(dataset.x[:, dataset.time_input or 0])
    values = column.decode(coords)
    low, high = np.sort(np.array([one_end, other_end], dtype=values.dtype))
    if not len(within := np.flatnonzero((low <= values) & (values <= high))):
        return None
    if column.kind == "time":
        return "..".join(iso_times(values)[within[[0, -1]]])
    # A little beyond the rows, because a whole number of years would mean all of that year.
    margin = np.diff(coords).min(initial=dataset.step) / 4 * bool((coords % 1).any())
    digits = 1 - int(np.floor(np.log10(margin))) if margin else 0
    return f"{coords[within[0]] - margin:.{max(digits, 0)}f}..{coords[within[-1]] + margin:.{max(digits, 0)}f}"
