"""Background jobs, and the queue that they wait in."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from boems_core.base.errors import InputError, NumericalError
from boems_core.runs.execution.executor import POLL_SECONDS
from boems_core.runs.execution.workers import SharedWorkers, Stopped, Workers

MAX_JOBS_FOR_A_VISITOR = 3
MAX_JOBS = 200
MAX_RUNNING_JOBS = 12
"""Further jobs are queued."""
ENDED_JOBS_KEPT = 40

Work = Callable[[Workers], Iterable[Any]]

_logger = logging.getLogger(__name__)


State = Literal["queued", "starting", "running", "stopped", "failed", "done"]


@dataclass(frozen=True)
class Status:
    state: State
    done: int
    total: int | None
    seconds: float = 0.0
    """Since the job was started, or continued."""
    seconds_left: float | None = None
    message: str = ""
    """Why it failed."""
    earlier: int = 0
    """How many of those done are from before `seconds` began."""

    @property
    def active(self) -> bool:
        return self.state in ("queued", "starting", "running")

    @property
    def fraction(self) -> float:
        if self.state == "done":
            return 1.0
        return min(self.done / self.total, 1.0) if self.total else 0.0

    @property
    def fraction_of_time(self) -> float:
        """For a job that a limit on time may end before its total."""
        left = self.seconds_left
        return self.fraction if left is None else max(self.fraction, self.seconds / (self.seconds + left))


def seconds_left(finished_at: list[float], now: float, remaining: int) -> float | None:
    """At the pace of the later half of the records, because models grow and fits slow down."""
    if len(finished_at) < 3:
        return None
    middle = (len(finished_at) - 1) // 2
    return remaining * (now - finished_at[middle]) / (len(finished_at) - 1 - middle)


class Job:
    """Collects what its work yields. `Jobs.start` makes one."""

    def __init__(
        self, job_id: str, name: str, owner: str, total: int | None, earlier: Sequence[Any], seconds: float | None
    ) -> None:
        self.id, self.name, self.owner = job_id, name, owner
        self._total, self._seconds_allowed = total, seconds
        self._records = list(earlier)
        self._finished_at: list[float] = []
        self._state: State = "queued"
        self._message = ""
        self._started, self._ended = time.monotonic(), 0.0
        self._changing = threading.Lock()
        self._stopping, self._admitted, self._over = threading.Event(), threading.Event(), threading.Event()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout: float | None = None) -> None:
        self._over.wait(timeout)

    @property
    def active(self) -> bool:
        return not self._ended

    @property
    def records(self) -> tuple[Any, ...]:
        return tuple(self._records)

    @property
    def status(self) -> Status:
        with self._changing:
            now, done = self._ended or time.monotonic(), len(self._records)
            seconds, estimates = now - self._started, []
            if self._state == "running" and self._total is not None:
                estimates.append(seconds_left(self._finished_at, now, max(self._total - done, 0)))
            if self._state == "running" and self._seconds_allowed is not None:
                estimates.append(max(self._seconds_allowed - seconds, 0.0))
            left = min((estimate for estimate in estimates if estimate is not None), default=None)
            return Status(self._state, done, self._total, seconds, left, self._message, done - len(self._finished_at))

    def admit(self) -> None:
        """Its turn in the queue has come."""
        with self._changing:
            if self._state == "queued":
                self._state, self._started = "starting", time.monotonic()
                self._admitted.set()

    def run(self, work: Work, workers: SharedWorkers, cluster: bool, on_end: Callable[[], None]) -> None:
        state: State = "failed"
        try:
            while not self._admitted.wait(POLL_SECONDS):
                if self._stopping.is_set():
                    raise Stopped
            with workers.share(self._stopping, cluster) as share:
                for record in work(share):
                    self._add(record)
                    share.check()
            state = "done"
        except Stopped:
            state = "done" if len(self._records) == self._total else "stopped"
        except (InputError, NumericalError) as error:
            self._message = str(error)
        except Exception as error:
            _logger.exception("The job %r failed", self.name)
            self._message = f"It ended with an unexpected {type(error).__name__}. The server's log has more."
        finally:
            with self._changing:
                on_end()
                self._state, self._ended = state, time.monotonic()
            self._over.set()

    def _add(self, record: Any) -> None:
        with self._changing:
            self._records.append(record)
            self._finished_at.append(time.monotonic())
            self._state = "running"


class Jobs:
    """Each job is a daemon thread. `host` is the owner of the machine, who has no limit of their own."""

    def __init__(self, workers: SharedWorkers, host: str) -> None:
        self._workers, self._host = workers, host
        self._jobs: dict[str, Job] = {}
        self._changing = threading.RLock()

    def start(
        self,
        work: Work,
        *,
        name: str,
        owner: str | None = None,
        total: int | None = None,
        cluster: bool = False,
        job_id: str | None = None,
        earlier: Sequence[Any] = (),
        seconds_allowed: float | None = None,
        on_end: Callable[[], None] = lambda: None,
    ) -> Job:
        """With `cluster`, it uses Dask if there is a scheduler. `on_end` runs before anyone can see the end."""
        job = Job(job_id or secrets.token_hex(12), name, owner or self._host, total, earlier, seconds_allowed)

        def run() -> None:
            job.run(work, self._workers, cluster, on_end)
            self._admit()

        with self._changing:
            self.check_room(job.owner)
            for old in [job, *[other for other in self._jobs.values() if not other.active][:-ENDED_JOBS_KEPT]]:
                self.forget(old.id)
            self._jobs[job.id] = job
            self._admit()
            threading.Thread(target=run, name="boems-job", daemon=True).start()
        return job

    def check_room(self, owner: str) -> None:
        active = self.active()
        if owner != self._host and sum(job.owner == owner for job in active) >= MAX_JOBS_FOR_A_VISITOR:
            raise InputError(
                f"You have {MAX_JOBS_FOR_A_VISITOR} jobs going, which is the limit. Stop one on the Runs page, "
                "or wait for it to end."
            )
        if len(active) >= MAX_JOBS:
            raise InputError(f"The server has {MAX_JOBS} jobs going, which is the limit. Try again in a minute.")

    def find(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def listed(self, owner: str | None = None) -> list[Job]:
        """Oldest first, which is the order of the queue."""
        with self._changing:
            return [job for job in self._jobs.values() if owner in (None, job.owner)]

    def active(self) -> list[Job]:
        return [job for job in self.listed() if job.active]

    def forget(self, job_id: str) -> None:
        with self._changing:
            self._jobs.pop(job_id, None)

    def _admit(self) -> None:
        with self._changing:
            for job in self.active()[:MAX_RUNNING_JOBS]:
                job.admit()
