"""Days that a database exported as their local midnight in UTC, such as Sunday 23:00 for a Monday in Berlin."""

from dataclasses import replace
from datetime import UTC, time
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from boems_core.reading.values.cells import Field, quote


def on_local_days(field: Field) -> Field:
    """The field with whole local days, if its UTC times show that they stand for those."""
    if not field.in_utc or field.values.iloc[:200].dt.time.nunique() > 2:
        return field
    times = field.values.dropna().drop_duplicates().sort_values()
    clocks = times - times.dt.normalize()
    if len(times) < 3 or clocks.nunique() > 2 or not clocks.max():
        return field
    changes = clocks.diff().abs() > pd.Timedelta(0)
    if changes.any():
        around = times[changes | changes.shift(-1, fill_value=False)].iloc[:8]
        days = _days_of_a_zone(field.values, [instant.tz_localize(UTC) for instant in around])
    else:
        days = nearest_days(field.values) if _fit_the_calendar(nearest_days(times), times) else None
    if days is None:
        return field
    first = times.index[0]
    note = (
        f"{quote(times.name)} holds local midnights written in UTC, and was read as days: {times[first]} is "
        f"{days[first].date()}."
    )
    offsets = (days - field.values) / pd.Timedelta(minutes=1)
    return replace(field, values=days, notes=(*field.notes, note), utc_offsets=offsets, in_utc=False)


def nearest_days(times: pd.Series) -> pd.Series:
    """Local midnights lie from 13 hours before UTC's to 11 after it."""
    return (times + pd.Timedelta(hours=13)).dt.normalize()


def _days_of_a_zone(times: pd.Series, around_changes: list[pd.Timestamp]) -> pd.Series | None:
    """Where the hour changes twice a year, it must do so as the midnight of some time zone does."""
    instants = [instant.to_pydatetime() for instant in around_changes]
    for zone in map(ZoneInfo, sorted(available_timezones())):
        if all(instant.astimezone(zone).time() == time() for instant in instants):
            local = times.dt.tz_localize(UTC).dt.tz_convert(zone).dt.tz_localize(None)
            if (local.dropna() == local.dropna().dt.normalize()).all():
                return local
    return None


def _fit_the_calendar(days: pd.Series, times: pd.Series) -> bool:
    """Sundays to Thursdays become working days, or the eves of months their first days."""
    working = (days.dt.day_of_week < 5).all() and np.isin([6, 0, 1, 2, 3], times.dt.day_of_week).all()
    return bool(working or (days.dt.is_month_start.all() and times.dt.is_month_end.all()))
