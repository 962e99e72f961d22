"""The Forecast tab, of one search or of a run of groups. Many groups wait for a button."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from boems_core.data.dataset import Dataset
from boems_core.forecast.band import CHANCE, Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.periods import totals_for
from boems_core.forecast.table import Forecast, Request
from boems_core.plots.forecast import forecast_figure
from boems_core.reading.grouping import Labels, name_of
from boems_core.reading.plans import open_plan
from boems_core.reading.values.cells import listing
from boems_core.runs.groups.forecasts import Forecasts, check_request, forecasting
from boems_core.runs.groups.standings import largest, remarks
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.explore.focus import Focus, opened_search, steps_ahead
from boems_core.ui.job_controls import Background
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import File, Flag, Number, OneOf, session_cached
from boems_core.ui.text import in_page_words, literal, show_warnings
from boems_core.ui.widgets import action_button, download_table, show_table

_AT_ONCE = 8  # groups
_AHEAD, _AT, _NO_TOTAL = "Steps ahead", "At my inputs", "none"
_LEVEL = Number("band", Band().level, "Band (%)", "How much the band holds.", low=1.0, high=99.9)
_SECOND_LEVEL = Number(
    "band2", None, "Second band (%)", "It is drawn too, and adds its two ends to the table.", low=1.0, high=99.9
)
_MEDIAN = Flag("median", False, "Median", "The median in place of the mean. They differ under logs.")
_NOISE = Flag("noise", True, "Noise", "On: the band of a new observation. Off: that of the value to be expected.")
_PATHS = Number("paths", 0, "Paths", "Draws this many possible futures.", low=0, high=20)
_PLAN = File("at", "Inputs to predict at", "A file with a row for each prediction.", purpose="inputs")
_SUM = Flag("sum", False, "Sum of all", "Adds the groups up, allowing for their errors moving together.")
_SKIP = Flag("skip", False, "Skip missing", "Adds up the others where a group has no forecast.")


def _way(steps: Number | None) -> OneOf:
    ways, tip = [_AHEAD] * bool(steps) + [_AT], "Continue the series, or predict at rows that you upload."
    return OneOf("way", ways[0], "Where", tip, options=ways, style="segmented_control")


def _total(data: Dataset) -> OneOf:
    titles = {_NO_TOTAL: "No total", "all": "All rows together"}
    tip, options = "Adds the rows up, with a band that allows for their errors moving together.", totals_for(data)
    return OneOf(
        "total", _NO_TOTAL, "Total", tip, options=[_NO_TOTAL, *options], titles=lambda one: titles.get(one, f"By {one}")
    )


def _above(data: Dataset) -> Number:
    """A value that suits a day would not suit a month, or other data."""
    tip, scope = "Gives each row's chance of lying above this value.", f"{data.fingerprint}_{_total(data).value}"
    return Number("above", None, "Chance of passing", tip, low=-1e120, high=1e120, scope=scope)


def _draw_band(data: Dataset) -> None:
    _total(data).draw(width=165)
    _LEVEL.draw(step=1.0, width=125)
    _SECOND_LEVEL.draw(step=1.0, width=135)
    _above(data).draw(width=160, placeholder="a value", step=1.0, format="%.10g")
    _PATHS.draw(width=125)
    _MEDIAN.draw()
    _NOISE.draw()


def _request(data: Dataset, steps: Number | None, by: tuple[str, ...] = ()) -> Request | None:
    """What the controls ask for, whether they are drawn or not. None while a plan is awaited."""
    total, above = _total(data).value, _above(data).value
    levels = filter(None, [_LEVEL.value, _SECOND_LEVEL.value])
    band = Band.at(levels, _MEDIAN.value, _NOISE.value, None if total == _NO_TOTAL else total, above, _PATHS.value)
    if steps and _way(steps).value == _AHEAD:
        return Request(steps.value, band)
    if (upload := _PLAN.value) is None:
        return None
    return Request(session_cached(("plan", upload, data, by), lambda: open_plan(upload, by=by, run=data)), band)


def chosen_request(focus: Focus) -> Request | None:
    """What the Forecast tab asks of the search in `focus`. None while a plan is awaited."""
    return _request(focus.whole.setup.split.kept, focus.steps)


def chosen_forecast(focus: Focus) -> Forecast | None:
    """The one that the Forecast tab shows, wherever it is asked for. None while a plan is awaited."""
    if (request := chosen_request(focus)) is None:
        return None
    key = ("forecast", focus.log, len(focus.result.evaluations), request)
    return session_cached(key, lambda: request.answered_by(Forecaster(focus.result)))


def download_forecast(label: str, table: Callable[[], pd.DataFrame], band: Band, name: str) -> None:
    """A button with this `label` for the `table`, which holds that `band`, as a CSV file called after `name`."""
    download_table(label, lambda: band.stated_in(table()), f"{name}-forecast")


def show_forecast(focus: Focus) -> None:
    """The tab for the one search in `focus`."""
    forecaster = Forecaster(focus.result)
    data = forecaster.dataset
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = _way(focus.steps).draw()
        _draw_band(data)
    if way == _AT:
        names = literal(listing((data.inputs[dim].name for dim in forecaster.inputs_used), 20)) or "any columns"
        st.markdown(f"Upload a row for each prediction, with {names}. Other columns, such as an id, are carried along.")
        _PLAN.draw()
    if forecast := chosen_forecast(focus):
        show_warnings(forecast.warnings)
        _draw(data, forecast, forecast.notes, focus.view.id, forecaster)
        download_forecast("Download the forecast", lambda: forecast.table, forecast.band, focus.name)


def show_group_forecasts(log: GroupsLog, run_id: str) -> None:
    """The tab for all groups of the run `log`, whose id is `run_id`."""
    data, by = largest(log.datasets), log.settings.by
    with st.container(horizontal=True, vertical_alignment="bottom"):
        way = _way(steps := steps_ahead(log, data)).draw()
        if steps and way == _AHEAD:
            steps.draw(width=130)
        _draw_band(data)
        sums = _SUM.draw()
        skips = sums and _SKIP.draw()
    if way == _AT:
        names = literal(listing((column.name for column in data.inputs), 12))
        st.markdown(f"Upload the {names} to predict at: for all groups alike, or with {literal(listing(by))} too.")
        _PLAN.draw()
    if (asked := chosen_of_groups(log)) is None:
        return
    request = replace(asked, sums=sums, skip_missing=skips)
    chosen = {"Band": request.band, _SUM.label: sums, _SKIP.label: skips}
    work, draw = partial(forecasting, log, request), partial(_draw_groups, log, run_id)
    for_each_group(log, run_id, request, ("Forecasts", "Forecast each group"), chosen, work, draw)


def chosen_of_groups(log: GroupsLog) -> Request | None:
    """What the Forecast tab asks of all groups. None while a plan is awaited."""
    return _request(data := largest(log.datasets), steps_ahead(log, data), log.settings.by)


def for_each_group(
    log: GroupsLog,
    run_id: str,
    request: Request,
    names: tuple[str, str],
    chosen: dict[str, Any],
    work: Callable[..., Iterator[Any]],
    draw: Callable[[Any], None],
) -> None:
    """Draws the last record of the `work`, which takes a map. Many groups wait for a button, and run as a job.

    `names` are those of the job and the button. `chosen` has what the result depends on besides the `request`'s rows.
    """
    title, button = names
    if len(log.datasets) <= _AT_ONCE:
        draw(session_cached((title, log, request, *chosen.values()), lambda: deque(work(map), 1).pop()))
        return
    where = {_AHEAD: request.ahead} if isinstance(request.ahead, int) else {_PLAN.label: _PLAN.value}
    done = {"Groups searched": len(log.searched), "Evaluations": log.spent}
    background = Background(
        title.lower(), {"Where": _AHEAD if _AHEAD in where else _AT} | where | chosen | done, run_id
    )

    def begin() -> None:
        check_request(log, request)
        background.start(lambda workers: work(workers.map), f"{title} of {log.name}", len(log.datasets), cluster=True)

    action_button(button, begin, type="primary", help="From the searches that the run has.")
    background.follow("group", lambda job: draw(job.records[-1]), f"Press **{button}**.")


def group_to_draw(log: GroupsLog, run_id: str, among: Iterable[Labels]) -> tuple[int, Labels]:
    """A control that picks one of these: its number in the run, or 0 for their sum, and its labels."""
    # By number, since an address should not hold users' labels.
    known = {member.labels: place + 1 for place, member in enumerate(log.members)}
    labels = dict(sorted((known.get(one, 0), one) for one in among))
    tip, numbers = "The group to draw.", list(labels)
    shown = OneOf("shown", numbers[0], "Show", tip, options=numbers, titles=lambda n: name_of(labels[n]), scope=run_id)
    return (number := shown.draw(width=260)), labels[number]


def _draw_groups(log: GroupsLog, run_id: str, found: Forecasts | None) -> None:
    if found is None:
        return
    show_warnings([*remarks(log)[1], *found.warnings])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number, labels = group_to_draw(log, run_id, found.each)
        forecast = found.each[labels]
        download_forecast("Download all forecasts", lambda: found.table, forecast.band, log.name)
    is_searched = (searched := log.searched.get(number - 1)) and searched.packed
    by = Forecaster(opened_search(log, number - 1).result) if is_searched else None
    data = found.summed if found.summed and not number else log.datasets[number - 1]
    _draw(data, forecast, found.notes, f"{run_id}/{number}", by)


def _draw(data: Dataset, forecast: Forecast, notes: Sequence[str], view: str, by: Forecaster | None) -> None:
    st.caption(in_page_words(" ".join(notes)))
    total, values = forecast.band.total, forecast.values
    left, right = st.columns([1, 1] if total else [3, 2])
    with left:
        live_chart(forecast_figure(data, forecast, by), key="forecast", view=f"{view}/{total}")
    inputs, others = (
        [name + " (input)" * (name in values) for name in one] for one in (forecast.inputs, forecast.others)
    )
    daily = [c.name for c in data.inputs if c.kind == "time" and c.precision not in ("minute", "second")]
    formats = {name: st.column_config.DateColumn(format="YYYY-MM-DD") for name in daily}
    formats[CHANCE] = st.column_config.NumberColumn("chance", format="percent", step=0.001)
    with right:
        table = forecast.table.set_axis([*inputs, *values, *others], axis=1)
        show_table(table, digits=5, as_given=[*inputs, *others], height=320, column_config=formats)
