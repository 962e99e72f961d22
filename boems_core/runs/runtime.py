"""The workers, the jobs and the store. Whoever has a run's id may read it; only its owner may change it."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from boems_core.base.errors import InputError
from boems_core.runs.execution.jobs import Jobs, Status
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import SharedWorkers, Stopped, Workers
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.recording import CLUSTER_KINDS, recorded
from boems_core.runs.storage.run_file import from_bytes, to_bytes
from boems_core.runs.storage.store import RunSummary, Store, summarize
from boems_core.runs.storage.writer import RunWriter, delete_file
from boems_core.search.study import timed_fit

_STOP_SECONDS = 10.0


@dataclass(frozen=True)
class RunView:
    id: str
    log: RunLog
    status: Status


class Runtime:
    def __init__(self, store: Store, workers: SharedWorkers) -> None:
        self.store, self.workers = store, workers
        self.jobs = Jobs(workers, host=LOCAL_OWNER)
        self._writers: dict[str, RunWriter] = {}
        """Those of the runs that a job is working on."""
        self._closing = threading.Lock()

    @classmethod
    def usual(cls, workers: int | None = None, scheduler: str | None = None) -> Self:
        """The user's own store, and by default a worker for each core. No process starts yet."""
        return cls(Store(), SharedWorkers(LocalPool(workers, preload=(timed_fit.__module__,)), scheduler))

    def start_run(self, log: RunLog) -> str:
        self.jobs.check_room(log.owner)
        run_id, writer = self.store.create(log)
        self._launch(run_id, writer)
        return run_id

    def continue_run(self, run_id: str, owner: str, at_most: int | None = None, **changes: Any) -> None:
        """`changes` are to the settings, such as a larger `budget`. It stops after `at_most` further records."""
        path = self._owned_path(run_id, owner)
        if run_id in self._writers:
            raise InputError("This run is still going. Stop it first, or let it end.")
        self.jobs.check_room(owner)
        self._launch(run_id, RunWriter.reopen(path, lambda log: log.continued(**changes)), at_most)

    def view_run(self, run_id: str) -> RunView:
        """Cheap enough to poll."""
        job = self.jobs.find(run_id)
        status = job.status if job else None  # before the log, so that an ended run is never shown incomplete
        writer = self._writers.get(run_id)
        log = writer.log if writer else self.store.read(run_id)
        done, total = len(log.records), log.total
        if status is None or not (status.active or (status.done == done and (status.total or 0) >= total)):
            status = Status("done" if done >= total else "stopped", done, total)
        return RunView(run_id, log, replace(status, done=done))

    def list_runs(self, owner: str) -> list[RunSummary]:
        def with_state(summary: RunSummary) -> RunSummary:
            job = self.jobs.find(summary.id)
            current = job and (job.active or job.status.done == summary.done)
            return replace(summary, state=job.status.state) if job and current else summary

        return [with_state(summary) for summary in self.store.summaries(owner)]

    def stop_run(self, run_id: str, owner: str) -> None:
        if job := self.jobs.find(run_id):
            _check_owner(job.owner, owner)
            job.stop()

    def rename_run(self, run_id: str, owner: str, name: str) -> None:
        log = self.amend_run(run_id, owner, lambda log: replace(log, name=name))
        if job := self.jobs.find(run_id):
            job.name = log.name

    def amend_run(self, run_id: str, owner: str, change: Callable[[RunLog], RunLog]) -> RunLog:
        """`change` may alter anything but the records, even while the run is going."""
        path = self._owned_path(run_id, owner)
        with self._closing:
            if writer := self._writers.get(run_id):
                writer.amend(change)
        if not writer:
            with RunWriter.reopen(path, change) as writer:
                self.store.remember(run_id, writer)
        return writer.log

    def delete_run(self, run_id: str, owner: str) -> None:
        path = self._owned_path(run_id, owner)
        if job := self.jobs.find(run_id):
            job.stop()
            job.join(_STOP_SECONDS)
        delete_file(path)
        self.jobs.forget(run_id)

    def export_run(self, run_id: str) -> bytes:
        """Without the owner, whose name is what lets a visitor change their runs."""
        return to_bytes(replace(self.view_run(run_id).log, owner=LOCAL_OWNER), was_stored=True)

    def import_run(self, content: bytes, owner: str, filename: str = "The file") -> str:
        """The copy keeps the run's name and date."""
        run_id, writer = self.store.create(replace(from_bytes(content, filename), owner=owner))
        with writer:
            self.store.remember(run_id, writer)
        return run_id

    def _launch(self, run_id: str, writer: RunWriter, at_most: int | None = None) -> None:
        def work(workers: Workers) -> Iterator[Any]:
            for count, record in enumerate(recorded(writer, workers), 1):
                yield record
                if count == at_most:
                    raise Stopped

        def close() -> None:
            with self._closing, writer:
                self.store.remember(run_id, writer)
                del self._writers[run_id]

        log, self._writers[run_id] = writer.log, writer
        try:
            self.jobs.start(
                work,
                name=log.name,
                owner=log.owner,
                total=log.total,
                cluster=log.kind in CLUSTER_KINDS,
                job_id=run_id,
                earlier=log.records,
                seconds_allowed=log.seconds_allowed,
                on_end=close,
            )
        except BaseException:
            close()
            raise

    def _owned_path(self, run_id: str, owner: str) -> Path:
        path = self.store.stored_path(run_id)
        _check_owner(summarize(path).owner, owner)
        return path


def _check_owner(actual: str, claimed: str) -> None:
    if actual != claimed:
        raise InputError("This run is someone else's. Download it and upload it to have a copy of your own.")
