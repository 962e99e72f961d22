"""A task as a Dask worker runs it. Dask itself lets a cancelled task run to its end."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any

from threadpoolctl import threadpool_limits

from boems_core.runs.execution.executor import POLL_SECONDS


def run_stoppably(function: Callable[[Any], Any], task: Any) -> Any:
    """The work has a thread of its own, so that what interrupts it can never land in Dask's code."""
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
