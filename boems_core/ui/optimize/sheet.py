"""The next experiments: a sheet comes in, its ranges are confirmed, and it goes out with further rows."""

from dataclasses import replace
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.lab.bayesopt.methods import MAX_BATCH
from boems_core.lab.bayesopt.sheet import Factor, Levels, Sheet, open_sheet
from boems_core.lab.bayesopt.space import Dimension
from boems_core.lab.bayesopt.suggesting import suggestions_for
from boems_core.lab.bayesopt.trials import DIRECTIONS
from boems_core.reading.layout.table import Table
from boems_core.reading.options import AmbiguousError, ReadOptions
from boems_core.ui.state import File, Flag, Number, OneOf, Several, declared, session_cached
from boems_core.ui.text import in_page_words, literal, show_listed
from boems_core.ui.widgets import download_table, show_table

_FILE = File("experiments", "Sheet", "A row for each experiment: its inputs, and its result.", purpose="experiments")
_GOAL = OneOf("best", "maximize", "Goal", "Seek the lowest or the highest.", options=list(DIRECTIONS), style="radio")
_COUNT = Number("count", 4, "Rows to suggest", "How many you can run in the next round.", low=1, high=MAX_BATCH)


def show_next_experiments() -> None:
    """Draws the tab and its sidebar. A choice belongs to its column's name, so it holds when the sheet comes back."""
    with st.sidebar:
        st.subheader("1. Past experiments")
        upload = _FILE.draw()
    if upload is None:
        st.markdown(
            "Upload a sheet of past experiments in the sidebar, with a column for each input and one for the result. "
            "You get the rows to try next. Download them, fill in their results, and upload the sheet again."
        )
        return
    table = session_cached(("experiments", upload), lambda: open_sheet(upload, ReadOptions()))
    with st.sidebar:
        if len(table.sheets) > 1:
            page = OneOf("sheet", table.sheet, "Sheet", "Of the workbook.", options=table.sheets, private=True).draw()
            table = open_sheet(upload, ReadOptions(sheet=page))
        sheet, options = _pick_columns(table)
        st.subheader("2. Goal")
        direction, count = _GOAL.draw(horizontal=True), _COUNT.draw()
        st.subheader("3. What may be tried")
        ranges = {name: _pick_range(name, usual) for name, usual in sheet.space({}).items()}
    with st.spinner("Fitting a model to the results"):
        key = ("suggestions", upload, table.sheet, options, direction, count, repr(ranges))
        found = session_cached(key, lambda: suggestions_for(sheet, direction, count, ranges, 0))
    show_listed(found.warnings, st.warning)
    rows = found.rows.drop(columns=sheet.results.name)
    show_table(rows.iloc[:, :-1].rename(lambda row: row + 1).reset_index(names=" "), as_given=list(rows))
    st.caption(literal(f"The expected {sheet.results.name}, and its 95% band from lower to upper, noise included."))
    st.markdown("\n".join(f"{number}. {literal(reason)}" for number, reason in enumerate(rows.iloc[:, -1], 1)))
    with st.container(horizontal=True):
        download_table("The sheet with these rows", lambda: found.sheet, table.name)
        download_table("These rows alone", lambda: found.rows, "suggestions")
    st.caption("  \n".join(["Fill in the results, and upload the sheet again.", *map(in_page_words, found.notes)]))


def _pick_columns(table: Table) -> tuple[Sheet, ReadOptions]:
    """The controls stay in reach when the guess, or the choice, can't be read."""
    own: dict[str, Any] = {"options": table.columns, "private": True}
    y = OneOf("result", None, "Target", "The result. Blank is under way, and 'failed' gave none.", **own)
    x = Several("inputs", (), "Inputs", "What you set for each experiment.", **own)
    mark = declared("decimal", declarations(ReadOptions)["decimal"])
    options, is_asked = ReadOptions(x=x.value, y=y.value, decimal=mark.value), mark.is_chosen
    try:
        sheet = Sheet.of(table, options)
        y, x = replace(y, default=sheet.results.name), replace(x, default=tuple(sheet.inputs))
    except AmbiguousError:
        is_asked = True
        raise
    finally:
        for choice in (y, x, *[mark] * is_asked):
            choice.draw()
    return sheet, options


def _pick_range(name: str, usual: Dimension) -> Any:
    own: dict[str, Any] = {"scope": name, "private": True}
    if isinstance(usual, Levels):
        tip = "Remove those that are not to be tried, or type new ones."
        return list(
            Several("labels", usual.options, literal(name), tip, options=usual.options, free=True, **own).draw()
        )
    assert isinstance(usual, Factor)
    left, middle, right = st.columns((3, 3, 2.4), vertical_alignment="bottom", gap="xsmall")
    low = Number("low", float(usual.low), literal(name), "The lowest value to try.", **own).draw(left)
    high = Number("high", float(usual.high), "to", "The highest value to try.", **own).draw(middle)
    is_whole = Flag("whole", usual.integer, "whole", style="checkbox", **own).draw(right)
    return (low, high, *["int"] * is_whole)
