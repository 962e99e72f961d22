"""`boems update`: add rows to a run, of one series or of groups."""

from dataclasses import replace
from typing import Annotated

import typer

from boems_core.cli.options import (
    Json,
    Out,
    RunArgument,
    Scheduler,
    WorkerCount,
    print_notes,
    with_data_options,
    with_search_options,
)
from boems_core.cli.running import carry_out_and_print, new_writer, read_noting, watch_reading
from boems_core.reading.additions import read_additions
from boems_core.reading.options import ReadOptions
from boems_core.runs.execution.workers import check_workers
from boems_core.runs.groups.starting import updated_groups_log
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.searches import as_search, updated_log
from boems_core.runs.updating.inheriting import DEFAULT_FURTHER
from boems_core.search.settings import SearchSettings

_BUDGET_HELP = f"Models to try, after refitting the leading ones. Default: {DEFAULT_FURTHER}."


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
    writer = new_writer(replace(log, owner=LOCAL_OWNER), out)
    carry_out_and_print(writer, workers, scheduler, as_json)
