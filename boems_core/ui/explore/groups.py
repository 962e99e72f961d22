"""A file of several series: the question before a search, and the choice of the columns that name its groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import streamlit as st

from boems_core.base.limits import MIN_ROWS_IN_GROUP
from boems_core.reading.grouping import grouped
from boems_core.reading.options import ANSWERS
from boems_core.reading.selection import read_rows
from boems_core.runs.groups.starting import read_groups
from boems_core.ui.data_state import DataChoice
from boems_core.ui.state import Several, session_cached
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button


def _by(choice: DataChoice) -> Several:
    tip = "Each group gets a search of its own. Several columns may name a group."
    return Several("by", (), "Group by", tip, options=choice.group_columns)


def pick_groups(choice: DataChoice | None) -> tuple[str, ...]:
    if choice is None or not choice.group_columns:
        return ()
    with st.sidebar:
        return _by(choice).draw(placeholder="Not grouped")


def in_groups(choice: DataChoice, by: tuple[str, ...]) -> DataChoice:
    """The same file, grouped by these columns. Before a search the largest group stands for all."""

    def read() -> DataChoice:
        rows = grouped(choice.table, choice.options, by)
        labels, members = max(rows.members.items(), key=lambda group: len(group[1]))
        reading = read_rows(rows.selection, members, MIN_ROWS_IN_GROUP)
        name = f"{choice.dataset.name} ({', '.join(labels)}, one of {len(rows.members):,} groups)"
        reading = replace(reading, dataset=replace(reading.dataset, name=name))
        return replace(choice, reading=reading, groups=cache(lambda: read_groups(rows)))

    return session_cached(("groups", choice.table, choice.options, by), read)


def ask_about_series(choice: DataChoice, by: tuple[str, ...], begin: Callable[[tuple[str, ...]], None]) -> None:
    """Mixed together, a file's series would be fitted as one with enormous noise."""
    column = choice.reading.series_labels[0]
    values = choice.table.labels.get(column, [])

    def forecast_each() -> None:
        begin((*by, column))
        _by(choice).set((*by, column))

    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(f"This file holds a series for each **{literal(column)}**.", width="content")
        action_button("Forecast each", forecast_each, type="primary", help="One search for each, all in one run.")
        if choice.reading.question and not choice.options.every:
            st.button(ANSWERS["pool"][True], on_click=choice.pool.set, args=[True], help="Fit one curve to all rows.")
        if values:
            st.selectbox(
                "Or pick one",
                values,
                None,
                key="pick_series",
                on_change=lambda: choice.keep_only(column, st.session_state["pick_series"]),
                placeholder="Or pick one",
                label_visibility="collapsed",
                width=220,
            )
