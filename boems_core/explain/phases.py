"""A time's place in the day, the week or the year, as a person would say it."""

import numpy as np
import pandas as pd

from boems_core.base.arrays import Floats
from boems_core.data.columns import Column

_SAME_PERIOD = 0.005


def phases_of(column: Column, times: Floats, period: float) -> np.ndarray:
    """Such as "on Sundays", for each of these coordinates. Empty unless the `period` is one of the calendar's."""
    if column.kind != "time":
        return np.empty(0)
    dates = pd.DatetimeIndex(column.decode(times))
    ways = {
        "1d": lambda: dates.strftime("at %H:00"),
        "7d": lambda: "on " + dates.day_name() + "s",
        "1y": lambda: (
            "in Q" + dates.quarter.astype(str) if column.precision == "quarter" else "in " + dates.month_name()
        ),
    }
    named = (way() for text, way in ways.items() if abs(period / column.parse_length(text) - 1) < _SAME_PERIOD)
    return np.array(next(named, []), dtype=str)
