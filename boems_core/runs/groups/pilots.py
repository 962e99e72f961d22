"""A few groups are searched first. Their best models then open the searches of the groups that are like them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boems_core.data.columns import Column
from boems_core.kernels.tree import Kernel, add, calendar_terms, has_changepoint, structure, terms
from boems_core.kernels.units import to_standard_units, to_user_units
from boems_core.runs.groups.packing import opened
from boems_core.runs.storage.groups import GroupsLog, Searched
from boems_core.search.setting_up import Setup

_PILOTS, _FEWEST_GROUPS = 3, 8


class Pilot(NamedTuple):
    tree: Kernel
    """In the inputs' own units, of a standardized target."""
    inputs: tuple[Column, ...]
    seasons: tuple[float, ...]
    end: float
    """The last time that its search saw."""


def pilot_places(log: GroupsLog) -> list[int]:
    """Of the longest series. None if the user has said what to try, or how much."""
    settings = log.settings.search
    is_free = settings.budget is None and settings.seconds is None and settings.start is None
    places = [
        at for at in np.random.default_rng(0).permutation(len(log.datasets)).tolist() if log.datasets[at].is_series
    ]
    if not (is_free and settings.defaults.guesses) or "borrowing" in settings.without or len(places) < _FEWEST_GROUPS:
        return []
    return sorted(places, key=lambda at: -len(log.datasets[at]))[:_PILOTS]


def pilots_from(searches: Sequence[Searched]) -> tuple[Pilot, ...]:
    """A changepoint is one group's own history, so each gives its best model without one."""
    pilots = []
    for result in (opened(searched).result for searched in searches if searched.packed):
        seen = result.setup.seen
        for best in [one for one in result.ranked if not has_changepoint(one.tree)][:1]:
            tree = to_user_units(best.tree, replace(result.setup.observations(best.transform).scaling, y_scale=1.0))
            pilots.append(Pilot(tree, seen.inputs, seen.seasons, float(seen.x[-1, seen.time_input])))
    return tuple(pilots)


def models_for(setup: Setup, pilots: Sequence[Pilot]) -> tuple[Kernel, ...]:
    """Standardized, and without the calendar's terms that these rows lack.

    A pilot that saw later rows might know of those held out, and so gives nothing.
    """
    seen, scaling = setup.seen, replace(setup.observations(setup.transforms[0]).scaling, y_scale=1.0)
    models = []
    for pilot in pilots:
        if (pilot.inputs, pilot.seasons) == (seen.inputs, seen.seasons) and pilot.end <= seen.x[-1, seen.time_input]:
            lacking = [
                term for term in calendar_terms(pilot.tree) if structure(term) not in setup.brief.grammar.calendar
            ]
            models.append(to_standard_units(add(term for term in terms(pilot.tree) if term not in lacking), scaling))
    return tuple(models)
