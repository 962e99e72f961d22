"""`boems fit`, `boems search` and `boems resume`."""

from typing import Annotated

import typer

from boems_core.api.keywords import FIT_SETTINGS
from boems_core.base.errors import InputError
from boems_core.base.limits import MIN_ROWS_TO_FIT
from boems_core.cli.options import (
    By,
    DataArgument,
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
from boems_core.cli.printing import print_search
from boems_core.cli.running import carry_out_and_print, new_writer, watch_reading
from boems_core.reading.grouping import open_groups
from boems_core.reading.options import ReadOptions
from boems_core.runs.execution.workers import check_workers
from boems_core.runs.groups.starting import groups_log
from boems_core.runs.log import RunLog
from boems_core.runs.storage.searches import search_log
from boems_core.runs.storage.store import Store
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.result import fit_model
from boems_core.search.settings import SearchSettings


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
    if by:
        writer = new_writer(groups_log(open_groups(data, options, by), settings, watch=watch_reading), out)
    else:
        writer = new_writer(search_log(load_noting(data, options), settings), out)
    carry_out_and_print(writer, workers, scheduler, as_json)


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
