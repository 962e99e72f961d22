"""The What if tab: the Forecast tab's inputs, changed by hand."""

from dataclasses import replace
from functools import partial
from zlib import crc32

import numpy as np
import pandas as pd
import streamlit as st

from boems_core.base.arrays import Floats
from boems_core.data.dataset import Dataset
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.table import Request
from boems_core.forecast.what_if import WhatIf, change
from boems_core.plots.forecast import what_if_figure
from boems_core.reading.coordinates import encode_values
from boems_core.reading.plans import open_plan
from boems_core.runs.groups.standings import largest
from boems_core.runs.groups.what_ifs import Shifts, WhatIfs, comparing
from boems_core.runs.storage.groups import GroupsLog
from boems_core.ui.explore.focus import Focus
from boems_core.ui.explore.forecast import chosen_of_groups, chosen_request, for_each_group, group_to_draw
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import File, Number, session_cached
from boems_core.ui.text import literal, show_warnings
from boems_core.ui.widgets import download_table, show_table

_MOST_SHIFTS = 6
_OTHER_PLAN = File("versus", "Another plan", "The base's rows, with other inputs.", purpose="inputs")


def show_what_if(focus: Focus) -> None:
    """The tab for the one search in `focus`."""
    forecaster = Forecaster(focus.result)
    data, key = forecaster.dataset, (focus.log, len(focus.result.evaluations))
    if not (dims := [dim for dim in forecaster.inputs_used if dim != data.time_input]):
        st.markdown("The models use no input that a plan could change. Add one, such as a price, to **Inputs**.")
        return
    if (request := chosen_request(focus)) is None:
        st.markdown("Upload the rows to start from on the **Forecast** tab.")
        return
    base, is_guessed = session_cached(("base", key, request.ahead), partial(_base, request, forecaster))
    guessed = ", whose inputs were forecast and count as known here" * is_guessed
    st.caption(f"The base is the Forecast tab's rows{guessed}. Add to an input in every row, or edit single cells.")
    added = dict(_shifts(data, dims))
    plan = base + [added.get(column.name, 0.0) for column in data.inputs]
    left, right = st.columns([2, 3])
    with left:
        plan = _edited(data, plan, dims, focus.key(f"edits_{crc32(base.tobytes())}"))
    if (plan == base).all():
        right.info("The plan is still the same as the base.")
        return
    found = session_cached(
        ("what if", key, request, plan.tobytes()), lambda: change(forecaster, plan, base).told(data, request.band)
    )
    with right:
        _draw(data, found, f"{focus.view.id}/{request.band.total}")
    _show_rows(found, focus.name)


def show_group_what_ifs(log: GroupsLog, run_id: str) -> None:
    """The tab for all groups of the run `log`, whose id is `run_id`."""
    data, by = largest(log.datasets), log.settings.by
    if not (dims := [dim for dim in range(len(data.inputs)) if dim != data.time_input]):
        st.markdown("The groups have no input that a plan could change. Add one, such as a price, to **Inputs**.")
        return
    if (base := chosen_of_groups(log)) is None:
        st.markdown("Upload the rows to start from on the **Forecast** tab.")
        return
    st.caption(
        "The base is the Forecast tab's rows. Inputs that were forecast count as known here. Add to an input in every "
        "row, or upload another plan for the same rows. To edit single cells, open a group."
    )
    shifts, upload, plan = _shifts(data, dims), _OTHER_PLAN.draw(), base
    if upload:
        plan = replace(
            base, ahead=session_cached(("plan", upload, data, by), lambda: open_plan(upload, by=by, run=data))
        )
    elif not shifts:
        st.info("The plan is still the same as the base.")
        return

    def draw(found: WhatIfs | None) -> None:
        if found:
            number, labels = group_to_draw(log, run_id, found.each)
            own = log.datasets[number - 1] if number else found.summed
            _draw(own, found.each[labels], f"{run_id}/{number}/{base.band.total}")
            _show_rows(found.joined, log.name)

    chosen = {"Band": base.band, _OTHER_PLAN.label: upload, "Added": ", ".join(f"{a} {b:+}" for a, b in shifts)}
    work = partial(comparing, log, plan, base, shifts=shifts)
    for_each_group(log, run_id, base, ("Comparisons", "Compare in each group"), chosen, work, draw)


def _shifts(data: Dataset, dims: list[int]) -> Shifts:
    """A control for each of these inputs that is a quantity."""
    names = [column.name for column in data.inputs]
    quantities = [dim for dim in dims if len(np.unique(data.x[:, dim])) > 2 and not data.inputs[dim].levels]
    tip, found = "Added to this input in every row of the plan.", []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for dim in quantities[:_MOST_SHIFTS]:
            shift = Number(f"add{dim}", 0.0, f"Add to {literal(names[dim])}", tip, scope=data.fingerprint)
            found.append((names[dim], shift.draw(width=180, step=1.0, format="%.10g")))
    return tuple((name, size) for name, size in found if size)


def _draw(data: Dataset, found: WhatIf, view: str) -> None:
    st.success(literal(found.sentence))
    live_chart(what_if_figure(data, found), key="what_if", height=260, view=view)


def _show_rows(found: WhatIf, name: str) -> None:
    show_warnings(found.warnings)
    names = [one + " (input)" * (one in found.values) for one in found.inputs]
    show_table(found.table.set_axis([*names, *found.values], axis=1), digits=5, height=250)
    download_table("Download the comparison", lambda: found.table, f"{name}-what-if")


def _base(request: Request, forecaster: Forecaster) -> tuple[Floats, bool]:
    rows, futures = request.rows_ahead(forecaster)
    return rows.x, futures is not None


def _edited(data: Dataset, plan: Floats, dims: list[int], key: str) -> Floats:
    """The edits are kept apart from the editor, which forgets them whenever its tab is closed."""
    edits, plan = st.session_state.setdefault(key, {}), plan.copy()
    for cell, value in edits.items():
        plan[cell] = value
    editor = f"{key}_{crc32(plan.tobytes())}"
    places = {data.inputs[dim].name: dim for dim in dims}

    def keep() -> None:
        for row, cells in st.session_state[editor]["edited_rows"].items():
            for name, value in cells.items():
                if value is not None:
                    edits[int(row), places[name]] = encode_values(data.inputs[places[name]], pd.Series([value]))[0]

    shown = data.inputs_frame(plan).iloc[:, [data.time_input] * data.is_series + dims]
    choices = {one.name: st.column_config.SelectboxColumn(options=one.levels) for one in data.inputs if one.levels}
    fixed = [name for name in shown if name not in places]
    st.data_editor(
        shown, key=editor, on_change=keep, hide_index=True, disabled=fixed, column_config=choices, height=300
    )
    st.button(
        "Undo the edited cells", on_click=edits.clear, disabled=not edits, help="What is added to all rows stays."
    )
    return plan
