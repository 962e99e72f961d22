"""`boems tune`: tune a regressor's parameters by cross-validation."""

from dataclasses import replace

from boems_core.cli.options import (
    DataArgument,
    Json,
    Out,
    WorkerCount,
    declared_flags,
    load_noting,
    print_notes,
    with_data_options,
    with_group,
    with_search_options,
)
from boems_core.cli.running import carry_out_and_print, new_writer
from boems_core.data.ranges import rows_within
from boems_core.lab.tune.tuning import TuningSettings, tuning_log
from boems_core.reading.options import ReadOptions
from boems_core.runs.execution.workers import check_workers
from boems_core.search.settings import SearchSettings

_FLAGS = [flag for flag in declared_flags("The tuning", TuningSettings) if flag.name != "log_target"]


@with_data_options
@with_search_options(only=("transform", "exclude"))
@with_group("tuning", TuningSettings, _FLAGS)
def tune(
    data: DataArgument,
    options: ReadOptions,
    settings: SearchSettings,
    tuning: TuningSettings,
    out: Out = None,
    workers: WorkerCount = None,
    as_json: Json = False,
) -> None:
    """Tune a regressor's parameters, and print the best as a script that repeats its errors."""
    check_workers(workers)
    dataset = load_noting(data, options)
    kept = dataset.take(~rows_within(dataset, settings.exclude))
    log = tuning_log(kept, replace(tuning, log_target=settings.transform == "log"))
    print_notes([tuning.note_on(log.dataset)])
    carry_out_and_print(new_writer(log, out), workers, None, as_json)
