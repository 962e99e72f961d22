"""Carries a run of any kind to its end in the foreground, for Python and for the commands, and opens stored ones."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

import boems_core.lab.tune.tuning  # noqa: F401 (any run that a user names may be a tuning run)
from boems_core.api.display import progress_bar, tracked
from boems_core.base.errors import InputError
from boems_core.base.wording import counted
from boems_core.forecast.backtest import Backtest, BacktestSettings
from boems_core.runs.execution.workers import Workers, open_workers
from boems_core.runs.groups.packing import check_room
from boems_core.runs.log import RunLog
from boems_core.runs.recording import CLUSTER_KINDS, backtested, recorded
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.run_file import read_log
from boems_core.runs.storage.searches import SearchLog, as_search
from boems_core.runs.storage.store import Store
from boems_core.runs.storage.writer import Recorder, RunWriter
from boems_core.search.records import Evaluation
from boems_core.search.strategies.base import StrategyMaker

Log = TypeVar("Log", bound=RunLog)
Callback = Callable[[Evaluation], object]
OutPath = str | os.PathLike[str] | None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run, whose recorder has every finished record. The message says how many."""


def carry_out(
    recorder: Recorder,
    workers: Workers,
    callback: Callback | None = None,
    progress: bool = True,
    strategy: StrategyMaker | None = None,
    logs: bool = False,
) -> RunLog:
    """Returns the `recorder`'s run, carried on by `workers` to its end or until `callback` returns True of a record.

    `progress` and `logs` are those of `progress_bar`, and `strategy` is one of the user's that has no name.
    Raises Interrupted at Ctrl-C.
    """
    log = recorder.log
    total = None if log.seconds_allowed is not None else log.total
    title = "Searching groups" if isinstance(log, GroupsLog) else "Evaluating"
    records: Iterator[Any] = recorded(recorder, workers, strategy)
    try:
        with progress_bar(title, len(log.records), total, progress, logs and isinstance(log, GroupsLog)) as report:
            for done, record in enumerate(records, len(log.records) + 1):
                report(done, _leader(recorder.log) if isinstance(log, SearchLog) else "")
                # Just any true value would be too easy to return by chance, as `file.write` does.
                if callback and isinstance(stops := callback(record), bool | np.bool_) and stops:
                    break
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped with {counted(len(recorder.log.records), log.unit)} kept.") from None
    return recorder.log


def _leader(log: RunLog) -> str:
    return f"best: {max(log.records, key=lambda evaluation: evaluation.merit).label}"


def carry_out_backtest(recorder: Recorder, wanted: BacktestSettings, workers: Workers) -> Backtest:
    """Gives the search's backtest with the `wanted` settings. The `recorder` gets each origin as it ends."""
    for _ in tracked(backtested(recorder, wanted, workers), "Origins", wanted.origins):
        pass
    return cast(Backtest, as_search(recorder.log).backtest)


def workers_for(log: RunLog, count: int | None, scheduler: str | None = None) -> AbstractContextManager[Workers]:
    """Gives `count` processes or a Dask `scheduler`. A run of short tasks starts them only once that pays."""
    return open_workers(count, scheduler, log.kind not in CLUSTER_KINDS)


def finished(
    log: Log,
    workers: int | None = 1,
    scheduler: str | None = None,
    out: OutPath = None,
    callback: Callback | None = None,
    progress: bool = True,
    strategy: StrategyMaker | None = None,
) -> Log:
    """Returns the run `log` at its end, or after Ctrl-C as far as it got. It is `carry_out` for Python.

    `workers` and `scheduler` are those of `workers_for`. `out` is a new run file, which gets each record.
    """
    if callback is not None and not callable(callback):
        raise InputError("The callback must be a function that takes an evaluation.")
    if out is not None and isinstance(log, GroupsLog):
        check_room(log)
    with (
        workers_for(log, workers, scheduler) as pool,
        closing(Recorder(log) if out is None else RunWriter.create(Path(out), log)) as recorder,
    ):
        try:
            carry_out(recorder, pool, callback, progress, strategy)
        except Interrupted as stop:
            if len(recorder.log.records) == len(log.records):
                raise
            warnings.warn(f"{stop}{'' if strategy else ' resume() goes on.'}", stacklevel=4)
    return cast(Log, recorder.log)


def open_run(run: str | os.PathLike[str], kind: type[Log]) -> Log:
    """Gives the run with this path or id. Raises InputError unless it is of this `kind`."""
    log = read_log(Store().locate(run))
    if not isinstance(log, kind):
        opener = {"search": "run", "groups": "groups", "comparison": "comparison", "tuning": "tuning_rows"}[log.kind]
        raise InputError(f"This is {log.spoken_kind}, not {kind.spoken_kind}. Open it with load_{opener}.")
    return log
