"""Carries a run out in the foreground, with a progress bar on standard error."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from boems_core.cli import interrupts
from boems_core.cli.data_options import print_notes
from boems_core.execution.workers import open_workers
from boems_core.run_log import RunLog
from boems_core.runtime.recording import CLUSTER_KINDS, recorded
from boems_core.storage.run_file import read_log
from boems_core.storage.store import Store
from boems_core.storage.writer import RunWriter

T = TypeVar("T")


def tracked(items: Iterable[T], label: str, total: int | None, done: int = 0) -> Iterator[T]:
    console = Console(stderr=True)
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=total, completed=done)
        for item in items:
            progress.advance(task)
            yield item


def read_noting(run: str) -> RunLog:
    """The run that a user names by its path or its id."""
    log = read_log(Store().locate(run))
    print_notes(log.notes)
    if len(log.records) < log.total and not log.cut_off:
        print_notes([f"The run is unfinished, at {len(log.records):,} evaluations. Go on with: boems resume {run}"])
    return log


def new_writer(log: RunLog, out: Path | None) -> RunWriter:
    """Without `out` the run is kept with the dashboard's, where the Runs page lists it."""
    if out is None:
        run_id, writer = Store().create(log)
        typer.echo(f"The run's id is {run_id}.", err=True)
        return writer
    return RunWriter.create(out, log)


def carry_out(writer: RunWriter, workers: int | None, scheduler: str | None = None) -> RunLog:
    log = writer.log
    is_timed = getattr(log.settings, "seconds", None) is not None
    try:
        with writer, open_workers(workers, scheduler, gradual=log.kind not in CLUSTER_KINDS) as pool:
            for _ in tracked(recorded(writer, pool), "Evaluating", None if is_timed else log.total, len(log.records)):
                pass
    except KeyboardInterrupt:
        done = len(writer.log.records)
        typer.echo(f"Stopped with {done:,} evaluations kept. Go on with: boems resume {writer.path}", err=True)
        raise typer.Exit(interrupts.STATUS) from None
    return writer.log
