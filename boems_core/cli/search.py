"""The commands that search: `fit`, `search`, `resume`, `backtest`, `update` and `compare`."""

from contextlib import closing
from dataclasses import replace
from typing import Annotated

import typer

from boems_core.api.keywords import FIT_SETTINGS
from boems_core.api.running import carry_out_backtest
from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS_TO_FIT
from boems_core.cli.options import (
    By,
    DataArgument,
    DataOrRun,
    Json,
    Out,
    RunArgument,
    Scheduler,
    WorkerCount,
    load_noting,
    print_notes,
    with_data_options,
    with_search_options,
)
from boems_core.cli.printing import print_backtest, print_search
from boems_core.cli.running import carry_out, carry_out_and_print, given_run, new_writer, read_noting, watch_reading
from boems_core.forecast.backtest import DEFAULT_ORIGINS, BacktestSettings, origins_of
from boems_core.reading.additions import read_additions
from boems_core.reading.grouping import open_groups
from boems_core.reading.options import ReadOptions
from boems_core.runs.comparing.comparison import DEFAULT_STRATEGIES, comparison_log, comparison_settings
from boems_core.runs.execution.workers import check_workers, open_workers
from boems_core.runs.groups.starting import groups_log, updated_groups_log, with_backtests
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog, as_search, search_log, updated_log
from boems_core.runs.storage.store import Store
from boems_core.runs.storage.writer import Recorder, RunWriter
from boems_core.runs.updating.inheriting import DEFAULT_FURTHER
from boems_core.search.result import fit_model
from boems_core.search.settings import SearchSettings

_BUDGET_HELP = f"Models to try, after refitting the leading ones. Default: {DEFAULT_FURTHER}."
_STRATEGIES_HELP = "With commas. Settings of one's own follow colons, as in boems,boems:inner-budget=200."


@with_data_options
@with_search_options(only=FIT_SETTINGS)
def fit(
    data: DataArgument,
    kernel: Annotated[str, typer.Option(metavar="TEXT", help='Such as "LIN*PER + SE".', show_default=False)],
    options: ReadOptions,
    settings: SearchSettings,
    as_json: Json = False,
) -> None:
    """Fit one kernel, and describe it."""
    print_search(fit_model(load_noting(data, options, MIN_ROWS_TO_FIT), kernel, settings), as_json)


@with_data_options
@with_search_options()
def search(
    data: DataArgument,
    options: ReadOptions,
    settings: SearchSettings,
    by: By = None,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Search for the kernel that best explains the data."""
    if scheduler and not by:
        raise InputError("--scheduler spreads the groups of --by over a cluster. Give both, or neither.")
    check_workers(workers, scheduler)
    carry_out_and_print(new_writer(_first_log(data, options, settings, by), out), workers, scheduler, as_json)


def _first_log(data: str, options: ReadOptions, settings: SearchSettings, by: list[str] | None) -> RunLog:
    if by:
        return groups_log(open_groups(data, options, by), settings, watch=watch_reading)
    return search_log(load_noting(data, options), settings)


def resume(
    run: RunArgument,
    budget: Annotated[int | None, typer.Option(metavar="N", help="The new total. Default: as it was.")] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Continue a search, groups, a comparison or a tuning run, as if it had never stopped."""

    def continued(log: RunLog) -> RunLog:
        print_notes(log.notes)
        return log.continued(budget=budget)

    check_workers(workers, scheduler)
    writer = RunWriter.reopen(Store().locate(run), continued)
    carry_out_and_print(writer, workers, scheduler, as_json)


@with_data_options
@with_search_options(but=("holdout",))
def backtest(
    source: DataOrRun,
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
    stored = given_run(source, by, out or options != ReadOptions() or settings != SearchSettings())
    log = stored or _first_log(source, options, settings, by)
    if isinstance(log, GroupsLog):
        if stored:
            writer = RunWriter.reopen(Store().locate(source), lambda kept: with_backtests(kept, wanted))
        else:
            writer = new_writer(with_backtests(log, wanted), out)
        carry_out_and_print(writer, workers, scheduler, as_json)
        return
    search = as_search(log)
    origins_of(search.dataset, search.fresh_settings, wanted)
    recorder = _reopened(source, search) if stored else new_writer(search, out)
    with closing(recorder), open_workers(workers, scheduler) as pool:
        search = search if stored else as_search(carry_out(recorder, pool))
        backtest = carry_out_backtest(recorder, wanted, pool)
    print_backtest(backtest, search.result, as_json)


def _reopened(run: str, log: SearchLog) -> Recorder:
    """A run that can't be written to is still tested."""
    try:
        return RunWriter.reopen(Store().locate(run), as_search)
    except InputError as error:
        print_notes([f"The backtest is not stored with the run. {error}"])
        return Recorder(log)


@with_data_options
@with_search_options(only=("events",))
def update(
    run: RunArgument,
    data: Annotated[str, typer.Argument(metavar="DATA", help="The new rows, or the whole longer file.")],
    options: ReadOptions,
    settings: SearchSettings,
    budget: Annotated[int | None, typer.Option(metavar="N", help=_BUDGET_HELP)] = None,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Add rows to a run, and say how its forecast did on them. The result is a new run; RUN stays as it is.

    DATA is read as the run's data was, unless options say otherwise.
    """
    check_workers(workers, scheduler)
    earlier = read_noting(run)
    log: RunLog
    if isinstance(earlier, GroupsLog):
        log = updated_groups_log(earlier, data, options, budget, settings.events, watch_reading)
    else:
        longer = read_additions(data, as_search(earlier).dataset, options)
        print_notes(longer.notes)
        log = updated_log(as_search(earlier), longer, budget, settings.events)
    carry_out_and_print(new_writer(replace(log, owner=LOCAL_OWNER), out), workers, scheduler, as_json)


@with_data_options
@with_search_options(but=("strategy", "seed"))
def compare(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Data files or samples.")],
    options: ReadOptions,
    settings: SearchSettings,
    strategies: Annotated[str, typer.Option(metavar="A,B", help=_STRATEGIES_HELP)] = ",".join(DEFAULT_STRATEGIES),
    seeds: Annotated[int, typer.Option(metavar="N", help="Searches of each strategy on each dataset.")] = 3,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Race strategies over datasets and seeds. Each search gets the --budget, or the --seconds."""
    check_workers(workers, scheduler)
    chosen = comparison_settings(strategies.split(","), settings, seeds, len(data))
    log = comparison_log([load_noting(source, options) for source in data], chosen)
    carry_out_and_print(new_writer(log, out), workers, scheduler, as_json)
