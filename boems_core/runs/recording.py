"""Carries a run to its end in the calling thread."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, cast

from boems_core.runs.comparing.turns import further_entries
from boems_core.runs.execution.workers import Workers
from boems_core.runs.groups.searching import further_groups
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.run_file import KINDS
from boems_core.runs.storage.searches import SearchLog, measure, result_of
from boems_core.runs.storage.writer import RunWriter
from boems_core.search.study import Study

Log = TypeVar("Log", bound=RunLog)

PRODUCERS: dict[str, Callable[[RunLog, Workers], Iterator[Any]]] = {
    "search": lambda log, workers: Study(result_of(log).setup, log.records).run(workers.map),
    "groups": further_groups,
    "comparison": further_entries,
}
"""For each kind of run, what gives the records that follow those in a log."""
CLUSTER_KINDS = {"comparison", "groups"}
"""Those whose tasks are long enough to be worth sending to a Dask cluster."""


def add_kind(log_class: type[RunLog], produce: Callable[[Any, Workers], Iterator[Any]]) -> None:
    """Lets a kind of run from a higher layer be read from files, and be carried on by `produce`."""
    KINDS[log_class.kind], PRODUCERS[log_class.kind] = log_class, produce


def recorded(writer: RunWriter, workers: Workers) -> Iterator[Any]:
    """The run's further records. Each is in the file before anyone sees it."""
    if isinstance(search := writer.log, SearchLog) and search.measured is None:
        (measured,) = workers.map(measure, [(search.dataset, search.settings)])
        writer.amend(lambda log: cast(SearchLog, log).with_measured(measured))
    for record in PRODUCERS[writer.log.kind](writer.log, workers):
        writer.append(record)
        yield record
    if len(writer.log.records) < writer.log.total:
        writer.amend(lambda log: replace(log, ended_at=len(log.records)))
    if isinstance(groups := writer.log, GroupsLog) and groups.earlier:
        writer.amend(lambda log: replace(cast(GroupsLog, log), earlier={}))


def run_to_end(log: Log, workers: Workers) -> Log:
    """The finished run, in memory only."""
    return log.finished(PRODUCERS[log.kind](log, workers))
