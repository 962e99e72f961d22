"""`boems forecast`: from data, from a finished run, or for each group of a long file."""

import sys
from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from boems_core.api.display import tracked
from boems_core.api.running import workers_for
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_HORIZON
from boems_core.cli.options import (
    BandLevels,
    By,
    DataOrRun,
    Scheduler,
    WorkerCount,
    levels_in,
    load_noting,
    print_notes,
    warn,
    with_data_options,
    with_search_options,
)
from boems_core.cli.printing import print_remarks, print_worst_groups
from boems_core.cli.running import carry_out, given_run, new_writer, watch_reading, write_file
from boems_core.data.export import to_csv, to_download
from boems_core.explain.warnings import warnings_of
from boems_core.forecast.band import Band
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.forecast.periods import TOTALS
from boems_core.forecast.table import Request
from boems_core.forecast.what_if import between_requests
from boems_core.reading.grouping import open_groups
from boems_core.reading.layout.table import loosely
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import open_plan
from boems_core.runs.execution.workers import Workers, check_workers, open_workers
from boems_core.runs.groups.forecasts import FEW_GROUPS, check_request, check_size, forecasting
from boems_core.runs.groups.standings import only
from boems_core.runs.groups.starting import groups_log
from boems_core.runs.groups.what_ifs import comparing
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import result_of, search_log
from boems_core.runs.storage.writer import Recorder
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings


@with_data_options
@with_search_options()
def forecast(
    source: DataOrRun,
    options: ReadOptions,
    settings: SearchSettings,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Steps past the end.")] = None,
    at: Annotated[str | None, typer.Option(metavar="FILE", help="The inputs to predict at.")] = None,
    other_columns: Annotated[bool, typer.Option(help="Repeat the other columns of --at, such as an id.")] = True,
    versus: Annotated[str | None, typer.Option(metavar="FILE", help="A base plan: give what --at changes.")] = None,
    level: BandLevels = "95",
    median: Annotated[bool, typer.Option("--median", help="Give the median in place of the mean.")] = False,
    total: Annotated[str | None, typer.Option(metavar="|".join(TOTALS), help="Add the rows up by period.")] = None,
    noise: Annotated[bool, typer.Option(help="The band of a new observation, or of the value to be expected.")] = True,
    above: Annotated[float | None, typer.Option(metavar="VALUE", help="Add each row's chance of passing it.")] = None,
    paths: Annotated[int, typer.Option(metavar="N", help="Add N possible futures, a column each.")] = 0,
    by: By = None,
    sum_groups: Annotated[bool, typer.Option("--sum-groups", help="Add rows for the group (all).")] = False,
    skip_missing: Annotated[bool, typer.Option("--skip-missing", help="Sum the groups that have a forecast.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN|FILE.csv", help="Keep the search here, or write the forecast as CSV.")
    ] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Print a forecast as CSV: the group, the inputs, mean, lower and upper. It averages over models."""
    band = Band.at(levels_in(level), median, noise, total, above, paths)
    if versus and (not at or band != Band.at(band.ends, total=band.total)):
        raise InputError("--versus compares the plan of --at with a base. It takes --total and --level.")
    if (at is None) == (horizon is None):
        raise InputError("Say where to forecast with either --horizon H or --at FILE.")
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be from 1 to {MAX_HORIZON:,} steps, not {horizon:,}.")
    csv, out = (out, None) if out and out.suffix.lower() == ".csv" else (None, out)
    if csv and (csv.exists() or not csv.parent.is_dir()):
        raise InputError(f"'{csv}' {'already exists' if csv.exists() else 'is in no folder'}. Choose another name.")
    log = given_run(source, by, out or replace(options, where=()) != options.spellings or settings != SearchSettings())
    groups = log if isinstance(log, GroupsLog) else None
    if log and options.where and not (at or groups):
        raise InputError("A run has its rows already. To keep others with --where, give the data file.")
    if not (by or groups) and (scheduler or sum_groups):
        flag = "--scheduler spreads" if scheduler else "--sum-groups adds up"
        raise InputError(f"{flag} the groups of --by. Give both, or neither.")
    check_workers(workers, scheduler)
    names = groups.settings.by if groups else by or ()
    ahead = horizon or open_plan(str(at), options, names, log.dataset if log else None)
    request = Request(ahead, band, sum_groups, skip_missing, other_columns)
    base = Request(open_plan(versus, options, names, log.dataset if log else None), band) if versus else None
    if groups:
        conditions = [one for one in options.where if not at or loosely(one.partition("=")[0]) in map(loosely, names)]
        groups = only(groups, conditions)
        with open_workers(workers, scheduler, gradual=len(groups.datasets) <= FEW_GROUPS) as pool:
            table = _of_groups(groups, request, base, pool)
    elif by:
        rows = open_groups(source, options, by)
        check_size(request, rows.by, len(rows.members))
        groups = groups_log(rows, settings, watch=watch_reading)
        del rows  # the whole file, as text
        for asked in filter(None, (request, base)):
            check_request(groups, asked)
        with open_workers(workers, scheduler) as pool:
            table = _of_groups(_searched(groups, out, pool), request, base, pool)
    elif log:
        table = _of_one(result_of(log), request, base)
    else:
        log = search_log(load_noting(source, options), settings)
        for asked in filter(None, (request, base)):
            asked.rows_for(log.result.setup.split.kept)
        with closing(new_writer(log, out) if out else Recorder(log)) as recorder, workers_for(log, workers) as pool:
            table = _of_one(result_of(carry_out(recorder, pool)), request, base)
    if csv is None:
        # Programs count on the usual columns, so the usual band is named on standard error alone.
        print_notes([f"lower and upper are the ends of {'the band of the difference' if base else f'a {band.name}'}."])
        sys.stdout.write(to_csv(table if band.name == Band().name else band.stated_in(table)))
    else:
        write_file(csv, to_download(band.stated_in(table)))


def _of_one(result: SearchResult, request: Request, base: Request | None) -> pd.DataFrame:
    if base:
        compared = between_requests(Forecaster(result), request, base)
        print_notes([*result.notes, compared.sentence])
        warn([*warnings_of(result), *compared.warnings])
        return compared.table
    found, outcomes = request.answered_by(Forecaster(result)), holdout_outcomes(result)
    print_notes([*result.notes, *found.notes, *([verdict(outcomes)] if outcomes else [])])
    warn([*warnings_of(result), *found.warnings])
    return found.table


def _searched(log: GroupsLog, out: Path | None, pool: Workers) -> GroupsLog:
    """The run is kept even without `out`, so that Ctrl-C loses no finished group."""
    try:
        recorder: Recorder = new_writer(log, out)
    except InputError as error:
        if out:
            raise
        print_notes([f"The searches will not be kept. {error}"])
        recorder = Recorder(log)
    with closing(recorder):
        finished = carry_out(recorder, pool)
    assert isinstance(finished, GroupsLog)
    return finished


def _of_groups(log: GroupsLog, request: Request, base: Request | None, pool: Workers) -> pd.DataFrame:
    if base:
        *_, each = tracked(comparing(log, request, base, pool.map), "Comparing plans", len(log.datasets), logs=True)
        assert each
        compared = each.joined
        print_remarks(log, [compared.sentence], compared.warnings)
        return compared.table
    [found] = deque(tracked(forecasting(log, request, pool.map), "Forecasting groups", len(log.datasets), logs=True), 1)
    assert found
    print_remarks(log, found.notes, found.warnings)
    print_worst_groups(log)
    return found.table
