"""The tabs that explain the chosen model and check it."""

import streamlit as st

from boems_core.base.wording import counted
from boems_core.explain.components import decompose
from boems_core.explain.effects import importances
from boems_core.explain.intervals import ON_INTERVALS, estimates_table, spoken_estimates
from boems_core.explain.residuals import Residuals
from boems_core.explain.rivals import rival_structures
from boems_core.explain.sentences import describe, how_they_add_up
from boems_core.explain.warnings import set_aside_table
from boems_core.plots import explanation
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.doubts import offer_search
from boems_core.ui.explore.focus import Focus
from boems_core.ui.live_chart import live_chart
from boems_core.ui.tables import show_table
from boems_core.ui.text import literal


def show_components(focus: Focus) -> None:
    model, view = focus.model, focus.key(str(focus.index))
    parts, kept = decompose(model).components, focus.whole.setup.split.kept
    for rival in rival_structures(focus.result) if focus.index == focus.result.best_evaluation.index else []:
        st.info(literal(rival))
    for place, sentence in enumerate(describe(model)):
        st.markdown(literal(sentence))
        if place < len(parts) and (figure := explanation.component_figure(parts[place], focus.horizon, kept)):
            live_chart(figure, key=f"component_{place}", height=figure.layout.height or 160, view=view)
    st.caption(how_they_add_up(model))
    st.subheader("How sure")
    estimates = spoken_estimates(model)
    st.dataframe(estimates, hide_index=True, width=860, height="content" if len(estimates) <= 20 else 700)
    st.caption(ON_INTERVALS)
    name = f"{focus.name}-intervals-{focus.index + 1}"
    download_table("Download the intervals", lambda: estimates_table(model).reset_index(names="name"), name)
    if model.dataset.is_series or not (shares := importances(model)):
        return
    st.subheader("Which inputs matter")
    if idle := [column.name for dim, column in enumerate(model.dataset.inputs) if dim not in shares]:
        st.markdown(f"The model does not use {literal(', '.join(idle))}.")
    live_chart(explanation.input_importance_figure(model), key="importance", height=70 + 24 * len(shares), view=view)
    st.caption("The average fit as one input moves and the others stay as they are, with its 95% band.")
    columns = st.columns(3)
    for place, dim in enumerate(list(shares)[: explanation.MOST_EFFECTS]):
        with columns[place % 3]:
            live_chart(explanation.effect_figure(model, dim), key=f"effect_{place}", height=210, view=view)


def show_checks(focus: Focus) -> None:
    residuals = Residuals(focus.model)
    if residuals.findings:
        st.markdown("What these checks find is among the warnings above the tabs.")
    else:
        st.success("The checks find no structure left in the errors.")
    columns = st.columns(2)
    for place, (title, figure) in enumerate(explanation.residual_figures(residuals).items()):
        with columns[place % 2]:
            st.markdown(f"**{title}**")
            live_chart(figure, key=f"check_{place}", height=220, view=focus.key(str(focus.index)))
    if len(rows := focus.model.rows[residuals.unlikely]):
        result = focus.whole
        st.markdown(f"**{counted(len(rows), 'very unlikely row')}**, ringed in the plots")
        st.dataframe(focus.model.dataset.take(rows).to_frame(), hide_index=True)
        fitted = result.setup.split.training_rows[~result.setup.aside]
        offer_search("Search again without them", focus, left_out=(*result.settings.left_out, *fitted[rows]))
    if len(aside := set_aside_table(focus.whole)):
        st.markdown(f"**{counted(len(aside), 'row')} set aside**, to which no model was fitted")
        show_table(aside, as_given=aside.columns[:-2])
        with st.container(horizontal=True):
            download_table("Rows set aside", lambda: aside, f"{focus.view.log.name}-set-aside")
            if focus.whole.setup.screening.asides:
                offer_search("Search again and keep the outliers", focus, outliers="keep")
