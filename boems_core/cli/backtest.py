"""`boems backtest`: how good the forecast would have been, for one series or for groups."""

from contextlib import closing
from typing import Annotated

import typer

from boems_core.api.running import carry_out_backtest
from boems_core.base.errors import InputError
from boems_core.cli.options import (
    By,
    Json,
    Out,
    Scheduler,
    WorkerCount,
    check_nothing_given,
    load_noting,
    print_notes,
    with_data_options,
    with_search_options,
)
from boems_core.cli.printing import print_backtest
from boems_core.cli.running import carry_out, carry_out_and_print, new_writer, read_noting, watch_reading
from boems_core.forecast.backtest import DEFAULT_ORIGINS, BacktestSettings, origins_of
from boems_core.reading.grouping import open_groups
from boems_core.reading.options import ReadOptions
from boems_core.runs.execution.workers import check_workers, open_workers
from boems_core.runs.groups.starting import groups_log, with_backtests
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog, as_search, search_log
from boems_core.runs.storage.store import Store, is_run
from boems_core.runs.storage.writer import Recorder, RunWriter
from boems_core.search.settings import SearchSettings


@with_data_options
@with_search_options(but=("holdout",))
def backtest(
    source: Annotated[str, typer.Argument(metavar="DATA|RUN", help="Data to search first, or a run.")],
    options: ReadOptions,
    settings: SearchSettings,
    horizon: Annotated[int, typer.Option(metavar="H", help="How far each origin forecasts.", show_default=False)],
    origins: Annotated[int, typer.Option(metavar="N", help="Each gets a search of its own.")] = DEFAULT_ORIGINS,
    by: By = None,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Search again at earlier times, and compare each forecast with what came. The result is stored with the run."""
    wanted = BacktestSettings(horizon, origins)
    check_workers(workers, scheduler)
    log = read_noting(source) if is_run(source) else None
    if log:
        check_nothing_given(log, by, out or options != ReadOptions() or settings != SearchSettings())
    if isinstance(log, GroupsLog):
        writer = RunWriter.reopen(Store().locate(source), lambda stored: with_backtests(stored, wanted))
    elif by:
        groups = groups_log(open_groups(source, options, by), settings, watch=watch_reading)
        writer = new_writer(with_backtests(groups, wanted), out)
    else:
        search = as_search(log) if log else search_log(load_noting(source, options), settings)
        origins_of(search.dataset, search.fresh_settings, wanted)
        recorder = _reopened(source, search) if log else new_writer(search, out)
        with closing(recorder), open_workers(workers, scheduler) as pool:
            search = search if log else as_search(carry_out(recorder, pool))
            backtest = carry_out_backtest(recorder, wanted, pool)
        print_backtest(backtest, search.result, as_json)
        return
    carry_out_and_print(writer, workers, scheduler, as_json)


def _reopened(run: str, log: SearchLog) -> Recorder:
    """A run that can't be written to is still tested."""
    try:
        return RunWriter.reopen(Store().locate(run), as_search)
    except InputError as error:
        print_notes([f"The backtest is not stored with the run. {error}"])
        return Recorder(log)
