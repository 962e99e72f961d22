"""Linear algebra on one thread: more would change the order of sums, and with it a run.

threadpoolctl has no hold on Apple's Accelerate. That obeys VECLIB_MAXIMUM_THREADS, which the workers and the `boems`
command set before NumPy loads.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (its own BLAS must be loaded before the pools are listed)
from threadpoolctl import ThreadpoolController

_counting = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit holds for the whole process, so only the last thread to leave may lift it."""
    global _holders
    with _counting:
        if not _holders:
            _limit.enter_context(_pools().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _counting:
            _holders -= 1
            if not _holders:
                _limit.close()
