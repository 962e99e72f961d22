"""`boems forecast`: from data, from a finished run, or for each group of a long file."""

import sys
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
from boems_core.cli.band_options import Above, Noise, Paths, Total
from boems_core.cli.options import (
    By,
    Scheduler,
    WorkerCount,
    check_nothing_given,
    load_noting,
    print_notes,
    warn,
    with_data_options,
    with_search_options,
)
from boems_core.cli.printing import print_remarks, print_warnings, print_worst_groups
from boems_core.cli.running import (
    carry_out,
    new_writer,
    read_noting,
    watch_reading,
)
from boems_core.data.export import to_csv
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.forecast.table import Band, cautions, note_on_passing, note_on_the_first_total, planned_table
from boems_core.reading.grouping import open_groups
from boems_core.reading.layout.table import loosely
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import open_plan
from boems_core.runs.execution.workers import Workers, check_workers, open_workers
from boems_core.runs.groups.forecasts import FEW_GROUPS, Request, joined, others_last, parts_of, searched_among
from boems_core.runs.groups.standings import places_where
from boems_core.runs.groups.starting import groups_log
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import SearchLog, as_search, result_of, search_log
from boems_core.runs.storage.store import is_run
from boems_core.runs.storage.writer import Recorder
from boems_core.search.settings import SearchSettings


@with_data_options
@with_search_options()
def forecast(
    source: Annotated[str, typer.Argument(metavar="DATA|RUN", help="Data to search first, or a run.")],
    options: ReadOptions,
    settings: SearchSettings,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Steps past the end.")] = None,
    at: Annotated[str | None, typer.Option(metavar="FILE", help="The inputs to predict at.")] = None,
    other_columns: Annotated[bool, typer.Option(help="Repeat the other columns of --at, such as an id.")] = True,
    level: Annotated[float, typer.Option(metavar="PERCENT", help="What the band holds.")] = 95,
    median: Annotated[bool, typer.Option("--median", help="Give the median in place of the mean.")] = False,
    total: Total = None,
    noise: Noise = True,
    above: Above = None,
    paths: Paths = 0,
    by: By = None,
    sum_groups: Annotated[bool, typer.Option("--sum-groups", help="Add rows for the group (all).")] = False,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="Keep the search, or all the groups', here.")] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Print a forecast as CSV: the group, the inputs, mean, lower and upper. It averages over models."""
    band = Band(level, median, noise, total, above, paths)  # type: ignore[arg-type]
    if (at is None) == (horizon is None):
        raise InputError("Say where to forecast with either --horizon H or --at FILE.")
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be from 1 to {MAX_HORIZON:,} steps, not {horizon:,}.")
    log = read_noting(source) if is_run(source) else None
    groups = log if isinstance(log, GroupsLog) else None
    if log:
        allowed = replace(options.spellings, where=options.where if at or groups else ())
        check_nothing_given(log, by, out or options != allowed or settings != SearchSettings())
    if not (by or groups) and (scheduler or sum_groups):
        use = (
            "--scheduler spreads the groups of --by over a cluster"
            if scheduler
            else "--sum-groups adds up the groups of --by"
        )
        raise InputError(f"{use}. Give both, or neither.")
    check_workers(workers, scheduler)
    if log:
        options = options.spelled_as(log.dataset.read_with)
    ahead = horizon or open_plan(str(at), options, groups.settings.by if groups else by or ())
    request = Request(ahead, band, sum_groups, other_columns)
    if groups:
        names = set(map(loosely, groups.settings.by))
        conditions = [one for one in options.where if not at or loosely(one.partition("=")[0]) in names]
        places = places_where(groups, conditions) if conditions else None
        is_small = len(places or groups.datasets) <= FEW_GROUPS
        with open_workers(workers, scheduler, gradual=is_small) as pool:
            table = _of_groups(groups, request, pool, places)
    elif by:
        rows = open_groups(source, options, by)
        request.check_size(rows.by, len(rows.members))
        groups = groups_log(rows, settings, watch=watch_reading)
        del rows  # the whole file, as text
        request.check(groups)
        with open_workers(workers, scheduler) as pool:
            table = _of_groups(_searched(groups, out, pool), request, pool)
    else:
        search = as_search(log) if log else search_log(load_noting(source, options), settings)
        table = _of_one(search, request, bool(log), out, workers)
    sys.stdout.write(to_csv(table))


def _of_one(log: SearchLog, request: Request, is_searched: bool, out: Path | None, workers: int | None) -> pd.DataFrame:
    rows = request.rows_for(log.result.setup.split.kept)
    print_notes(f"The rows to predict at: {note}" for note in rows.notes)
    result = log.result
    if not is_searched:
        with closing(new_writer(log, out) if out else Recorder(log)) as recorder, workers_for(log, workers) as pool:
            result = result_of(carry_out(recorder, pool))
    forecaster, outcomes = Forecaster(result), holdout_outcomes(result)
    table = planned_table(forecaster, rows, request.band)
    print_notes([*result.notes, forecaster.note, *note_on_passing(forecaster, rows.x, request.band)])
    print_notes(note_on_the_first_total(forecaster.dataset, rows.x, request.band))
    print_warnings(result)
    print_notes([*cautions(forecaster.dataset, table), *([verdict(outcomes)] if outcomes else [])])
    return others_last(table, [column.name for column in log.dataset.inputs])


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


def _of_groups(log: GroupsLog, request: Request, pool: Workers, places: list[int] | None = None) -> pd.DataFrame:
    count = len(searched_among(log, places))
    request.check_size(log.settings.by, count)
    found = joined(log, tracked(parts_of(log, request, pool.map, places), "Forecasting groups", count, logs=True))
    print_remarks(log, places)
    print_notes(found.notes)
    warn(found.warnings)
    print_worst_groups(log, places)
    return found.table
