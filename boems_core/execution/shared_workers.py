"""The workers that all background jobs of this process share."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from boems_core.execution.executor import Executor, Load
from boems_core.execution.local_pool import LocalPool
from boems_core.execution.workers import Workers

_changing = threading.Lock()
_pool: LocalPool | None = None
_count: int | None = None
_scheduler: str | None = None


def configure(workers: int | None = None, scheduler: str | None = None) -> None:
    """Call it while no job runs."""
    global _pool, _count, _scheduler
    with _changing:
        if _pool:
            _pool.close()
        _pool, _count, _scheduler = None, workers, scheduler


def scheduler_address() -> str | None:
    return _scheduler


def warm_up() -> None:
    """Start the workers in the background, so that the first job need not wait for them."""
    _local_pool().warm_up()


def load() -> Load:
    return _local_pool().load


@contextmanager
def share(stopping: threading.Event, cluster: bool) -> Iterator[Workers]:
    with ExitStack() as stack:
        executor: Executor = _local_pool()
        if cluster and (address := scheduler_address()):
            from boems_core.execution.cluster import Cluster

            # A connection for each job, so that a scheduler which was restarted is found again.
            executor = stack.enter_context(closing(Cluster(address)))
        yield stack.enter_context(closing(Workers(executor, stopping)))


def _local_pool() -> LocalPool:
    global _pool
    with _changing:
        if _pool is None:
            _pool = LocalPool(_count)
        return _pool


# Registered after multiprocessing's own handler, so it runs first and no worker is replaced as it is ended.
atexit.register(configure)
