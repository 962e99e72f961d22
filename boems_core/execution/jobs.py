"""Background jobs. The registry is this module's, so it outlives reloads of a page and cleared caches."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from boems_core.errors import InputError, NumericalError
from boems_core.execution import shared_workers
from boems_core.execution.executor import POLL_SECONDS
from boems_core.execution.workers import Stopped, Workers
from boems_core.storage.log import LOCAL_OWNER
from boems_core.storage.status import State, Status, seconds_left
from boems_core.storage.store import new_id

MAX_JOBS_FOR_A_VISITOR = 3
MAX_JOBS = 200
MAX_RUNNING_JOBS = 12
"""Further jobs are queued."""
ENDED_JOBS_KEPT = 40

Work = Callable[[Workers], Iterable[Any]]

_logger = logging.getLogger(__name__)
_changed = threading.Condition()
_jobs: dict[str, "Job"] = {}


class Job:
    """Collects what `work` yields. `on_end` is called before anyone can see that the job has ended."""

    def __init__(
        self,
        work: Work,
        *,
        name: str,
        owner: str = LOCAL_OWNER,
        total: int | None = None,
        cluster: bool = False,
        job_id: str | None = None,
        earlier: Sequence[Any] = (),
        seconds_allowed: float | None = None,
        on_end: Callable[[], None] = lambda: None,
    ) -> None:
        self.id, self.name, self.owner = job_id or new_id(), name, owner
        self._total, self._seconds_allowed = total, seconds_allowed
        self._records = list(earlier)
        self._finished_at: list[float] = []
        self._state: State = "queued"
        self._message = ""
        self._started, self._ended = time.monotonic(), 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work, cluster, on_end), name="boems-job", daemon=True)

    def start(self) -> "Job":
        with _changed:
            check_room(self.owner)
            _jobs.pop(self.id, None)
            for old in [job for job in _jobs.values() if not job.active][:-ENDED_JOBS_KEPT]:
                del _jobs[old.id]
            _jobs[self.id] = self
            self._begin_if_first_in_line()
            self._thread.start()
        return self

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout: float | None = None) -> None:
        self._thread.join(timeout)

    @property
    def active(self) -> bool:
        return not self._ended

    @property
    def records(self) -> tuple[Any, ...]:
        return tuple(self._records)

    @property
    def status(self) -> Status:
        with _changed:
            now, done = self._ended or time.monotonic(), len(self._records)
            seconds, estimates = now - self._started, []
            if self._state == "running" and self._total is not None:
                estimates.append(seconds_left(self._finished_at, now, max(self._total - done, 0)))
            if self._state == "running" and self._seconds_allowed is not None:
                estimates.append(max(self._seconds_allowed - seconds, 0.0))
            left = min((estimate for estimate in estimates if estimate is not None), default=None)
            return Status(self._state, done, self._total, seconds, left, self._message)

    def _begin_if_first_in_line(self) -> bool:
        if self._state == "queued" and self in [job for job in _jobs.values() if job.active][:MAX_RUNNING_JOBS]:
            self._state, self._started = "starting", time.monotonic()
        return self._state != "queued"

    def _run(self, work: Work, cluster: bool, on_end: Callable[[], None]) -> None:
        state: State = "failed"
        try:
            self._wait_in_line()
            with shared_workers.share(self._stopping, cluster) as workers:
                for record in work(workers):
                    self._add(record)
                    workers.check()
            state = "done"
        except Stopped:
            state = "done" if len(self._records) == self._total else "stopped"
        except (InputError, NumericalError) as error:
            self._message = str(error)
        except Exception as error:
            _logger.exception("The job %r failed", self.name)
            self._message = f"It ended with an unexpected {type(error).__name__}. The server's log has more."
        finally:
            with _changed:
                on_end()
                self._state, self._ended = state, time.monotonic()
                _changed.notify_all()

    def _wait_in_line(self) -> None:
        with _changed:
            while not self._begin_if_first_in_line():
                if self._stopping.is_set():
                    raise Stopped
                _changed.wait(POLL_SECONDS)

    def _add(self, record: Any) -> None:
        with _changed:
            self._records.append(record)
            self._finished_at.append(time.monotonic())
            self._state = "running"


def start_job(
    work: Work, *, name: str, owner: str = LOCAL_OWNER, total: int | None = None, cluster: bool = False
) -> Job:
    """A job whose results are kept in memory only. With `cluster`, it uses Dask if there is a scheduler."""
    return Job(work, name=name, owner=owner, total=total, cluster=cluster).start()


def check_room(owner: str) -> None:
    """The owner of the machine has no limit of their own."""
    active = [job for job in list_jobs() if job.active]
    if owner != LOCAL_OWNER and sum(job.owner == owner for job in active) >= MAX_JOBS_FOR_A_VISITOR:
        raise InputError(
            f"You have {MAX_JOBS_FOR_A_VISITOR} jobs going, which is the limit. Stop one on the Runs page, "
            "or wait for it to end."
        )
    if len(active) >= MAX_JOBS:
        raise InputError(f"The server has {MAX_JOBS} jobs going, which is the limit. Try again in a minute.")


def find_job(job_id: str) -> Job | None:
    return _jobs.get(job_id)


def list_jobs(owner: str | None = None) -> list[Job]:
    """Oldest first, which is the order of the queue."""
    with _changed:
        return [job for job in _jobs.values() if owner in (None, job.owner)]


def forget_job(job_id: str) -> None:
    with _changed:
        _jobs.pop(job_id, None)
