"""A job's workers: its own in the foreground, or a share of the server's."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from boems_core.base.errors import InputError
from boems_core.base.plugins import with_plugins
from boems_core.runs.execution.executor import Executor, InProcess, Load

if TYPE_CHECKING:
    from boems_core.runs.execution.local_pool import LocalPool

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_WORKERS = 256
_TASKS_AHEAD_FOR_EACH_WORKER = 8


class Stopped(Exception):
    """The job was asked to stop."""


class Workers:
    """A task and its function must be picklable, and must give the same result if run again."""

    def __init__(self, executor: Executor, stopping: threading.Event | None = None) -> None:
        self._executor = executor
        self._stopping = stopping or threading.Event()
        self._submitted: WeakSet[Future[Any]] = WeakSet()

    @property
    def size(self) -> int:
        return self._executor.size

    def check(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    def submit(self, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        self.check()
        future = self._executor.submit(self, with_plugins(function), task)
        self._submitted.add(future)
        return future

    def wait(self, futures: Collection[Future[Result]]) -> list[Future[Result]]:
        """Those that are done, in the order given, once there is one."""
        while not (done := [future for future in futures if future.done()]) and futures:
            self.check()
            self._executor.wait(futures)
        return done

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in order, each as soon as it is known."""
        remaining = iter(tasks)
        ahead: deque[Future[Result]] = deque()
        try:
            while True:
                room = max(_TASKS_AHEAD_FOR_EACH_WORKER * self.size - len(ahead), 0)
                ahead.extend(self.submit(function, task) for task in islice(remaining, room))
                if not ahead:
                    return
                self.wait([ahead[0]])
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()

    def close(self) -> None:
        for future in list(self._submitted):
            future.cancel()


class GradualWorkers(Workers):
    """Maps in this process, and starts the others only once batches have taken long enough to repay them."""

    def __init__(self, count: int | None, patience_seconds: float = 0.5) -> None:
        super().__init__(InProcess())
        self._count, self._patience = count, patience_seconds
        self._pool: LocalPool | None = None

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        waiting = deque(tasks)
        while waiting:
            if len(waiting) > 1 and self._pool and self._pool.ready > 1:
                yield from Workers(self._pool).map(function, waiting)
                return
            started = time.monotonic()
            result = function(waiting.popleft())
            if waiting:
                self._patience -= time.monotonic() - started
            if self._patience < 0 and self._pool is None:
                self._pool = _local_pool(self._count, function.__module__)
                if self._pool.size > 1:
                    self._pool.warm_up()
            yield result

    def close(self) -> None:
        if self._pool:
            self._pool.close()


class SharedWorkers:
    """What background jobs share: local processes, and perhaps a Dask cluster."""

    def __init__(self, pool: "LocalPool", scheduler: str | None = None) -> None:
        self._pool, self.scheduler = pool, scheduler

    def warm_up(self) -> None:
        """Start the workers in the background, so that the first job need not wait for them."""
        self._pool.warm_up()

    @property
    def load(self) -> Load:
        return self._pool.load

    @contextmanager
    def share(self, stopping: threading.Event, cluster: bool) -> Iterator[Workers]:
        """One job's share. With `cluster`, it is of Dask's workers if there is a scheduler."""
        with ExitStack() as stack:
            executor: Executor = self._pool
            if cluster and self.scheduler:
                # A connection for each job, so that a scheduler which was restarted is found again.
                executor = stack.enter_context(closing(_executor(None, self.scheduler)))
            yield stack.enter_context(closing(Workers(executor, stopping)))

    def close(self) -> None:
        self._pool.close()


def check_workers(count: int | None, scheduler: str | None = None) -> None:
    """So that a wrong count or address is refused before a run is created."""
    if count is not None and not 1 <= count <= MAX_WORKERS:
        raise InputError(f"The number of workers must be from 1 to {MAX_WORKERS}, not {count}.")
    if scheduler:
        _executor(count, scheduler).close()


@contextmanager
def open_workers(count: int | None = None, scheduler: str | None = None, gradual: bool = False) -> Iterator[Workers]:
    """Workers for a job in the foreground: by default one for each core. A count of 1 is this process."""
    check_workers(count)
    if gradual and not scheduler:
        with closing(GradualWorkers(count)) as gradual_workers:
            yield gradual_workers
    else:
        with closing(_executor(count, scheduler)) as executor, closing(Workers(executor)) as workers:
            yield workers


def _executor(count: int | None, scheduler: str | None) -> Executor:
    if scheduler:
        from boems_core.runs.execution.cluster import Cluster

        return Cluster(scheduler)
    return InProcess() if count == 1 else _local_pool(count)


def _local_pool(count: int | None, *preload: str) -> "LocalPool":
    from boems_core.runs.execution.local_pool import LocalPool  # a short search ends without it

    return LocalPool(count, preload)
