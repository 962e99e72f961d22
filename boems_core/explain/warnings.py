"""What puts a result in doubt. Every place that shows a result shows these too."""

from typing import TYPE_CHECKING

import numpy as np

from boems_core.base.numerals import numeral
from boems_core.data.calendar import EffectGroup, days_of
from boems_core.data.holidays import likely_country
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_periods
from boems_core.gp.likelihoods.tails import chance_of_new_level
from boems_core.gp.model import Model
from boems_core.prepare.asides import outliers_of
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Setup

if TYPE_CHECKING:
    import pandas as pd

_LARGE_ERROR = 3.0  # standard deviations


def warnings_of(result: SearchResult, model: Model | None = None) -> list[str]:
    """With the checks on the errors of the best model, or of `model`."""
    residuals = Residuals(model or result.best)
    return [
        *result.dataset.warnings,
        *_on_the_end(residuals.model.conditioned_on(result.setup.whole.training, result.setup.whole.target)),
        *_on_the_calendar(result),
        *_on_unseen_days(result.setup),
        *rival_periods(residuals.model),
        *residuals.notes_on_outliers,
        *residuals.findings,
    ]


def _on_the_end(model: Model) -> list[str]:
    data, ends = model.dataset, [aside for aside in outliers_of(model) if aside.reason == "odd end"]
    if not ends:
        return []
    last, chance = ends[-1], chance_of_new_level(model.approximation.offsets, model.outliers)
    earlier = (
        f", as are the {len(ends) - 1:,} before it" if ends[2:] else ", as is the one before it" if ends[1:] else ""
    )
    taken = f"gives a new level a chance of {chance:.0%}" if chance else "takes it for an error"
    return [
        f"The last row, {numeral(data.y[last.row], 6)} at {data.place_of(last.row)}, is far from the "
        f"{numeral(last.expected)} expected{earlier}. The forecast {taken}. If you know which it is, use "
        "--outliers keep or --exclude."
    ]


def suspected_country(result: SearchResult) -> str | None:
    """One on whose holidays the best model's largest errors fall, if the search had no calendar."""
    model, calendar = result.best, result.setup.target.calendar
    if result.settings.holidays or not (calendar and calendar.step == 1 and calendar.has_days):
        return None
    if calendar.region or calendar.events or not result.setup.target.has_outliers:
        return None
    days = days_of(calendar.column, model.dataset.x[model.rows, model.dataset.time_input])
    found = likely_country(days[model.outliers | (np.abs(Residuals(model).left_out) > _LARGE_ERROR)], days)
    return found and found[0]


def _on_the_calendar(result: SearchResult) -> list[str]:
    if (country := suspected_country(result)) is None:
        return []
    return [
        f"The largest errors fall on the public holidays of {country}, which the forecast knows nothing of. "
        f"Search again with --holidays {country}."
    ]


def _on_unseen_days(setup: Setup) -> list[str]:
    if (calendar := setup.target.calendar) is None or setup.measured.loan:
        return []
    times = setup.seen.x[:, setup.seen.time_input]
    given: dict[EffectGroup, object] = {"holidays": calendar.holidays, "events": calendar.events}
    return [
        f"None of the {group} falls within the rows, so nothing shows what they do. They are forecast as ordinary "
        f"days, and the band does not allow for more. Give rows that include past {group}."
        for group, days in given.items()
        if days and not calendar.columns(group, times).any()
    ]


def set_aside_table(result: SearchResult) -> "pd.DataFrame":
    """The rows of little or no weight in the best model: inputs, target, what was `expected` and the `reason`."""
    import pandas as pd

    setup = result.setup
    seen, closed, asides = setup.seen, setup.target.closed_at(setup.seen.x), result.asides()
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
