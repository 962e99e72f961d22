"""Stored numbers."""

import math
from typing import Any

Stored = dict[str, Any]
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("a number in it is not finite")
    return float(value)


def numbers(values: Any) -> tuple[float, ...]:
    return tuple(map(finite, values))
