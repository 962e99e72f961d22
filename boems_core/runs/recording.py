"""Carries a run to its end in the calling thread."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from boems_core.runs.kinds import kind_named
from boems_core.runs.log import RunLog
from boems_core.runs.workers import Workers
from boems_core.runs.writer import RunWriter


def recorded(writer: RunWriter, workers: Workers) -> Iterator[Any]:
    """The run's further records. Each is in the file before anyone sees it."""
    for record in kind_named(writer.log.kind).produce(writer.log, workers):
        writer.append(record)
        yield record


def run_to_end(
    log: RunLog,
    workers: Workers,
    path: Path | None = None,
    on_record: Callable[[Any], object] | None = None,
) -> RunLog:
    """The finished run, which is also written to a new file if there is a `path`."""

    def finish(records: Iterator[Any]) -> RunLog:
        found = list(log.records)
        for record in records:
            found.append(record)
            if on_record:
                on_record(record)
        return replace(log, records=tuple(found))

    if path is None:
        return finish(kind_named(log.kind).produce(log, workers))
    with RunWriter.create(path, log) as writer:
        return finish(recorded(writer, workers))
