"""The tab that tests the forecast: on held-out rows, and in a rolling backtest."""

from collections.abc import Mapping

import streamlit as st

from boems_core.execution.jobs import Job
from boems_core.forecast.backtest import origins_of, pooled, try_origin
from boems_core.forecast.holdout import Outcomes, holdout_outcomes, loses, verdict
from boems_core.limits import MAX_HORIZON
from boems_core.plots.backtest import backtest_figure
from boems_core.ui.explore.focus import Focus
from boems_core.ui.job_controls import follow_job
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime
from boems_core.ui.text import literal
from boems_core.ui.visitor import visitor_id
from boems_core.ui.widgets import action_button

_COLUMNS = {
    "rmse": st.column_config.NumberColumn("RMSE", format="%.4g", help="Root mean squared error."),
    "nlpd": st.column_config.NumberColumn("−log density", format="%.3f", help="For each row; lower is better."),
    "coverage": st.column_config.NumberColumn("in the 95% band", format="percent"),
}


def show_validation(focus: Focus) -> None:
    st.subheader("On held-out rows")
    if outcomes := holdout_outcomes(focus.result):
        _show_outcomes(outcomes)
    else:
        st.markdown("This search saw every row. Set **Hold out** in the sidebar and start again to test it.")
    if focus.whole.dataset.is_series:
        st.subheader("Rolling backtest")
        _backtest(focus)


def _show_outcomes(outcomes: Mapping[str, Outcomes]) -> None:
    (st.warning if loses(outcomes) else st.success)(literal(verdict(outcomes)))
    st.dataframe([{"method": name} | one.summary() for name, one in outcomes.items()], column_config=_COLUMNS)


def _backtest(focus: Focus) -> None:
    result, data = focus.whole, focus.whole.dataset

    def begin(horizon: int, count: int) -> None:
        origins = origins_of(result, horizon, count)
        name = f"Backtest of {data.name}"
        job = runtime().jobs.start(
            lambda workers: workers.map(try_origin, origins), name=name, owner=visitor_id(), total=count
        )
        st.session_state[focus.key("backtest")] = job.id

    def draw(job: Job) -> None:
        tested, column = job.records, data.inputs[data.time_input or 0]
        live_chart(backtest_figure(tested), key="backtest", view=job.id)
        _show_outcomes(pooled(tested))
        st.dataframe([{"origin": column.format_value(one.time), "best kernel": one.kernel} for one in tested])

    usual = min(max(data.season_steps, default=12), max(len(data) // 8, 1), MAX_HORIZON)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Origins", 1, 50, 4, width=140, help="Each gets a search that sees only its past.")
        horizon = st.number_input("Steps from each", 1, MAX_HORIZON, usual, width=160, help="How far each forecasts.")
        action_button("Run the backtest", lambda: begin(horizon, count), help="With this search's settings.")
    follow_job(focus.key("backtest"), "origins", draw)
