"""The Compare page: strategies race on datasets, over seeds."""

import streamlit as st

from boems_core.base.numerals import numeral
from boems_core.plots.race import race_figure
from boems_core.runs.comparing.comparison import comparison_log
from boems_core.runs.runtime import RunView
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.compare.results import show_habits, show_results, show_winners, standings_of
from boems_core.ui.compare.settings import Picked, as_compared, from_run, pick
from boems_core.ui.current_run import current, start
from boems_core.ui.job_controls import follow_run, run_controls, show_progress
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime
from boems_core.ui.sections import lazy_tabs
from boems_core.ui.state import Number, OneOf, forget_choices, say_if_outdated
from boems_core.ui.text import in_page_words, literal
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import action_button

_AXES = ("evaluations", "seconds")
_UNREADABLE = "A file in the sidebar can't be read. Mend it, or take it out of use."


def show_compare() -> None:
    view = current("comparison")
    picked = pick(view)
    if view is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            _start_button(picked)
            st.markdown("Race the strategies. Each curve is the median over seeds of the highest score so far.")
        st.markdown(literal(f"On: {', '.join(dataset.name for dataset in picked.datasets) or 'no data yet'}."))
        for name in picked.values["strategies"]:
            st.markdown(f"**{literal(name)}**: {literal(STRATEGIES[name].summary)}.")
        return
    with st.container():
        cure = "Press **Start** for a new race." if picked.is_readable else _UNREADABLE
        cure = "The race below goes on as it began." if view.status.active else cure
        say_if_outdated(*as_compared(view, picked), cure)
    follow_run(view, lambda latest: _show_race(latest, picked))
    if not view.status.active and (standings := standings_of(view.log)).judged:
        sections = {
            "Results": lambda: show_results(view),
            "Winners": lambda: show_winners(view),
            "How they searched": lambda: show_habits(standings),
        }
        lazy_tabs("compare_tab", sections)


def _start_button(picked: Picked) -> None:
    def begin() -> None:
        start(comparison_log(picked.datasets, picked.settings, visitor_id()))
        if view := current("comparison"):  # a file that is taken out of use must not come back by way of the run
            from_run(view.id).set(tuple(range(len(picked.datasets) - picked.held, len(picked.datasets))))

    tip = None if picked.is_readable else _UNREADABLE
    icon = ":material/play_arrow:"
    action_button("Start", begin, type="primary", icon=icon, help=tip, disabled=not picked.is_readable)


def _show_race(view: RunView, picked: Picked) -> None:
    standings = standings_of(view.log)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not view.status.active:
            _start_button(picked)
        if standings.is_timed and view.status.state == "done" and view.log.owner == visitor_id():
            _offer_more_time(view)
        else:
            run_controls(view)
        tip = "What the curves are drawn against."
        against = OneOf("against", _AXES[standings.is_timed], "Against", tip, options=_AXES, style="segmented_control")
        axis = against.draw(label_visibility="collapsed")
    with st.container():
        for note in () if view.status.active else standings.notes:
            st.warning(in_page_words(note))
    columns = st.columns(min(len(view.log.datasets), 2))
    for place, name in enumerate(standings.dataset_names):
        with columns[place % len(columns)]:
            st.markdown(f"**{literal(name)}**")
            figure = race_figure(standings, place, axis == "seconds")
            live_chart(figure, key=f"race_{place}", height=290, view=f"{view.id}/{axis}")
    explained = (
        "Each curve is the median of the highest score so far (higher is better), with the middle half of the seeds."
    )
    st.caption(literal(f"{standings.headline} {explained}"))


def _offer_more_time(view: RunView) -> None:
    def go_on() -> None:
        runtime().continue_run(view.id, visitor_id(), seconds=seconds)
        forget_choices("budget", "seconds")  # the sidebar then shows the run's own

    spent = view.log.settings.seconds
    with st.popover("Continue", icon=":material/resume:", help="Go on for longer."):
        tip = f"The new total for each search, which has had {numeral(spent)}."
        seconds = Number("go_on", min(2 * spent, 1e7), "Seconds in all", tip, low=spent, high=1e7, scope=view.id).draw()
        action_button("Go on", go_on)
    show_progress(view.status, view.log.unit, is_timed=True)
