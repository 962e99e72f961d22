"""Ranges of time as people type them. Both ends are included, and a month or a year means the whole of it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.data.month_grid import MonthGrid
from boems_core.reading.options import ReadOptions
from boems_core.reading.values.cells import count_rows, quote
from boems_core.reading.values.dates import parse_one_period
from boems_core.reading.values.years import holds_years


def rows_within(dataset: Dataset, ranges: Iterable[str]) -> NDArray[np.bool_]:
    """A mask of the rows in any FROM..TO. Either end may be left open, and one value alone is its own range."""
    within, dayfirst = np.zeros(len(dataset), dtype=bool), dataset.read_with.get("dayfirst")
    for text in ranges:
        if dataset.time_input is None:
            raise InputError(f"The range {quote(text)} needs a time, and this table has none. Use --where instead.")
        column = dataset.inputs[dataset.time_input]
        times = pd.Series(column.decode(dataset.x[:, dataset.time_input]), name=column.name)
        ends = [end.strip() for end in text.split("..")]
        if len(ends) > 2 or not any(ends):
            raise InputError(f"Write a range as FROM..TO, such as 2020-03..2021-03, not {quote(text)}.")
        within |= ~_outside(times, ends[0], ends[-1], dayfirst).to_numpy()
    return within


def within_range(times: pd.Series, options: ReadOptions) -> tuple[pd.Series, str]:
    """The rows from `since` to the end of `until`, and a note. Rows without a time are left for later."""
    outside = _outside(times, options.since, options.until, options.dayfirst)
    if not (times.notna() & ~outside).any():
        raise InputError(
            f"No row lies in that range: {quote(times.name)} runs from {times.min()} to {times.max()}. "
            "Change --since or --until."
        )
    return (~outside, f"{count_rows(int(outside.sum()), 'outside the range was', 'outside the range were')} left out.")


def _outside(times: pd.Series, first: str | None, last: str | None, dayfirst: bool | None) -> pd.Series:
    start = _bounds(times, first, dayfirst)[0] if first else None
    stop = _bounds(times, last, dayfirst)[1] if last else None
    if start is not None and stop is not None and start >= stop:
        raise InputError(f"The range from {quote(first)} to {quote(last)} ends before it starts. Swap its ends.")
    outside = pd.Series(False, times.index)
    if first:
        outside |= times < start
    if last:
        outside |= times >= stop
    return outside


def _bounds(times: pd.Series, text: str, dayfirst: bool | None) -> tuple[Any, Any]:
    if times.dtype.kind == "M":
        return parse_one_period(text, dayfirst)
    number = pd.to_numeric(text, errors="coerce")
    if np.isfinite(number):
        number = float(text)
        return number, number + 1 if holds_years(times) and number % 1 == 0 else np.nextafter(number, np.inf)
    if not holds_years(times):
        raise InputError(f"{quote(times.name)} holds numbers, so give a number instead of {quote(text)}.")
    start, end = MonthGrid().to_years(np.array(parse_one_period(text, dayfirst), dtype="datetime64[ms]"))
    return start - 1e-6, end - 1e-6
