"""One worker process, seen from its parent and from inside."""

import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue

import cloudpickle
from loky.backend import get_context

from boems_core.runs.execution.executor import ONE_THREAD, POLL_SECONDS

# Letting a nearly finished task end is cheaper than starting another process.
_GRACE_SECONDS = 0.4
# With every core fitting, the pages must still come first.
_NICENESS = 5
# loky marks what a child inherits in globals of its own.
_ONE_START_AT_A_TIME = threading.Lock()


class WorkerProcess:
    """Each method raises EOFError or OSError if the process has died."""

    def __init__(self, preload: Sequence[str]) -> None:
        with _ONE_START_AT_A_TIME:
            self._connection, theirs = Pipe()
            with theirs:
                # Unlike multiprocessing's, loky's processes do not run the user's script again.
                self._process = get_context("loky").Process(
                    target=_serve, args=(theirs, preload), env=ONE_THREAD, daemon=True
                )
                self._process.start()

    def wait_until_ready(self) -> None:
        self._connection.recv_bytes()

    def run(self, payload: bytes, abandoned: Callable[[], bool]) -> bytes:
        """The pickled (result, error). Raises TimeoutError if the task goes on after it is abandoned."""
        self._connection.send_bytes(payload)
        deadline = time.monotonic() + _GRACE_SECONDS
        while not self._connection.poll(POLL_SECONDS):
            if not abandoned():
                deadline = time.monotonic() + _GRACE_SECONDS
            elif time.monotonic() > deadline:
                raise TimeoutError
        return self._connection.recv_bytes()

    def kill(self) -> None:
        self._process.terminate()
        self._process.join(timeout=5)


def _serve(connection: Connection, preload: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the parent's affair
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    payloads: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(connection, payloads), daemon=True).start()
    for module in preload:
        with suppress(ImportError):  # a task that needs it reports that
            import_module(module)
    reply = b"ready"
    while True:
        try:
            connection.send_bytes(reply)
        except OSError:
            os._exit(0)
        reply = _answer(payloads.get())


def _listen(connection: Connection, payloads: SimpleQueue[bytes]) -> None:
    """Listens during a task too, so that the worker ends with its parent even after kill -9."""
    try:
        while True:
            payloads.put(connection.recv_bytes())
    finally:
        os._exit(0)


def _answer(payload: bytes) -> bytes:
    try:
        function, task = pickle.loads(payload)
        return cloudpickle.dumps((function(task), None))
    except Exception as error:
        error.__cause__ = None
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return cloudpickle.dumps((None, error))
