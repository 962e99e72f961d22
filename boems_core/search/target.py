"""What the settings and the rows say of the target: its limits, whether it counts, and its calendar."""

from boems_core.base.errors import InputError
from boems_core.data.calendar import Calendar
from boems_core.data.dataset import Dataset
from boems_core.gp.observations.bounds import check_within, limits_of
from boems_core.gp.observations.closures import find_closures
from boems_core.gp.observations.counts import are_counts, look_like_counts
from boems_core.gp.observations.observations import Target
from boems_core.gp.periodogram import is_regular
from boems_core.search.settings import SearchSettings


def target_of(seen: Dataset, settings: SearchSettings) -> Target:
    calendar = Calendar.of(seen, settings.holidays, settings.events or (), settings.guesses_country)
    if calendar is None and settings.names_days:
        raise InputError(
            "Holidays and events need a series whose time is a date. Choose a column of dates as the input."
        )
    if settings.counts and not are_counts(seen.y):
        raise InputError(f"'{seen.target}' is no count: counts are whole numbers, and never negative.")
    closures = find_closures(seen, calendar) if settings.screens_rows else ()
    is_count = settings.counts
    if is_count is None:
        open_rows = seen.y[~Target(calendar=calendar, closures=closures, time_input=seen.time_input).closed_at(seen.x)]
        is_count = settings.is_everyday and seen.errors is None and look_like_counts(open_rows)
    if settings.bounds:
        check_within(seen, settings.bounds)
    low, high = limits_of(settings.bounds or (0.0 if settings.is_everyday and seen.y.min() >= 0 else None, None))
    looks_between = seen.is_series and (settings.is_everyday or seen.errors is not None)
    return Target(
        max(low, 0.0) if is_count else low,
        high,
        is_count,
        calendar,
        closures,
        seen.time_input,
        is_irregular=looks_between and not is_regular(seen.x[:, seen.time_input]),
    )
