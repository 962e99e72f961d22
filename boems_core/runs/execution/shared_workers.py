"""The workers that background jobs share: local processes, and perhaps a Dask cluster."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from boems_core.runs.execution.executor import Executor, Load
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import Workers


class SharedWorkers:
    def __init__(self, pool: LocalPool, scheduler: str | None = None) -> None:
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
                from boems_core.runs.execution.cluster import Cluster

                # A connection for each job, so that a scheduler which was restarted is found again.
                executor = stack.enter_context(closing(Cluster(self.scheduler)))
            yield stack.enter_context(closing(Workers(executor, stopping)))

    def close(self) -> None:
        self._pool.close()
