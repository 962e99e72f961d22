"""What a page can do with stored runs. Whoever has a run's id may read it; only its owner may change it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from boems_core.errors import InputError
from boems_core.execution.jobs import Job, check_room, find_job, forget_job
from boems_core.execution.recording import recorded
from boems_core.storage import store
from boems_core.storage.kinds import CLUSTER_KINDS, kind_named
from boems_core.storage.log import LOCAL_OWNER, RunLog
from boems_core.storage.run_file import from_bytes, read_log, to_bytes
from boems_core.storage.status import Status
from boems_core.storage.store import RunSummary
from boems_core.storage.writer import RunWriter, delete_file

_STOP_SECONDS = 10.0

_writers: dict[str, RunWriter] = {}
"""Those of the runs that a job of this process is working on."""
_closing = threading.Lock()


@dataclass(frozen=True)
class RunView:
    id: str
    log: RunLog
    status: Status


def start_run(log: RunLog) -> str:
    check_room(log.owner)
    run_id = store.new_id()
    _launch(run_id, RunWriter.create(store.path_of(run_id), log))
    return run_id


def continue_run(run_id: str, owner: str, **changes: Any) -> None:
    """`changes` are to the settings, such as a larger `budget`."""
    path = _owned_path(run_id, owner)
    if run_id in _writers:
        raise InputError("This run is still going. Stop it first, or let it end.")
    check_room(owner)
    _launch(run_id, RunWriter.reopen(path, lambda log: log.continued(**changes)))


def view_run(run_id: str) -> RunView:
    """Cheap enough to poll: a file is read again only when it has changed."""
    job = find_job(run_id)
    status = job.status if job else None  # before the log, so that an ended run is never shown incomplete
    writer = _writers.get(run_id)
    log = writer.log if writer else _stored_log(store.stored_path(run_id))
    done, total = len(log.records), log.total
    if status is None or not (status.active or (status.done == done and (status.total or 0) >= total)):
        status = Status("done" if done >= total else "stopped", done, total)
    return RunView(run_id, log, replace(status, done=done))


def list_runs(owner: str) -> list[RunSummary]:
    def with_state(summary: RunSummary) -> RunSummary:
        job = find_job(summary.id)
        current = job and (job.active or job.status.done == summary.done)
        return replace(summary, state=job.status.state) if job and current else summary

    return [with_state(summary) for summary in store.summaries(owner)]


def stop_run(run_id: str, owner: str) -> None:
    if job := find_job(run_id):
        _check_owner(job.owner, owner)
        job.stop()


def rename_run(run_id: str, owner: str, name: str) -> None:
    def renamed(log: RunLog) -> RunLog:
        return replace(log, name=name)

    path = _owned_path(run_id, owner)
    with _closing:
        if writer := _writers.get(run_id):
            writer.amend(renamed)
    if not writer:
        RunWriter.reopen(path, renamed).close()
    if job := find_job(run_id):
        job.name = name


def delete_run(run_id: str, owner: str) -> None:
    path = _owned_path(run_id, owner)
    if job := find_job(run_id):
        job.stop()
        job.join(_STOP_SECONDS)
    delete_file(path)
    forget_job(run_id)


def export_run(run_id: str) -> bytes:
    """Without the owner, whose name is what lets a visitor change their runs."""
    return to_bytes(replace(view_run(run_id).log, owner=LOCAL_OWNER))


def import_run(content: bytes, owner: str, filename: str = "The file") -> str:
    log, run_id = replace(from_bytes(content, filename), owner=owner, created=time.time()), store.new_id()
    RunWriter.create(store.path_of(run_id), log).close()
    return run_id


def _launch(run_id: str, writer: RunWriter) -> None:
    def close() -> None:
        with _closing:
            del _writers[run_id]
            writer.close()

    _writers[run_id] = writer
    try:
        _job_for(run_id, writer, close).start()
    except BaseException:
        close()
        raise


def _job_for(run_id: str, writer: RunWriter, close: Callable[[], None]) -> Job:
    log = writer.log
    return Job(
        lambda workers: recorded(writer, workers),
        name=log.name,
        owner=log.owner,
        total=log.total,
        cluster=log.kind in CLUSTER_KINDS,
        job_id=run_id,
        earlier=log.records,
        seconds_allowed=kind_named(log.kind).seconds_allowed(log),
        on_end=close,
    )


def _owned_path(run_id: str, owner: str) -> Path:
    path = store.stored_path(run_id)
    _check_owner(store.summarize(path).owner, owner)
    return path


def _check_owner(actual: str, claimed: str) -> None:
    if actual != claimed:
        raise InputError("This run is someone else's. Download it and upload it to have a copy of your own.")


def _stored_log(path: Path) -> RunLog:
    state = path.stat()
    return _read_version(path, state.st_ino, state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=24)
def _read_version(path: Path, *version: int) -> RunLog:
    return read_log(path)
