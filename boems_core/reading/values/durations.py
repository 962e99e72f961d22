"""Time that has elapsed, in hours: 47:30:00, 1 day 23:30, PT47H30M, or a clock that runs on past midnight."""

import re

import numpy as np
import pandas as pd

from boems_core.reading.values.cells import extract, to_floats

_SECONDS = r"[0-5]\d(?:[.,]\d+)?"
_ON_A_CLOCK = (
    r"(?P<sign>-?)(?:(?P<days>\d+)(?: ?(?:days?|d),? ?|\.))?"
    rf"(?P<hours>\d{{1,5}}):(?P<minutes>[0-5]\d)(?::(?P<seconds>{_SECONDS}))?"
)
_NUMBER = r"\d+(?:[.,]\d+)?"
_IN_UNITS = (
    rf"(?P<sign>-?)p?(?:(?P<days>{_NUMBER}) ?d(?:ays?)? ?)?t?(?:(?P<hours>{_NUMBER}) ?h ?)?"
    rf"(?:(?P<minutes>{_NUMBER}) ?m(?:in)? ?)?(?:(?P<seconds>{_NUMBER}) ?s)?"
)
_IS_ON_A_CLOCK, _IS_IN_UNITS = re.compile(_ON_A_CLOCK), re.compile(_IN_UNITS)
_HOURS_IN = {"days": 24.0, "hours": 1.0, "minutes": 1 / 60, "seconds": 1 / 3600}


def is_duration(cell: str) -> bool:
    """A number with a single unit, such as 5 m, is a number."""
    text = cell.lower()
    if in_units := _IS_IN_UNITS.fullmatch(text):
        return sum(in_units[part] is not None for part in _HOURS_IN) > (0 if text.startswith("pt") else 1)
    return bool(_IS_ON_A_CLOCK.fullmatch(text))


def parse_durations(cells: pd.Series) -> pd.Series:
    """Hours, and NaN for a cell that is no duration."""
    text = cells.str.lower()
    parts = extract(text, _ON_A_CLOCK).fillna(extract(text, _IN_UNITS))
    amounts = [to_floats(parts[part].str.replace(",", ".")) * hours for part, hours in _HOURS_IN.items()]
    return pd.concat(amounts, axis=1).sum(axis=1, min_count=1) * np.where(parts["sign"] == "-", -1, 1)


def format_duration(seconds: float) -> str:
    """Such as 47:30:00, which `parse_durations` reads."""
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    text = f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return text.removesuffix(".000")


def past_midnight(hours: pd.Series, cells: pd.DataFrame) -> pd.Series | None:
    """Hours since the first midnight, if the clock runs one way through the file and starts again at midnight."""
    known = hours.dropna()
    steps = np.diff(known.to_numpy())
    direction = np.sign(np.sign(steps).sum())
    turns = steps * direction < 0
    if not turns.any() or turns.mean() > 0.25 or known.min() < 0 or known.max() > 24:
        return None
    if (24 - np.abs(steps[turns])).max() > 2 * np.abs(steps[~turns]).max():
        return None
    # A label that changes just where the clock starts again opens another series, or names the day.
    rows = cells.iloc[known.index]
    for _, column in rows.items():
        changes = (column != column.shift()).to_numpy()[1:]
        if changes[turns].all() and not changes[~turns].any():
            return None
    days = np.concatenate([[0], np.cumsum(turns)]) * direction
    return (known + 24 * (days - days.min())).reindex(hours.index)
