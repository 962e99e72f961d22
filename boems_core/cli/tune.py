"""`boems tune`: tune a regressor's parameters by cross-validation."""

from typing import Annotated

import typer

from boems_core.cli.data_options import DataArgument, load_noting, print_notes, with_data_options
from boems_core.cli.printing import print_run
from boems_core.cli.progress import carry_out, new_writer
from boems_core.cli.search_options import Json, Out, WorkerCount, with_search_options
from boems_core.execution.workers import check_workers
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings
from boems_core.tune.regressors import REGRESSORS
from boems_core.tune.tuning import AUTOMATIC_METHODS, TuningSettings, tuning_log

_METHOD_HELP = f"{', '.join(AUTOMATIC_METHODS)}, or several with commas."


@with_data_options
@with_search_options(only=("seed", "transform"))
def tune(
    data: DataArgument,
    options: ReadOptions,
    settings: SearchSettings,
    model: Annotated[str, typer.Option(metavar="NAME", help=f"{', '.join(REGRESSORS)}.")] = "xgboost",
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHOD_HELP)] = "gp",
    budget: Annotated[int, typer.Option(metavar="N", help="Trials for each method.")] = 25,
    folds: Annotated[int, typer.Option(metavar="N", help="Folds of the cross-validation.")] = 3,
    holdout: Annotated[float, typer.Option(metavar="FRACTION", help="Rows kept for a final score.")] = 0.2,
    out: Out = None,
    workers: WorkerCount = None,
    as_json: Json = False,
) -> None:
    """Tune a regressor's parameters, and print the best as code."""
    check_workers(workers)
    methods, log_target = tuple(method.lower().replace(",", " ").split()), settings.transform == "log"
    chosen = TuningSettings(model.lower(), methods, budget, settings.seed, folds, holdout, log_target)
    log = tuning_log(load_noting(data, options), chosen)
    print_notes([chosen.note_on(log.dataset)])
    print_run(carry_out(new_writer(log, out), workers), as_json)
