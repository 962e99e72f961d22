"""Local worker processes. Each has a thread that feeds it, so one can be killed and the rest spared."""

import atexit
import pickle
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import cloudpickle
from loky import cpu_count

from boems_core.base.errors import InputError
from boems_core.runs.execution.executor import Executor, Load
from boems_core.runs.execution.fair_queue import FairQueue, Ticket
from boems_core.runs.execution.worker_process import WorkerProcess

MOST_DEFAULT_WORKERS = 8
ATTEMPTS = 3


class LocalPool(Executor):
    """A process starts at `warm_up`, or once a task needs it. Each imports the modules in `preload` as it starts."""

    def __init__(self, size: int | None = None, preload: tuple[str, ...] = ()) -> None:
        self.size = size or min(cpu_count(), MOST_DEFAULT_WORKERS)
        self._queue, self._preload = FairQueue(), preload
        self._slots: list[_Slot] = []
        self._growing = threading.Lock()

    def warm_up(self, count: int | None = None) -> None:
        """Sees that `count` processes are started, by default all."""
        with self._growing:
            while len(self._slots) < min(self.size if count is None else count, self.size):
                if not self._slots:
                    # After multiprocessing's own handler, so it runs first and no worker is replaced as it is ended.
                    atexit.register(self.close)
                self._slots.append(slot := _Slot(self._queue, self._preload))
                threading.Thread(target=slot.serve, name="boems-worker", daemon=True).start()

    @property
    def ready(self) -> int:
        """How many workers have finished starting."""
        return sum(slot.ready for slot in self._slots)

    @property
    def load(self) -> Load:
        return Load(self.size, *self._queue.counts())

    def submit(self, job: Hashable, function: Callable[[Any], Any], task: Any) -> Future[Any]:
        future = self._queue.put(job, cloudpickle.dumps((function, task)))
        self.warm_up(sum(self._queue.counts()))
        return future

    def close(self) -> None:
        atexit.unregister(self.close)
        self._queue.close()
        for slot in self._slots:
            slot.kill()


class _Slot:
    def __init__(self, queue: FairQueue, preload: tuple[str, ...]) -> None:
        self._queue, self._preload = queue, preload
        self._worker: WorkerProcess | None = None
        self._changing = threading.Lock()
        self.ready = False

    def serve(self) -> None:
        last_served = None
        while True:
            with suppress(Exception):  # the next task tries again, and reports the failure
                self._ready_worker()
            if (ticket := self._queue.take(last_served)) is None:
                return
            started, last_served = time.monotonic(), ticket.account
            try:
                result, error = self._run(ticket)
            except Exception as failure:
                result, error = None, failure
            self._queue.charge(ticket.account, time.monotonic() - started)
            if ticket.future.set_running_or_notify_cancel():
                if error is None:
                    ticket.future.set_result(result)
                else:
                    ticket.future.set_exception(error)

    def kill(self) -> None:
        with self._changing:
            if self._worker:
                self._worker.kill()
            self._worker, self.ready = None, False

    def _run(self, ticket: Ticket) -> tuple[Any, BaseException | None]:
        for _ in range(ATTEMPTS):
            if ticket.future.cancelled():
                return None, None
            try:
                reply = self._ready_worker().run(ticket.payload, ticket.future.cancelled)
            except (EOFError, OSError):
                self.kill()
            else:
                return pickle.loads(reply)
        raise InputError(
            f"A worker process died {ATTEMPTS} times on the same task, most likely for lack of memory. "
            "Use fewer workers or fewer rows."
        )

    def _ready_worker(self) -> WorkerProcess:
        with self._changing:
            if self._queue.closed:
                raise EOFError
            worker = self._worker = self._worker or WorkerProcess(self._preload)
        if not self.ready:
            worker.wait_until_ready()
            self.ready = True
        return worker
