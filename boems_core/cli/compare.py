"""`boems compare`: race strategies over datasets and seeds."""

from typing import Annotated

import typer

from boems_core.cli.options import (
    Json,
    Out,
    Scheduler,
    WorkerCount,
    load_noting,
    with_data_options,
    with_search_options,
)
from boems_core.cli.running import carry_out_and_print, new_writer
from boems_core.reading.options import ReadOptions
from boems_core.runs.comparing.comparison import DEFAULT_STRATEGIES, comparison_log, comparison_settings
from boems_core.runs.execution.workers import check_workers
from boems_core.search.settings import SearchSettings

_STRATEGIES_HELP = "With commas. Settings of one's own follow colons, as in boems,boems:inner-budget=200."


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
    writer = new_writer(log, out)
    carry_out_and_print(writer, workers, scheduler, as_json)
