"""A job's workers: its own in the foreground, or a share of the server's."""

import math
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
PATIENCE_SECONDS = 0.3
"""About half of what a process takes to start."""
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
    """Maps in this process, and starts others only once batches have taken long enough to repay them.

    This process still takes its share of a batch that has no more tasks than there are workers.
    """

    def __init__(self, count: int | None, patience_seconds: float = PATIENCE_SECONDS) -> None:
        super().__init__(InProcess())
        self._count, self._patience = count, patience_seconds if count != 1 else math.inf
        self._pool: LocalPool | None = None

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        waiting = deque(tasks)
        while waiting:
            pool = self._warmed(function, len(waiting)) if len(waiting) > 1 and self._patience <= 0 else None
            if pool and len(waiting) > pool.size and pool.ready > 1:
                yield from Workers(pool).map(function, waiting)
                return
            own = waiting.popleft()
            with closing(Workers(pool or InProcess())) as others:
                lent = [others.submit(function, task) for task in waiting] if pool and len(waiting) < pool.size else []
                started = time.monotonic()
                result = function(own)
                self._patience -= (time.monotonic() - started) * bool(waiting)
                yield result
                if pool and pool.ready and lent:
                    yield from (others.wait([future])[0].result() for future in lent)
                    return

    def _warmed(self, function: Callable[[Task], Result], tasks: int) -> "LocalPool | None":
        """With the processes for so many tasks on their way. None on a single core."""
        self._pool = pool = self._pool or _local_pool(self._count, function.__module__)
        if pool.size == 1:
            return None
        pool.warm_up(tasks if tasks > pool.size else tasks - 1)
        return pool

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
    """Workers for a job in the foreground: `count`, by default one for each core, or those of a Dask `scheduler`.

    A count of 1 is this process. If `gradual`, the others start only once tasks have had to wait.
    """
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
