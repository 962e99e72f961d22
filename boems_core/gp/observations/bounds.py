"""The limits that a user gives for the target."""

import math
from typing import Any

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset

Bounds = tuple[float | None, float | None]


def checked_bounds(given: Any) -> Bounds:
    """From a pair, or from text such as "0,100" or "0,"."""
    try:
        ends = given.split(",") if isinstance(given, str) else given
        low, high = (None if end is None or not str(end).strip() else float(end) for end in ends)
    except (TypeError, ValueError):
        raise InputError(
            f"Bounds are two numbers with a comma between them, such as 0,100 or 0, – not '{given}'."
        ) from None
    lowest, highest = limits_of((low, high))
    if not lowest < highest:
        raise InputError(f"The lower bound must be below the upper one, not {lowest:g} and {highest:g}.")
    return (low if math.isfinite(lowest) else None), (high if math.isfinite(highest) else None)


def limits_of(bounds: Bounds) -> tuple[float, float]:
    low, high = bounds
    return -math.inf if low is None else low, math.inf if high is None else high


def check_within(dataset: Dataset, bounds: Bounds) -> None:
    low, high = limits_of(bounds)
    if (outside := (dataset.y < low) | (dataset.y > high)).any():
        row, dim = int(outside.argmax()), dataset.time_input or 0
        column = dataset.inputs[dim]
        raise InputError(
            f"'{dataset.target}' lies outside its bounds in {outside.sum():,} of the rows, first with "
            f"{numeral(dataset.y[row], 6)} at {column.name} {column.format_value(dataset.x[row, dim])}. "
            "Widen the bounds, or leave those rows out."
        )


def are_counts(y: Floats) -> bool:
    return bool(y.min() >= 0 and (y % 1 == 0).all())
