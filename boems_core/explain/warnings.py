"""What puts a result in doubt. Every place that shows a result shows these too."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from boems_core.base.numerals import numeral
from boems_core.data.calendar import Group, days_of
from boems_core.data.columns import DAYS_IN_YEAR
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_periods
from boems_core.forecast.strays import chance_of_new_level
from boems_core.gp.model import Model
from boems_core.search.result import SearchResult
from boems_core.search.screening.notes import place_of
from boems_core.search.setting_up import Setup

if TYPE_CHECKING:
    import pandas as pd

_FEW_ROWS_AFTER_A_JUMP = 5
_SAME_TIME_OF_YEAR = 0.04  # years


def warnings_of(result: SearchResult, model: Model | None = None) -> list[str]:
    """With the checks on the errors of the best model, or of `model`."""
    residuals = Residuals(model or result.best)
    return [
        *result.dataset.warnings,
        *_on_the_end(result.setup.without_holdout),
        *_on_the_calendar(result.setup),
        *_on_unseen_days(result.setup),
        *_on_yearly_shocks(result.setup),
        *rival_periods(residuals.model),
        *residuals.notes_on_outliers,
        *residuals.findings,
    ]


def _on_the_end(setup: Setup) -> list[str]:
    seen, found = setup.seen, []
    for end in (aside for aside in setup.screening.asides if aside.reason == "odd end"):
        cause = "an error or a period that isn't over yet" if seen.y[end.row] < end.expected else "an error"
        allowed = " The band allows for a new level." * bool(chance_of_new_level(setup))
        found.append(
            f"The last row, {numeral(seen.y[end.row], 6)} at {place_of(seen, end.row)}, is far from the "
            f"{numeral(end.expected)} expected. It was set aside as {cause}.{allowed} "
            "If it is real, use --outliers keep."
        )
    for shift in setup.screening.shifts:
        after = np.flatnonzero(seen.x[:, seen.time_input] > shift)
        if len(after) <= _FEW_ROWS_AFTER_A_JUMP:
            found.append(
                f"The level jumps at {place_of(seen, after[0])}, only {len(after)} rows before the end. The forecast "
                "takes that as a new level. If those rows are errors, leave them out with --exclude."
            )
    return found


def _on_the_calendar(setup: Setup) -> list[str]:
    if (country := setup.screening.country) is None or setup.settings.holidays:
        return []
    return [
        f"The largest errors fall on the public holidays of {country}, which the forecast knows nothing of. "
        f"Search again with --holidays {country}."
    ]


def _on_unseen_days(setup: Setup) -> list[str]:
    if (calendar := setup.target.calendar) is None:
        return []
    times = setup.seen.x[:, setup.seen.time_input]
    given: dict[Group, object] = {"holidays": calendar.holidays, "events": calendar.events}
    return [
        f"None of the {group} falls within the rows, so nothing shows what they do. They are forecast as ordinary "
        f"days, and the band does not allow for more. Give rows that include past {group}."
        for group, days in given.items()
        if days and not calendar.columns(group, times).any()
    ]


def _on_yearly_shocks(setup: Setup) -> list[str]:
    seen, time = setup.seen, setup.seen.time_input or 0
    if (calendar := setup.target.calendar) is None:
        return []
    for earlier, later in combinations((shock[0].row for shock in setup.screening.shocks), 2):
        days = days_of(seen.inputs[time], seen.x[[earlier, later], time])
        years, near = np.ptp(days) / DAYS_IN_YEAR, days[1] + np.arange(-14, 15)
        is_expected = any(dates.hold(near).any() for dates in calendar.yearly)
        if round(years) and abs(years - round(years)) < _SAME_TIME_OF_YEAR and not is_expected:
            return [
                f"The shocks of {place_of(seen, earlier)} and {place_of(seen, later)} fall at the same time of year, "
                "and the forecast expects no other. If they recur, list the past and the coming ones in --events."
            ]
    return []


def set_aside_table(result: SearchResult) -> "pd.DataFrame":
    """A row for each that no model was fitted to: its inputs, its target, what was `expected` and the `reason`."""
    import pandas as pd

    setup = result.setup
    seen, closed, asides = setup.seen, setup.target.closed_at(setup.seen.x), setup.screening.asides
    parts = [
        (
            seen.take([aside.row for aside in asides]),
            [aside.expected for aside in asides],
            [aside.reason for aside in asides],
        ),
        (seen.take(closed), 0.0, "always zero"),
        (setup.split.excluded, np.nan, "left out"),
    ]
    names = [*(column.name for column in seen.inputs), seen.target, "expected", "reason"]
    # The user's own columns give way, so that programs can rely on the last two.
    names = [name + "_" * names[place + 1 :].count(name) for place, name in enumerate(names)]
    frames = [
        rows.to_frame().set_axis(names[:-2], axis=1).assign(expected=expected, reason=reason)
        for rows, expected, reason in parts
    ]
    table = pd.concat([frame for frame in frames if len(frame)] or frames[:1])
    return table.sort_values(names[seen.time_input or 0], kind="stable", ignore_index=True)
