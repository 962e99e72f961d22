"""`boems compare`: race strategies over datasets and seeds."""

from typing import Annotated

import typer

from boems_core.cli.data_options import load_noting, with_data_options
from boems_core.cli.printing import print_run
from boems_core.cli.progress import carry_out, new_writer
from boems_core.cli.search_options import Json, Out, Scheduler, WorkerCount, with_search_options
from boems_core.compare.comparison import ComparisonSettings, comparison_log, entrant_from
from boems_core.execution.workers import check_workers
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

_STRATEGIES_HELP = "With commas. Settings of one's own follow colons, as in boems,boems:inner-budget=200."


@with_data_options
@with_search_options(but=("strategy", "seed", "seconds"))
def compare(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Data files or samples.")],
    options: ReadOptions,
    settings: SearchSettings,
    strategies: Annotated[str, typer.Option(metavar="A,B", help=_STRATEGIES_HELP)] = "auto,boems,cks,random",
    seeds: Annotated[int, typer.Option(metavar="N", help="Searches of each strategy on each dataset.")] = 3,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Race strategies over datasets and seeds."""
    check_workers(workers, scheduler)
    texts = [text.strip() for text in strategies.split(",") if text.strip()]
    chosen = ComparisonSettings(tuple(entrant_from(t, settings) for t in texts), seeds, settings.evaluations)
    log = comparison_log([load_noting(source, options) for source in data], chosen)
    print_run(carry_out(new_writer(log, out), workers, scheduler), as_json)
