"""The calendar's periods, numbered from 1970. A week begins on Monday."""

import numpy as np

from boems_core.data.month_grid import Times

# numpy's unit, how many make a period, and how far 1 January 1970 (a Thursday) lies into its own.
_PERIODS = {
    "minute": ("m", 1, 0),
    "hour": ("h", 1, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 3),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
}


def period_numbers(times: Times, period: str) -> np.ndarray:
    """For each time, the number of the `period` that it lies in, from "minute" to "year"."""
    unit, length, shift = _PERIODS[period]
    return (times.astype(f"datetime64[{unit}]").astype(np.int64) + shift) // length


def period_starts(numbers: np.ndarray, period: str) -> Times:
    """The first instant of each `period` that `period_numbers` gave these numbers."""
    unit, length, shift = _PERIODS[period]
    return (numbers * length - shift).astype(f"datetime64[{unit}]").astype("datetime64[ms]")
