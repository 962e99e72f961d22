"""Carries a run to its end in the calling thread."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from boems_core.execution.workers import Workers
from boems_core.storage.kinds import kind_named
from boems_core.storage.log import RunLog
from boems_core.storage.writer import RunWriter


def recorded(writer: RunWriter, workers: Workers) -> Iterator[Any]:
    """The run's further records. Each is in the file before anyone sees it."""
    for record in kind_named(writer.log.kind).produce(writer.log, workers):
        writer.append(record)
        yield record
    if len(writer.log.records) < writer.log.total:
        writer.amend(lambda log: replace(log, ended_at=len(log.records)))


def run_to_end(log: RunLog, workers: Workers) -> RunLog:
    """The finished run, in memory only."""
    records = (*log.records, *kind_named(log.kind).produce(log, workers))
    return replace(log, records=records, ended_at=len(records) if len(records) < log.total else log.ended_at)
