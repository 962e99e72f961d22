"""The one loop that carries a run of any kind to its end, for a page's job, a command and Python alike.

Stop and Ctrl-C are exceptions that leave it at any point. Whatever was finished by then has been recorded.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from boems_core.forecast.backtest import Backtest, BacktestSettings, backtesting
from boems_core.runs.comparing.turns import further_entries
from boems_core.runs.execution.workers import Workers
from boems_core.runs.groups.each_group import further_groups
from boems_core.runs.log import RunLog
from boems_core.runs.storage.run_file import KINDS
from boems_core.runs.storage.searches import SearchLog, as_search, result_of, with_backtest
from boems_core.runs.storage.writer import Recorder
from boems_core.search.strategies.base import StrategyMaker
from boems_core.search.study import Study


def _further_evaluations(log: RunLog, workers: Workers, strategy: StrategyMaker | None = None) -> Iterator[Any]:
    return Study(result_of(log).setup, log.records, strategy).run(workers.map)


PRODUCERS: dict[str, Callable[[RunLog, Workers], Iterator[Any]]] = {
    "search": _further_evaluations,
    "groups": further_groups,
    "comparison": further_entries,
}
"""For each kind of run, what gives the records that follow those in a log."""
CLUSTER_KINDS = {"comparison", "groups"}
"""Those whose tasks are long enough to be worth sending to a Dask cluster."""


def add_kind(log_class: type[RunLog], produce: Callable[[Any, Workers], Iterator[Any]]) -> None:
    """Lets a kind of run from a higher layer be read from files, and be carried on by `produce`."""
    KINDS[log_class.kind], PRODUCERS[log_class.kind] = log_class, produce


def recorded(recorder: Recorder, workers: Workers, strategy: StrategyMaker | None = None) -> Iterator[Any]:
    """The run's further records. The `recorder` has each before anyone sees it. A search may bring its `strategy`."""
    if isinstance(search := recorder.log, SearchLog) and search.measured is None:
        recorder.amend(lambda log: as_search(log).with_measured(search.result.setup.measured))
    produce = partial(_further_evaluations, strategy=strategy) if strategy else PRODUCERS[recorder.log.kind]
    for record in produce(recorder.log, workers):
        recorder.append(record)
        yield record
    recorder.amend(lambda log: log.finished())


def backtested(recorder: Recorder, wanted: BacktestSettings, workers: Workers) -> Iterator[Backtest]:
    """A search's backtest after each further origin, which the `recorder` has too. It goes on from a stored one."""
    log = as_search(recorder.log)
    for backtest in backtesting(log.dataset, log.fresh_settings, wanted, log.backtest, workers.map):
        recorder.amend(partial(with_backtest, backtest=backtest))
        yield backtest
