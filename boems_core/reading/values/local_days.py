"""People keep local time, so a time with a UTC offset is read on its own clock. These put times in UTC on one."""

from dataclasses import replace
from datetime import UTC, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from boems_core.base.errors import InputError
from boems_core.reading.values.cells import Field, quote

_MINUTE = pd.Timedelta(minutes=1)


def on_local_clock(field: Field, zone: str | None) -> Field:
    """The field on the clock of the `zone`, if one is given. Otherwise rows in UTC follow the file's first rows."""
    if (offsets := offsets_of(field)) is None or field.values.isna().all():
        return field
    if zone:
        times, offsets = in_zone(field.values, offsets, ZoneInfo(zone))
        return replace(field, values=times, utc_offsets=offsets, in_utc=False)
    is_first = (offsets == 0) == (offsets[field.values.idxmin()] == 0)
    if is_first.all() or offsets.hasnans:
        return _on_local_days(field)
    first = field.values[is_first], offsets[is_first]
    try:
        times, others = on_clock_of(field.values[~is_first], offsets[~is_first], *first)
    except InputError as error:
        return replace(field, problem=field.problem or error)
    return replace(field, values=field.values.where(is_first, times), utc_offsets=offsets.where(is_first, others))


def offsets_of(field: Field) -> pd.Series | None:
    """Each row's UTC offset in minutes, or None if the times do not say."""
    return pd.Series(0.0, field.values.index) if field.utc_offsets is None and field.in_utc else field.utc_offsets


def on_clock_of(
    times: pd.Series, offsets: pd.Series, known_times: pd.Series, known_offsets: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """Further times and their offsets, on the clock of the known ones if only one of the two is in UTC."""
    if (offsets == 0).all() == (known_offsets == 0).all() or offsets.hasnans or known_offsets.hasnans:
        return times, offsets
    zones = _zones_with(known_times, known_offsets, _all_zones())
    if _zones_with(times, offsets, zones) or not zones:  # London's winter is no UTC
        return times, offsets
    if (known_offsets == 0).all():
        return in_zone(times, offsets, ZoneInfo("UTC"))
    if _is_midnight(known_times) and times.dt.time.nunique() <= 2:
        return nearest_days(times), (nearest_days(times) - times) / _MINUTE
    local = in_zone(times, offsets, zones[0])
    weeks = pd.Series(pd.date_range(times.min(), times.max(), freq="7D").union([times.max()]))
    if _zones_with(*in_zone(weeks, pd.Series(0.0, weeks.index), zones[0]), zones) != zones:
        raise InputError(
            f"{quote(times.name)} goes from local times to UTC, and its offsets do not show which clock it keeps. "
            "Name that with --zone, such as --zone Europe/Berlin."
        )
    return local


def in_zone(times: pd.Series, offsets: pd.Series, zone: ZoneInfo) -> tuple[pd.Series, pd.Series]:
    """Times with these UTC offsets, in minutes, as the clock of the `zone` shows them, and its offsets."""
    instants = times - pd.to_timedelta(offsets, "min")
    local = instants.dt.tz_localize(UTC).dt.tz_convert(zone).dt.tz_localize(None)
    return local.fillna(times).astype(times.dtype).rename(times.name), (local - instants) / _MINUTE


@cache
def _all_zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones())]


def _zones_with(times: pd.Series, offsets: pd.Series, zones: list[ZoneInfo]) -> list[ZoneInfo]:
    """Those of the `zones` that have these offsets, on either side of each change and all along."""
    minutes = offsets.set_axis(times - pd.to_timedelta(offsets, "min"))[times.notna().to_numpy()].sort_index()
    is_edge = (minutes.diff() != 0) | (minutes.diff(-1) != 0)
    for stamp, offset in pd.concat([minutes[is_edge], minutes.iloc[:: len(minutes) // 50 + 1]]).items():
        instant = pd.Timestamp(str(stamp), tz=UTC).to_pydatetime()
        zones = [zone for zone in zones if instant.astimezone(zone).utcoffset() == offset * _MINUTE]
        if not zones:
            break
    return zones


def _is_midnight(times: pd.Series) -> bool:
    return bool((times.dropna() == times.dropna().dt.normalize()).all())


def _on_local_days(field: Field) -> Field:
    """A database exports a day as its local midnight in UTC, such as Sunday 23:00 for a Monday in Berlin."""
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
    offsets = (days - field.values) / _MINUTE
    return replace(field, values=days, notes=(*field.notes, note), utc_offsets=offsets, in_utc=False)


def nearest_days(times: pd.Series) -> pd.Series:
    """Local midnights lie from 13 hours before UTC's to 11 after it."""
    return (times + pd.Timedelta(hours=13)).dt.normalize()


def _days_of_a_zone(times: pd.Series, around_changes: list[pd.Timestamp]) -> pd.Series | None:
    """Where the hour changes twice a year, it must do so as the midnight of some time zone does."""
    instants = [instant.to_pydatetime() for instant in around_changes]
    for zone in _all_zones():
        if all(instant.astimezone(zone).time() == time() for instant in instants):
            local = times.dt.tz_localize(UTC).dt.tz_convert(zone).dt.tz_localize(None)
            if _is_midnight(local):
                return local
    return None


def _fit_the_calendar(days: pd.Series, times: pd.Series) -> bool:
    """Sundays to Thursdays become working days, or the eves of months their first days."""
    working = (days.dt.day_of_week < 5).all() and np.isin([6, 0, 1, 2, 3], times.dt.day_of_week).all()
    return bool(working or (days.dt.is_month_start.all() and times.dt.is_month_end.all()))
