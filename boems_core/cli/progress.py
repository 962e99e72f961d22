"""Carries a run out in the foreground, with a progress bar on standard error."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

import boems_core.lab.tune.tuning  # noqa: F401 (any run that a user names may be a tuning run)
from boems_core.cli import interrupts
from boems_core.cli.data_options import print_notes
from boems_core.runs.execution.workers import Workers, open_workers
from boems_core.runs.groups.packing import check_room
from boems_core.runs.log import RunLog
from boems_core.runs.recording import CLUSTER_KINDS, PRODUCERS, Log, recorded
from boems_core.runs.storage.groups import GroupsLog
from boems_core.runs.storage.run_file import read_log
from boems_core.runs.storage.store import Store
from boems_core.runs.storage.writer import RunWriter

T = TypeVar("T")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0


def tracked(items: Iterable[T], label: str, total: int | None, done: int = 0, logs: bool = False) -> Iterator[T]:
    """With `logs`, a file or a pipe, which can't show a bar, gets a line now and then."""
    console, pause = Console(stderr=True), _FIRST_PAUSE_SECONDS
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    due = time.monotonic() + pause
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=total, completed=done)
        for count, item in enumerate(items, done + 1):
            progress.advance(task)
            if logs and not console.is_terminal and time.monotonic() > due:
                typer.echo(f"{label}: {count:,} of {total:,}", err=True)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                due = time.monotonic() + pause
            yield item


def watch_reading(items: Iterable[T], count: int) -> Iterator[T]:
    return tracked(items, "Reading groups", count, logs=True)


def read_noting(run: str) -> RunLog:
    """The run that a user names by its path or its id."""
    log = read_log(Store().locate(run))
    print_notes(log.notes)
    if len(log.records) < log.total and not log.cut_off:
        print_notes([f"The run is unfinished, at {len(log.records):,} {log.unit}s. Go on with: boems resume {run}"])
    return log


def new_writer(log: RunLog, out: Path | None) -> RunWriter:
    """Without `out` the run is kept with the dashboard's, where the Runs page lists it."""
    if isinstance(log, GroupsLog):
        check_room(log)
    if out is None:
        run_id, writer = Store().create(log)
        typer.echo(f"The run's id is {run_id}.", err=True)
        return writer
    return RunWriter.create(out, log)


def carry_out(writer: RunWriter, workers: int | None, scheduler: str | None = None) -> RunLog:
    with writer, open_workers(workers, scheduler, gradual=writer.log.kind not in CLUSTER_KINDS) as pool:
        return carry_out_on(pool, writer)


def carry_out_on(pool: Workers, writer: RunWriter) -> RunLog:
    try:
        with writer:
            for _ in tracked_records(writer.log, recorded(writer, pool)):
                pass
    except KeyboardInterrupt:
        kept = f"{len(writer.log.records):,} {writer.log.unit}s"
        typer.echo(f"Stopped with {kept} kept. Go on with: boems resume {writer.path}", err=True)
        raise typer.Exit(interrupts.STATUS) from None
    return writer.log


def tracked_records(log: RunLog, records: Iterable[T]) -> Iterator[T]:
    if isinstance(log, GroupsLog):
        return tracked(records, "Searching groups", log.total, len(log.records), logs=True)
    is_timed = getattr(log.settings, "seconds", None) is not None
    return tracked(records, "Evaluating", None if is_timed else log.total, len(log.records))


def carry_out_in_memory(pool: Workers, log: Log) -> Log:
    return log.finished(tracked_records(log, PRODUCERS[log.kind](log, pool)))
