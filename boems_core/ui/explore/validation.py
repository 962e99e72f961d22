"""The tab that tests the forecast: on held-out rows, and in a rolling backtest."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import (
    Backtest,
    BacktestSettings,
    backtesting,
    in_plain_words,
    origins_of,
    pooled,
    usual_backtest,
)
from boems_core.forecast.error_tables import horizons_table, origins_table, outcomes_table, tested_rows
from boems_core.forecast.holdout import Outcomes, holdout_outcomes, loses, verdict
from boems_core.plots.forecast import backtest_figure, tested_figure
from boems_core.runs.execution.workers import Workers
from boems_core.runs.storage.searches import with_backtest
from boems_core.ui.explore.focus import Focus
from boems_core.ui.job_controls import Background
from boems_core.ui.live_chart import live_chart
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import Choice, Number, declared, labelled, say_if_outdated, session_cached
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button, download_table, show_table

BACKTEST_CURE = "Press **Run the backtest** on the Test tab."


def show_validation(focus: Focus) -> None:
    """The tab for the one search in `focus`."""
    st.subheader("On held-out rows")
    if outcomes := _held_out_outcomes(focus):
        _show_outcomes(outcomes)
        download_holdout(focus)
    else:
        st.markdown("This search saw every row. Set **Hold out** in the sidebar and start again to test it.")
    if focus.whole.dataset.is_series:
        st.subheader("Rolling backtest")
        _show_backtest(focus)


def _held_out_outcomes(focus: Focus) -> dict[str, Outcomes]:
    result = focus.result
    return session_cached(("holdout", focus.view.log, len(result.evaluations)), lambda: holdout_outcomes(result))


def download_holdout(focus: Focus) -> None:
    """A button for the errors on held-out rows, if there are any."""
    if outcomes := _held_out_outcomes(focus):
        download_table("Hold-out errors", lambda: outcomes_table(outcomes), f"{focus.name}-holdout")


def backtest_choices(data: Dataset, steps: Number | None, made_with: BacktestSettings | None) -> list[Choice[Any]]:
    """The horizon and the origins. Until they are chosen they follow the page's `steps`, or the run's own backtest."""
    usual, known = made_with or usual_backtest(data), declarations(BacktestSettings)
    horizon = steps.value if steps and (steps.is_chosen or not made_with) else usual.horizon
    return [
        declared("reach", known["horizon"], default=horizon, scope=data.fingerprint),
        declared("origins", known["origins"], default=usual.origins),
    ]


def _choices(focus: Focus) -> list[Choice[Any]]:
    return backtest_choices(
        focus.whole.dataset, focus.steps, stored.settings if (stored := focus.log.backtest) else None
    )


def _wanted(focus: Focus) -> BacktestSettings:
    return BacktestSettings(*(one.value for one in _choices(focus)))


def _background(focus: Focus) -> Background:
    return Background("backtest", labelled(_wanted(focus)), focus.view.id)


def latest_backtest(focus: Focus) -> Backtest | None:
    """The stored one, unless a visitor who can't change the run has made another. It says if it is out of date."""
    job = _background(focus).job if focus.whole.dataset.is_series else None
    backtest: Backtest | None = job.records[-1] if job and job.records else focus.log.backtest
    if backtest and not focus.is_group:
        say_if_outdated(labelled(backtest.settings), labelled(_wanted(focus)), BACKTEST_CURE)
    return backtest


def download_backtest(focus: Focus, backtest: Backtest) -> None:
    """Buttons for the `backtest`'s tables."""
    tested, data, name = backtest.tested, focus.whole.dataset, focus.view.log.name
    download_table("Backtest errors", lambda: outcomes_table(pooled(tested)), f"{name}-backtest")
    download_table("Backtest by horizon", lambda: horizons_table(tested), f"{name}-backtest-horizons")
    download_table("Backtest rows", lambda: tested_rows(tested, data), f"{name}-backtest-rows")
    download_table("Backtest by origin", lambda: origins_table(tested, data), f"{name}-backtest-origins")


def _show_outcomes(outcomes: Mapping[str, Outcomes]) -> None:
    (st.warning if loses(outcomes) else st.success)(literal(verdict(outcomes)))
    show_table(outcomes_table(outcomes))


def _show_backtest(focus: Focus) -> None:
    background = _background(focus)
    if focus.is_group:
        st.caption("Backtests are run for all groups at once, on their own Test tab.")
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for choice in reversed(_choices(focus)):
                choice.draw(width=160)
            tip = "With this search's settings, and its whole budget. The result is kept with the run."
            action_button("Run the backtest", lambda: _begin(focus), help=tip)
    if background.job:
        background.follow("origin", lambda job: _draw(focus, job.records[-1]), BACKTEST_CURE)
    elif backtest := latest_backtest(focus):
        _draw(focus, backtest)


def _begin(focus: Focus) -> None:
    log, wanted, run_id, visitor = focus.log, _wanted(focus), focus.view.id, visitor_id()
    origins_of(log.dataset, log.fresh_settings, wanted)
    known = log.backtest if log.backtest and not log.backtest.is_complete else None

    def work(workers: Workers) -> Iterator[Backtest]:
        if known and (known.settings, known.budget) == (wanted, log.fresh_settings.evaluations):
            yield from [known] * len(known.tested)
        for backtest in backtesting(log.dataset, log.fresh_settings, wanted, known, workers.map):
            if log.owner == visitor:
                runtime().amend_run(run_id, visitor, partial(with_backtest, backtest=backtest))
            yield backtest

    _background(focus).start(work, f"Backtest of {log.dataset.name}", wanted.origins)


def _draw(focus: Focus, backtest: Backtest) -> None:
    tested = backtest.tested
    live_chart(backtest_figure(horizons_table(tested)), key="backtest", view=f"{focus.view.id}/{backtest.settings}")
    st.caption(backtest.method)
    _show_outcomes(pooled(tested))
    st.markdown(literal(in_plain_words(tested, data := focus.whole.dataset)))
    if len(rows := tested_rows(tested, data)):
        live_chart(tested_figure(rows, data.target), key="tested", view=f"{focus.view.id}/{backtest.settings}")
    show_table(horizons_table(tested), height=220)
    show_table(origins_table(tested, focus.whole.dataset))
    with st.container(horizontal=True):
        download_backtest(focus, backtest)
