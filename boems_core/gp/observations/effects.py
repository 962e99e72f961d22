"""A calendar's columns as a solver asks for them: by the term's name, at standardized inputs."""

from dataclasses import dataclass

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.data.calendar import Calendar, DayRole, EffectGroup
from boems_core.kernels.definitions import EVENTS, HOLIDAYS, MONTH_DAYS, YEAR_DAYS

GROUPS: dict[str, EffectGroup] = {
    HOLIDAYS.name: "holidays",
    EVENTS.name: "events",
    MONTH_DAYS.name: "month",
    YEAR_DAYS.name: "year",
}
NEEDS: dict[EffectGroup, str] = {
    "holidays": "a country whose holidays fall within the data",
    "events": "a file of events",
    "month": "four months of daily or finer rows",
    "year": "daily or finer rows that step up or down on the same dates in two years or more",
}
GUESSED: tuple[EffectGroup, ...] = ("month", "year")
"""The groups that need nothing from the user."""
_KINDS: dict[EffectGroup, dict[DayRole, int]] = {
    "holidays": {"shared": 1, "before": 2, "after": 2},
    "events": {"before": 1, "after": 1, "shared": 2},
    "month": {"end": 1},
    "year": {"part": 1},
}


@dataclass(frozen=True)
class CalendarEffects:
    calendar: Calendar
    time_input: int
    time_mean: float
    time_scale: float

    def kinds(self, name: str) -> Floats:
        group = GROUPS[name]
        return np.array([_KINDS[group].get(mark.role, 0) for mark in self.calendar.marks(group)], dtype=float)

    def columns(self, name: str, x: Floats) -> Floats:
        times = x[:, self.time_input] * self.time_scale + self.time_mean
        if name == HOLIDAYS.name:
            self.calendar.check_reach(times)
        return self.calendar.columns(GROUPS[name], times)
