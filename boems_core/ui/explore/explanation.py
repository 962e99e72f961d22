"""What explains the chosen model, what puts it in doubt, and the searches that would mend that."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.base.wording import counted
from boems_core.data.ranges import range_text
from boems_core.explain.effects import effects_of
from boems_core.explain.intervals import ON_INTERVALS, estimates_table, spoken_estimates
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import how_they_add_up
from boems_core.explain.warnings import set_aside_table, suspected_country, warnings_of
from boems_core.plots import explanation
from boems_core.runs.groups.starting import with_one_anew
from boems_core.ui.current_run import start, start_search
from boems_core.ui.explore.focus import Focus, opened_group
from boems_core.ui.explore.settings import choice_for
from boems_core.ui.live_chart import chart_grid, live_chart
from boems_core.ui.runtime import visitor_id
from boems_core.ui.state import forget_choices, session_cached
from boems_core.ui.text import guarded, literal, show_warnings
from boems_core.ui.widgets import download_table, show_table

_AGAIN = "A new search with this one's other settings. This one stays on the Runs page."


def show_components(focus: Focus) -> None:
    """The tab that tells the model in `focus` part by part, with its intervals."""
    model, view = focus.model, focus.key(str(focus.index))
    kept = focus.whole.setup.split.kept
    for rival in rival_structures(focus.result) if focus.index == focus.result.best_evaluation.index else []:
        st.info(literal(rival))
    if effects := effects_of(model):
        used = {effect.dim for effect in effects} | {model.dataset.time_input}
        st.subheader("Which inputs matter")
        if idle := [column.name for dim, column in enumerate(model.dataset.inputs) if dim not in used]:
            st.markdown(f"The model does not use {literal(', '.join(idle))}.")
        chart = explanation.input_importance_figure(model)
        live_chart(chart, key="importance", height=chart.layout.height, view=view)
    for place, (sentence, figure) in enumerate(explanation.told_figures(model, focus.horizon, kept)):
        st.markdown(literal(sentence))
        if figure:
            live_chart(figure, key=f"component_{place}", height=figure.layout.height or 160, view=view)
    st.caption(how_they_add_up(model))
    st.subheader("How sure")
    estimates = spoken_estimates(model)
    st.dataframe(estimates, hide_index=True, width=860, height="content" if len(estimates) <= 20 else 700)
    st.caption(ON_INTERVALS)
    name = f"{focus.name}-intervals-{focus.index + 1}"
    download_table("Download the intervals", lambda: estimates_table(model).reset_index(names="name"), name)


def show_checks(focus: Focus) -> None:
    """The tab with the errors of the model in `focus`, and the rows that were set aside."""
    residuals = Residuals(focus.model)
    if residuals.findings:
        st.markdown("What these checks find is among the warnings above the tabs.")
    else:
        st.success("The checks find no structure left in the errors.")
    chart_grid("check", explanation.residual_figures(residuals).items(), 2, 220, focus.key(str(focus.index)))
    if len(rows := focus.model.rows[residuals.unlikely]):
        result = focus.whole
        st.markdown(f"**{counted(len(rows), 'very unlikely row')}**, ringed in the plots")
        st.dataframe(focus.model.dataset.take(rows).to_frame(), hide_index=True)
        fitted = result.setup.split.training_rows[~result.setup.aside]
        offer_search("Search again without them", focus, left_out=(*result.settings.left_out, *fitted[rows]))
    if len(aside := set_aside_table(focus.whole)):
        st.markdown(f"**{counted(len(aside), 'row')} set aside** by the best model")
        show_table(aside, as_given=aside.columns[:-2])
        with st.container(horizontal=True):
            download_table("Rows set aside", lambda: aside, f"{focus.view.log.name}-set-aside")
            if focus.whole.best.outliers.any():
                offer_search("Search again and keep the outliers", focus, outliers="keep")


def doubts(focus: Focus) -> list[str]:
    """Besides those about the data, which stand above every run."""
    result = focus.result
    found = session_cached(("doubts", focus.view.log, focus.index), lambda: warnings_of(result, focus.model))
    return [warning for warning in found if warning not in result.dataset.warnings]


def show_doubts(focus: Focus) -> None:
    """The `doubts`, with a button for any search that would mend one."""
    show_warnings(doubts(focus))
    if country := session_cached(("country", focus.view.log), lambda: suspected_country(focus.whole)):
        offer_search(f"Search again with the holidays of {country}", focus, holidays=country)


def offer_search(label: str, focus: Focus, **changes: Any) -> None:
    """Among groups, a setting changes for all of them, and rows that are left out for the open one alone."""
    groups, is_of_all = focus.groups, "left_out" not in changes

    def begin() -> None:
        settings = replace(groups.settings.search if groups and is_of_all else focus.log.fresh_settings, **changes)
        if groups and not is_of_all:
            view = start(with_one_anew(groups, focus.place, settings, visitor_id()))
        else:
            view = start_search(groups or focus.whole.dataset, settings)
        if groups:
            opened_group(view).set(focus.place + 1)
        forget_choices(*changes)  # the sidebar then shows the run's own

    st.button(label + ", for all groups" * bool(groups and is_of_all), help=_AGAIN, on_click=guarded(begin))


def leave_out(focus: Focus, ends: list[Any]) -> None:
    """Adds a range that was dragged on the time axis to the sidebar's."""
    choice = choice_for("exclude", focus.whole.settings)
    if text := range_text(focus.whole.dataset, *ends):
        choice.set((*choice.value, text))
