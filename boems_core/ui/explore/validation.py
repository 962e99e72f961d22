"""The tab that tests the forecast: on held-out rows, and in a rolling backtest."""

from collections.abc import Mapping

import streamlit as st

from boems_core.execution.jobs import Job
from boems_core.forecast.backtest import origins_of, pooled, try_origin
from boems_core.forecast.holdout import Outcomes, holdout_outcomes, loses, verdict
from boems_core.limits import MAX_HORIZON
from boems_core.plots.backtest import backtest_figure, origins_table, outcomes_table
from boems_core.ui.downloads import download_table
from boems_core.ui.explore.focus import Focus
from boems_core.ui.job_controls import Background
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import Number, session_cached
from boems_core.ui.tables import show_table
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button

_ORIGINS = Number("origins", 4, "Origins", "Each gets a search that sees only its past.", low=1, high=50)
BACKTEST_CURE = "Press **Run the backtest** on the Test tab."


def show_validation(focus: Focus) -> None:
    st.subheader("On held-out rows")
    if outcomes := held_out_outcomes(focus):
        _show_outcomes(outcomes)
        download_holdout(focus)
    else:
        st.markdown("This search saw every row. Set **Hold out** in the sidebar and start again to test it.")
    if focus.whole.dataset.is_series:
        st.subheader("Rolling backtest")
        _show_backtest(focus)


def held_out_outcomes(focus: Focus) -> dict[str, Outcomes]:
    result = focus.result
    return session_cached(("holdout", focus.view.log, len(result.evaluations)), lambda: holdout_outcomes(result))


def download_holdout(focus: Focus) -> None:
    if outcomes := held_out_outcomes(focus):
        download_table("Hold-out errors", lambda: outcomes_table(outcomes), f"{focus.name}-holdout")


def backtest_of(focus: Focus) -> Background:
    return Background("backtest", {one.label: one.value for one in (_ORIGINS, _steps(focus))}, focus.view.id)


def download_backtest(focus: Focus, job: Job) -> None:
    tested, data, name = job.records, focus.whole.dataset, focus.view.log.name
    download_table("Backtest errors", lambda: outcomes_table(pooled(tested)), f"{name}-backtest")
    download_table("Backtest by origin", lambda: origins_table(tested, data), f"{name}-backtest-origins")


def _steps(focus: Focus) -> Number:
    data = focus.whole.dataset
    usual = min(max(data.season_steps, default=12), max(len(data) // 8, 1), MAX_HORIZON)
    tip = "How far each origin forecasts."
    return Number("reach", usual, "Steps from each", tip, low=1, high=MAX_HORIZON, scope=data.fingerprint)


def _show_outcomes(outcomes: Mapping[str, Outcomes]) -> None:
    (st.warning if loses(outcomes) else st.success)(literal(verdict(outcomes)))
    show_table(outcomes_table(outcomes))


def _show_backtest(focus: Focus) -> None:
    result, data = focus.whole, focus.whole.dataset

    def begin() -> None:
        origins = origins_of(result, horizon, count)
        backtest_of(focus).start(lambda workers: workers.map(try_origin, origins), f"Backtest of {data.name}", count)

    def draw(job: Job) -> None:
        tested = job.records
        live_chart(backtest_figure(tested), key="backtest", view=job.id)
        _show_outcomes(pooled(tested))
        show_table(origins_table(tested, data))
        with st.container(horizontal=True):
            download_backtest(focus, job)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        count, horizon = _ORIGINS.draw(width=140), _steps(focus).draw(width=160)
        action_button("Run the backtest", begin, help="With this search's settings, and its whole budget.")
    backtest_of(focus).follow("origins", draw, BACKTEST_CURE)
