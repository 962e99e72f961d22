"""The runs that commands open, begin and carry out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import typer

from boems_core.api import running
from boems_core.api.display import tracked
from boems_core.base.errors import InputError
from boems_core.base.files import replace_whole
from boems_core.cli.options import print_notes
from boems_core.cli.printing import print_run
from boems_core.runs.execution.workers import Workers
from boems_core.runs.groups.packing import check_room
from boems_core.runs.log import RunLog
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.run_file import read_log
from boems_core.runs.storage.store import Store, is_run
from boems_core.runs.storage.writer import Recorder, RunWriter

T = TypeVar("T")


def watch_reading(items: Iterable[T], count: int) -> Iterator[T]:
    """The `items`, which are `count` groups, with a progress bar."""
    return tracked(items, "Reading groups", count, logs=True)


def read_noting(run: str) -> RunLog:
    """The run that a user names by its path or its id."""
    log = read_log(Store().locate(run))
    print_notes(log.notes)
    if len(log.records) < log.total and not log.cut_off:
        print_notes([f"The run is unfinished, at {len(log.records):,} {log.unit}s. Go on with: boems resume {run}"])
    return log


def given_run(source: str, by: list[str] | None, has_other_options: object) -> RunLog | None:
    """The run that `source` names, or None if that is data. A run takes no options, but `by` may repeat its own."""
    if not is_run(source):
        return None
    log = read_noting(source)
    if has_other_options or (by and ",".join(by).casefold() != ",".join(getattr(log.settings, "by", ())).casefold()):
        raise InputError("A run has its data and its settings already. To change them, give the data file.")
    return log


def write_file(path: Path, content: bytes) -> None:
    """All of it, or else nothing and an InputError."""
    try:
        replace_whole(path, content)
    except OSError as error:
        raise InputError(
            f"Cannot write '{path}': {error.strerror}. Free some space, or choose another place."
        ) from error


def new_writer(log: RunLog, out: Path | None) -> RunWriter:
    """A new run file for `log`. Without `out` the run is kept with the dashboard's, where the Runs page lists it."""
    if isinstance(log, GroupsLog):
        check_room(log)
    if out is None:
        run_id, writer = Store().create(log)
        typer.echo(f"The run's id is {run_id}.", err=True)
        return writer
    return RunWriter.create(out, log)


def carry_out(recorder: Recorder, workers: Workers) -> RunLog:
    """The run at its end. After Ctrl-C, the message says how to go on from its file."""
    try:
        return running.carry_out(recorder, workers, logs=True)
    except running.Interrupted as stop:
        kept = f"{stop} Go on with: boems resume {recorder.path}" if isinstance(recorder, RunWriter) else ""
        raise KeyboardInterrupt(kept) from None


def carry_out_and_print(writer: RunWriter, workers: int | None, scheduler: str | None, as_json: bool) -> None:
    """Runs what `writer` holds to its end on so many `workers` or on a cluster, and prints the result."""
    with writer, running.workers_for(writer.log, workers, scheduler) as pool:
        log = carry_out(writer, pool)
    print_run(log, as_json, writer.path)
