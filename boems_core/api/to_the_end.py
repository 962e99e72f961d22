"""Carries a search to its end for Python's users, who may watch it and stop it."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from boems_core.api.progress import progress_bar
from boems_core.base.errors import InputError
from boems_core.runs.execution.workers import open_workers
from boems_core.runs.log import RunLog
from boems_core.runs.storage.searches import result_of
from boems_core.search.records import Evaluation
from boems_core.search.strategies.base import StrategyMaker
from boems_core.search.study import Study

Callback = Callable[[Evaluation], object]


def searched(
    log: RunLog,
    workers: int | None,
    callback: Callback | None = None,
    progress: bool = True,
    strategy: StrategyMaker | None = None,
) -> RunLog:
    """One that was stopped has its evaluations so far, and can be continued."""
    if callback is not None and not callable(callback):
        raise InputError("The callback must be a function that takes an evaluation.")
    further: list[Evaluation] = []
    done, total = len(log.records), log.settings.budget if log.settings.seconds else log.total
    try:
        with open_workers(workers, gradual=True) as pool, progress_bar("Searching", done, total, progress) as report:
            for evaluation in Study(result_of(log).setup, log.records, strategy).run(pool.map):
                further.append(evaluation)
                best = max((*log.records, *further), key=lambda one: one.merit)
                report(done + len(further), f"best: {best.label}")
                # Just any true value would be too easy to return by chance, as `file.write` does.
                if callback and isinstance(stops := callback(evaluation), bool | np.bool_) and stops:
                    break
            else:
                return log.finished(further)
    except KeyboardInterrupt:
        if not further:
            raise
        cure = "" if strategy else " resume() goes on."
        warnings.warn(f"Stopped after evaluation {done + len(further):,}.{cure}", stacklevel=4)
    return replace(log, records=(*log.records, *further))
