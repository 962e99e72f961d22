"""The Forecast tab of a run of groups. A few groups follow the controls at once, and many wait for a button."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import streamlit as st

from boems_core.base.limits import MAX_HORIZON
from boems_core.forecast.table import Band, cautions
from boems_core.plots.fit import default_horizon
from boems_core.reading.coordinates import encode_values
from boems_core.reading.files.source import Upload
from boems_core.reading.grouping import name_of
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import open_plan
from boems_core.reading.values.cells import listing
from boems_core.runs.execution.jobs import Job
from boems_core.runs.execution.workers import Workers
from boems_core.runs.groups.forecasts import (
    ALL,
    Forecasts,
    Gathering,
    Request,
    joined,
    parts_of,
    searched_among,
    summed_history,
)
from boems_core.runs.groups.standings import remarks, search_of
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.forecast_view import PLAN, pick_band, show_forecast_table, with_band
from boems_core.ui.job_controls import Background
from boems_core.ui.state import Flag, Number, OneOf, session_cached
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.widgets import action_button

_AT_ONCE = 8  # groups
_MOST_LISTED = 30
_STEPS, _AT = "Steps ahead", "At my inputs"
_SUM = Flag("sum", False, "Sum of all", "Adds the groups up, allowing for their errors moving together.")


def show_listed(messages: Sequence[str], show: Callable[[str], object]) -> None:
    more = [f"{len(messages) - _MOST_LISTED:,} more stand with the groups themselves."] * (len(messages) > _MOST_LISTED)
    if lines := [*messages[:_MOST_LISTED], *more]:
        show("\n".join(f"{'- ' * (len(lines) > 1)}{in_page_words(line)}" for line in lines))


def opened_group(log: GroupsLog, place: int) -> SearchLog:
    return session_cached(("group", log.searched[place].packed), lambda: search_of(log, place))


def show_group_forecasts(log: GroupsLog, run_id: str) -> None:
    data = max(log.datasets, key=lambda dataset: len(dataset.inputs))
    most = 0 if not data.is_series else MAX_HORIZON if len(data.inputs) == 1 else len(data.future_x)
    ways = [_STEPS] * (most > 0) + [_AT]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tip = "Continue each series, or predict at rows that you upload."
        way = OneOf("way", ways[0], "Where", tip, options=ways, style="segmented_control").draw()
        ahead: int | Upload | None = None
        if way == _STEPS:
            tip = "How far past its end each forecast goes."
            ahead = Number("ahead", default_horizon(data), _STEPS, tip, low=1, high=most, scope=run_id).draw(width=130)
        band, sums = pick_band(data), _SUM.draw()
    if way == _AT:
        names = literal(listing((column.name for column in data.inputs), 12))
        st.markdown(
            f"Upload the {names} to predict at: for all groups alike, or with {literal(listing(log.settings.by))} too."
        )
        ahead = PLAN.draw()
    if ahead is None:
        return

    def request() -> Request:
        spellings = ReadOptions().spelled_as(data.read_with)
        found = Request(ahead if isinstance(ahead, int) else open_plan(ahead, spellings, log.settings.by), band, sums)
        found.check(log)
        return found

    if len(log.datasets) <= _AT_ONCE:
        key = ("group forecasts", log, ahead, band, sums)
        _draw(log, run_id, session_cached(key, lambda: joined(log, parts_of(log, request()))), band)
        return
    where = {"Where": way, _STEPS if way == _STEPS else PLAN.label: ahead, "Band": band, _SUM.label: sums}
    done = {"Groups searched": len(log.searched), "Evaluations": log.settings.budget}
    background = Background("forecasts", where | done, run_id)

    def begin() -> None:
        work = partial(_forecasting, log, request())
        background.start(work, f"Forecasts of {log.name}", len(searched_among(log)), cluster=True)

    def draw(job: Job) -> None:
        if found := job.records[-1]:
            _draw(log, run_id, found, background.made_with["Band"])

    action_button("Forecast each group", begin, type="primary", help="From the searches that the run has.")
    background.follow("groups", draw, "Press **Forecast each group**.")


def _forecasting(log: GroupsLog, request: Request, workers: Workers) -> Iterator[Forecasts | None]:
    """A job keeps all that it is given, so it gets nothing for each group but the last."""
    gathering, count = Gathering(log), len(searched_among(log))
    for done, part in enumerate(parts_of(log, request, workers.map), 1):
        gathering.add(part)
        yield gathering.forecasts() if done == count else None


def _draw(log: GroupsLog, run_id: str, found: Forecasts, band: Band) -> None:
    top = st.container()
    present, whole = set(found.labels.itertuples(index=False, name=None)), (ALL,) * len(log.settings.by)
    labels = dict(enumerate([whole, *(member.labels for member in log.members)]))
    numbers = [number for number in labels if labels[number] in present]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = OneOf(
            "shown",
            numbers[0],
            "Show",
            "The group to draw.",
            options=numbers,
            titles=lambda n: name_of(labels[n]),
            scope=run_id,
        ).draw(width=260)
        download_table("Download all forecasts", lambda: with_band(found.table, band), f"{log.name}-forecast")
    for note in found.notes:
        st.caption(in_page_words(note))
    table, data = found.of(labels[number]), log.datasets[number - 1]
    if not number and data.is_series:
        data = session_cached(("summed", log), lambda: summed_history(log))
    drawn_with_it = cautions(data, table)
    show_listed([*remarks(log)[1], *(one for one in found.warnings if one not in drawn_with_it)], top.warning)
    x = np.zeros((len(table), len(data.inputs)))
    if (time := data.time_input) is not None:
        x[:, time] = encode_values(data.inputs[time], table[data.inputs[time].name])
    setup = opened_group(log, number - 1).result.setup if number else None
    show_forecast_table(data, x, table, band, f"{run_id}/{number}", setup)
