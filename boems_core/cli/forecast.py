"""`boems forecast`: from data, from a finished run, or for each group of a long file."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from boems_core.cli.data_options import load_noting, print_notes, with_data_options
from boems_core.cli.printing import print_warnings
from boems_core.cli.progress import read_noting, tracked
from boems_core.cli.search_options import Scheduler, WorkerCount, with_search_options
from boems_core.dataset.export import to_csv
from boems_core.errors import InputError
from boems_core.execution.workers import Workers, open_workers
from boems_core.forecast.forecaster import Forecaster
from boems_core.forecast.groups import Group, forecast_group, groups_of, joined_table
from boems_core.forecast.holdout import holdout_outcomes, verdict
from boems_core.forecast.table import Band, cautions, future_inputs, planned_table
from boems_core.limits import MAX_HORIZON
from boems_core.reading.options import ReadOptions
from boems_core.reading.plans import NewRows, open_plan
from boems_core.search.result import SearchResult
from boems_core.search.setting_up import Setup
from boems_core.search.settings import SearchSettings
from boems_core.search.study import Study
from boems_core.storage.searches import result_of
from boems_core.storage.store import is_run


@with_data_options
@with_search_options()
def forecast(
    source: Annotated[str, typer.Argument(metavar="DATA|RUN", help="Data to search first, or a run.")],
    options: ReadOptions,
    settings: SearchSettings,
    horizon: Annotated[int | None, typer.Option(metavar="H", help="Steps past the end.")] = None,
    at: Annotated[Path | None, typer.Option(metavar="FILE", help="The inputs to predict at.")] = None,
    other_columns: Annotated[
        bool, typer.Option("--other-columns", help="Repeat the other columns of --at, such as an id.")
    ] = False,
    level: Annotated[float, typer.Option(metavar="PERCENT", help="What the band holds.")] = 95,
    median: Annotated[bool, typer.Option("--median", help="Give the median in place of the mean.")] = False,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Forecast each group on its own.")] = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Print a forecast as CSV: the group, the inputs, mean, lower and upper. It averages over models."""
    band, ahead = Band(level, median), at if horizon is None else horizon
    if ahead is None or (at and horizon is not None):
        raise InputError("Say where to forecast with either --horizon H or --at FILE.")
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be from 1 to {MAX_HORIZON:,} steps, not {horizon:,}.")
    if scheduler and not by:
        raise InputError("--scheduler spreads the groups of --by over a cluster. Give both, or neither.")
    for_the_plan = replace(options.spellings, where=options.where if at else ())
    if is_run(source) and (by or options != for_the_plan or settings != SearchSettings()):
        raise InputError("A run has its data and its settings already. To change them, give the data file.")
    with open_workers(workers, scheduler, gradual=not by) as pool:
        if by:
            table = _by_group(by, groups_of(source, options, by, ahead, settings, band, other_columns), pool)
        else:
            table = _of_one(source, options, settings, ahead, band, other_columns, pool)
    sys.stdout.write(to_csv(table))


def _of_one(
    source: str,
    options: ReadOptions,
    settings: SearchSettings,
    ahead: int | Path,
    band: Band,
    other_columns: bool,
    pool: Workers,
) -> pd.DataFrame:
    result = result_of(read_noting(source)) if is_run(source) else None
    dataset = result.setup.split.kept if result else load_noting(source, options)
    if isinstance(ahead, int):
        rows = NewRows.at(dataset, future_inputs(dataset, ahead))
    else:
        rows = open_plan(ahead, options).rows_before_search(dataset)
        print_notes(f"{ahead.name}: {note}" for note in rows.notes)
    if result is None:
        setup = Setup(dataset, settings)
        evaluations = tracked(Study(setup).run(pool.map), "Searching", settings.evaluations)
        result = SearchResult(dataset, settings, list(evaluations), setup)
    forecaster, outcomes = Forecaster(result), holdout_outcomes(result)
    table = planned_table(forecaster, rows if other_columns else rows.without_other_columns(), band)
    print_notes([*result.notes, forecaster.note])
    print_warnings(result)
    print_notes([*cautions(forecaster.dataset, table), *([verdict(outcomes)] if outcomes else [])])
    return table


def _by_group(by: str, groups: list[Group], pool: Workers) -> pd.DataFrame:
    done = list(tracked(pool.map(forecast_group, groups), "Forecasting", len(groups)))
    print_notes(dict.fromkeys(note for group in done if group.rows for note in group.rows.notes))
    for group in done:
        print_notes(f"{group.name}: {note}" for note in (group.dataset.notes if group.dataset else ()))
    print_notes(f"{group.name} has no forecast. {group.problem}" for group in done if group.problem)
    return joined_table(by, done)
