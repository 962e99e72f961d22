"""The rhythm of a time axis: its step, its seasons, and the times that come next."""

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.columns import DAYS_IN_YEAR, MS_IN_DAY, Column
from boems_core.data.month_days import following_month_days

_CYCLES = {"years": (1.0,), "days": (1.0, 7.0, DAYS_IN_YEAR), None: ()}
_STEPS_IN_YEARS = (1 / 12, 1 / 4)
_MS_IN_HOUR = 3_600_000


def typical_step(distinct: Floats, column: Column) -> float:
    """The usual gap between sorted, distinct coordinates."""
    gaps = np.diff(distinct)
    if not len(gaps):
        return 1.0
    usual = float(np.quantile(gaps, 0.5, method="lower"))
    if column.grid:
        return round(usual * 12) / 12
    if column.kind == "time":
        return round(usual * MS_IN_DAY) / MS_IN_DAY
    # Rounded decimals jitter about their true step, which their mean recovers.
    step = float(f"{gaps[np.abs(gaps - usual) <= 0.2 * usual].mean():.12g}")
    exact = _STEPS_IN_YEARS if column.unit == "years" else ()
    return next((fraction for fraction in exact if abs(step / fraction - 1) < 0.02), step)


def calendar_seasons(distinct: Floats, step: float, column: Column, repeats: float = 1.9) -> tuple[float, ...]:
    span = distinct[-1] - distinct[0] + step
    return tuple(cycle for cycle in _CYCLES[column.unit] if 1.99 * step <= cycle <= span / repeats)


def steps_in(cycle: float, distinct: Floats, step: float) -> int:
    """How many times usually fall in one cycle: 5 in a week of working days."""
    starts = distinct[distinct + cycle <= distinct[-1] + step]
    counts = np.searchsorted(distinct, starts + cycle - step / 2) - np.arange(len(starts))
    return max(1, round(float(np.median(counts))))


def following_times(distinct: Floats, step: float, column: Column, count: int) -> Floats:
    """The next `count` coordinates, keeping to the weekdays and opening hours that the series keeps."""
    ahead = np.arange(1, count + 1)
    if column.grid:
        return 1970 + np.rint((distinct[-1] - 1970 + step * ahead) * 12) / 12
    if column.kind != "time":
        return distinct[-1] + step * ahead
    times = np.rint(distinct * MS_IN_DAY).astype(np.int64)
    tick, week = round(step * MS_IN_DAY), 7 * MS_IN_DAY
    if tick >= MS_IN_DAY - _MS_IN_HOUR:
        times = _on_last_clock(times)
    if week <= tick <= 35 * MS_IN_DAY and not ((times - times[-1]) % MS_IN_DAY).any():
        days = following_month_days((times // MS_IN_DAY).astype("datetime64[D]"), count)
        if days is not None:
            return days.astype(np.int64) + times[-1] % MS_IN_DAY / MS_IN_DAY
    if MS_IN_DAY < tick < week and len(_kept_weekdays(times)) < 7:
        tick = MS_IN_DAY
    if tick < 1000 or MS_IN_DAY % tick or np.mean((times - times[-1]) % tick == 0) < 0.9:
        return (times[-1] + tick * ahead) / MS_IN_DAY
    slots = times[-1] + np.arange(tick, week + 1, tick)
    slots = slots[np.isin(slots // MS_IN_DAY % 7, _kept_weekdays(times))]
    if times[-1] - times[0] >= 3 * MS_IN_DAY:
        recent = times[times > times[-1] - 4 * week]  # in UTC, opening hours move with the seasons
        slots = slots[np.isin(slots % MS_IN_DAY // tick, _frequent(recent % MS_IN_DAY // tick))]
    weeks, place = np.divmod(ahead - 1, len(slots))
    return (slots[place] + weeks * week) / MS_IN_DAY


def _on_last_clock(times: np.ndarray) -> np.ndarray:
    """A fixed local time of day moves by an hour in UTC when the clocks change."""
    drift = (times - times[-1] + MS_IN_DAY // 2) % MS_IN_DAY - MS_IN_DAY // 2
    return times - drift if np.isin(np.abs(drift), (0, _MS_IN_HOUR)).all() else times


def _kept_weekdays(times: np.ndarray) -> np.ndarray:
    days = np.unique(times // MS_IN_DAY)
    return _frequent(days % 7) if days[-1] - days[0] >= 11 else np.arange(7)


def _frequent(values: np.ndarray) -> np.ndarray:
    """One Saturday's trading does not make Saturday a working day."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts >= 0.2 * counts.max()]
