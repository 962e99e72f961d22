"""What the assumptions and the rows say of the target: its calendar, its closures and its limits."""

from dataclasses import replace

import numpy as np

from boems_core.base.errors import InputError
from boems_core.data.calendar import Calendar
from boems_core.data.dataset import Dataset
from boems_core.data.holidays import NO_HOLIDAYS
from boems_core.gp.likelihoods.interface import CHANGING
from boems_core.gp.observations.bounds import are_counts, check_within, limits_of
from boems_core.gp.observations.closures import find_closures
from boems_core.gp.observations.observations import Target
from boems_core.gp.periodogram import is_regular
from boems_core.prepare.assumptions import AUTO, Assumptions

_LARGEST_SMALL_MEDIAN = 20  # Above it, nobody minds that a band ends between two whole numbers.
_MANY_ONES = 0.3  # Counts with so many would have had a 2.


def target_of(seen: Dataset, assumed: Assumptions) -> Target:
    calendar = Calendar.of(seen, assumed.holidays, assumed.events, assumed.guesses)
    if calendar is None and (assumed.holidays not in (None, NO_HOLIDAYS) or assumed.events):
        raise InputError(
            "Holidays and events need a series whose time is a date. Choose a column of dates as the input."
        )
    if assumed.counts and not are_counts(seen.y):
        raise InputError(f"'{seen.target}' is no count: counts are whole numbers, and never negative.")
    if assumed.bounds:
        check_within(seen, assumed.bounds)
    low, high = limits_of(assumed.bounds or (None, None))
    looks_between = seen.is_series and (assumed.guesses or seen.errors is not None)
    target = Target(
        max(low, 0.0) if assumed.counts else low,
        high,
        bool(assumed.counts),
        calendar,
        find_closures(seen, calendar) if assumed.has_closures else (),
        seen.time_input,
        is_irregular=looks_between and not is_regular(seen.x[:, seen.time_input]),
        seems_positive=assumed.guesses and assumed.bounds is None and bool(seen.y.min() >= 0),
        has_outliers=assumed.has_outliers,
        noise_changes=assumed.likelihood in (AUTO, CHANGING),
    )
    y = seen.y[~target.closed_at(seen.x)]
    if assumed.counts is None and assumed.guesses and seen.errors is None and are_counts(y):
        is_yes_or_no = y.max() == 1 and y.mean() > _MANY_ONES and assumed.bounds is None
        return replace(target, is_whole=bool(np.median(y) <= _LARGEST_SMALL_MEDIAN), high=1.0 if is_yes_or_no else high)
    return target
