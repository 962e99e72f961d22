"""The one interface to whatever runs tasks, and the executor that needs no other process."""

from collections import deque
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

POLL_SECONDS = 0.1
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Load:
    size: int
    busy: int
    waiting: int
    """Tasks that no worker has begun."""


class Executor:
    """A task may be run again if its worker dies. Cancelling a future abandons its task, begun or not."""

    size: int = 1

    def submit(self, job: Hashable, function: Callable[[Any], Any], task: Any) -> Future[Any]:
        raise NotImplementedError

    def wait(self, futures: Collection[Future[Any]]) -> None:
        """Return when one of them is done, or soon enough to notice a Stop."""
        wait(futures, POLL_SECONDS, FIRST_COMPLETED)

    def close(self) -> None:
        pass


class InProcess(Executor):
    """Runs a task only when someone waits, so that each result is saved before the next is begun."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Future[Any], Callable[[Any], Any], Any]] = deque()

    def submit(self, job: Hashable, function: Callable[[Any], Any], task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._waiting.append((future, function, task))
        return future

    def wait(self, futures: Collection[Future[Any]]) -> None:
        future, function, task = self._waiting.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(task))
            except Exception as error:
                future.set_exception(error)
