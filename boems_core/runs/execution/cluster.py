"""Runs tasks on a Dask cluster, whose scheduler gives a dead worker's tasks to the others."""

import asyncio
import ctypes
import logging
import threading
import time
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from boems_core.base.errors import InputError
from boems_core.runs.execution.executor import POLL_SECONDS, Executor

CONNECT_SECONDS = 4.0
WORKERLESS_SECONDS = 20.0
_BUSY_SECONDS = 30.0  # a scheduler answers nobody while it imports the modules of its first task
_CHECK_SECONDS = 1.0


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
        self._address = address
        # Dask logs a traceback for each failure that it also raises.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
        try:
            with ThreadPoolExecutor(1) as aside:  # this thread may have an event loop running, as in Jupyter
                aside.submit(asyncio.run, _knock(address)).result()
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(
                f"No Dask scheduler answers at '{address}'. Start one with 'dask scheduler' and give the "
                "address that it prints, such as tcp://127.0.0.1:8786."
            ) from error
        self._pool = self._client.get_executor(pure=False)
        self._had_workers_at = time.monotonic()
        self._check()

    def submit(self, job: Hashable, function: Callable[[Any], Any], task: Any) -> Future[Any]:
        self._check_connection()
        # Bound into the function, where Dask does not search the task for keys and collections of its own.
        remote = self._pool.submit(partial(run_stoppably, function, task))
        future: Future[Any] = Future()
        future.add_done_callback(lambda _: remote.cancel())
        remote.add_done_callback(partial(self._pass_on, future))
        return future

    def wait(self, futures: Collection[Future[Any]]) -> None:
        super().wait(futures)
        self._check_connection()
        if time.monotonic() - self._checked_at > _CHECK_SECONDS:
            self._check()

    def close(self) -> None:
        self._client.close(timeout=CONNECT_SECONDS)

    def _pass_on(self, future: Future[Any], remote: Future[Any]) -> None:
        """The task's outcome, with Dask's own failures in words."""
        from distributed import KilledWorker

        if not future.set_running_or_notify_cancel():
            return
        error = self._lost() if remote.cancelled() else remote.exception()
        if isinstance(error, KilledWorker):
            error = InputError(
                "One Dask worker after another died on the same task, most likely for lack of memory. Give them "
                "more, or use fewer rows."
            )
        elif isinstance(error, ModuleNotFoundError) or "deserialization of the task graph" in str(error):
            error = InputError("The Dask cluster could not load the task. Install this version of BOEMS on all of it.")
        if error is None:
            future.set_result(remote.result())
        else:
            future.set_exception(error)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> InputError:
        return InputError(f"The Dask scheduler at '{self._address}' no longer answers. Start it again, then continue.")

    def _check(self) -> None:
        try:
            threads = sum(self._client.nthreads(callback_timeout=_BUSY_SECONDS).values())
        except (OSError, RuntimeError, AttributeError) as error:
            raise self._lost() from error
        self.size, self._checked_at = max(threads, 1), time.monotonic()
        if threads:
            self._had_workers_at = self._checked_at
        elif self._checked_at - self._had_workers_at > WORKERLESS_SECONDS:
            raise InputError(
                f"The Dask scheduler has had no workers for {WORKERLESS_SECONDS:.0f} seconds. Start some "
                f"with 'dask worker {self._address} --nworkers auto --nthreads 1'."
            )


async def _knock(address: str) -> None:
    """Dask's own timeout would wait for ever on a port that accepts the connection and then says nothing."""
    from distributed import Security
    from distributed.comm import connect

    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await connect(address, **Security().get_connection_args("client"))
        await connection.close()


def run_stoppably(function: Callable[[Any], Any], task: Any) -> Any:
    """A task as a Dask worker runs it. Dask itself would let a cancelled one run to its end.

    The work has a thread of its own, so that what interrupts it can never land in Dask's code.
    """
    from distributed import Reschedule, get_worker

    threadpool_limits(1)  # never restored, as other tasks may be running in this process
    worker = get_worker()
    own = worker.state.tasks[worker.get_current_task()]
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(function(task))
        except BaseException as error:
            with suppress(InvalidStateError):  # interrupted just as it ended
                outcome.set_exception(error)

    thread = threading.Thread(target=work, name="boems-task", daemon=True)
    thread.start()
    while not wait([outcome], POLL_SECONDS).done:
        if own.state == "cancelled":
            # It ends at its next line of Python, which is at most one factorization away.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
            raise Reschedule  # not an error, in case the scheduler has come to want the task again
    return outcome.result()
